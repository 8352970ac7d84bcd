"""`raw_crawl` for Celery: crawling, cleaning and tokenising as many steps, for many workers."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from yanswers_dag.defs.intake import RAW_CRAWL_ASSET, Intake, chosen_categories, reported
from yanswers_dag.defs.stage import stage
from yanswers_dag.ingest.outcome import Ingested, combined
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.pipeline.intake import ingest_inbox, share_out


@dg.op(ins={"categories": dg.In(dg.Nothing)}, out={"inbox": dg.Out(), "shares": dg.DynamicOut()})
def plan_crawls(context: dg.OpExecutionContext, config: Intake) -> Iterator[Any]:
    with stage(context) as home:
        chosen = chosen_categories(context, config, home)
        yield dg.Output(ingest_inbox(home) if config.inbox and not chosen else Ingested(), "inbox")
        if config.sources or config.recrawl:
            for number, share in enumerate(share_out(home, config.sources, chosen)):
                yield dg.DynamicOutput(share, str(number), "shares")


@dg.op
def crawl(context: dg.OpExecutionContext, share: tuple) -> Ingested:
    with stage(context) as home:
        return ingest(home, *share)


@dg.op(out={"ingested": dg.Out(), "shards": dg.DynamicOut()})
def plan_tokenising(context: dg.OpExecutionContext, inbox: Ingested, crawls: list) -> Iterator[Any]:
    from yanswers_dag.pipeline.learn import digest_shards

    with stage(context) as home:
        yield dg.Output(combined([inbox, *crawls]), "ingested")
        for shard in digest_shards(home):
            yield dg.DynamicOutput(shard, str(shard), "shards")


@dg.op
def tokenise(context: dg.OpExecutionContext, shard: int) -> int:
    from yanswers_dag.pipeline.learn import digest

    with stage(context) as home:
        digest(home, shard)
    return shard


@dg.op(out=dg.Out(dg.Nothing, is_required=False))
def report_partitions(
    context: dg.OpExecutionContext, ingested: Ingested, tokenised: list
) -> Iterator[Any]:
    with stage(context) as home:
        yield from reported(context, home, ingested)


@dg.graph_asset(
    **RAW_CRAWL_ASSET,
    ins={"categories": dg.AssetIn(dagster_type=dg.Nothing)},
    config=dg.ConfigMapping(
        lambda config: {"plan_crawls": {"config": config}}, Intake.to_config_schema().as_field()
    ),
)
def raw_crawl(categories: None) -> None:
    inbox, shares = plan_crawls(categories)
    ingested, shards = plan_tokenising(inbox, shares.map(crawl).collect())
    return report_partitions(ingested, shards.map(tokenise).collect())
