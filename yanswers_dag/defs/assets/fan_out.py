"""`raw_crawl` for Celery: a live site is crawled in several steps, each with some categories."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from yanswers_dag.defs.assets.crawl import (
    IngestConfig,
    events_of,
    for_partitions,
    ingest_inbox,
    raw_crawl_declaration,
)
from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.steps import step
from yanswers_dag.home import Home
from yanswers_dag.ingest.crawl_plan import list_categories
from yanswers_dag.ingest.outcome import Ingested, combined
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.sites.sites import is_live
from yanswers_dag.store.raw import RawCrawl


def fanned_out_raw_crawl(deployment: Deployment) -> dg.AssetsDefinition:
    declaration = raw_crawl_declaration(deployment)
    check = declaration["check_specs"][0].get_python_identifier()
    passed_on: dict[str, Any] = {"io_manager_key": deployment.resource("steps")}

    def op(name: str, **more: Any) -> Any:
        return dg.op(
            name=deployment.name(name), required_resource_keys=deployment.needs_home, **more
        )

    @op(
        "plan_crawls",
        ins={"categories": dg.In(dg.Nothing)},
        out={"inbox": dg.Out(**passed_on), "shares": dg.DynamicOut(**passed_on)},
    )
    def plan_crawls(context: dg.OpExecutionContext, config: IngestConfig) -> Iterator[Any]:
        with step(context, deployment) as home:
            config = for_partitions(context, config, home)
            yield dg.Output(ingest_inbox(home, deployment.settings_of(context), config), "inbox")
            for number, share in enumerate(_shares(home, config)):
                yield dg.DynamicOutput(share.model_dump(), str(number), "shares")

    @op("crawl", out=dg.Out(**passed_on))
    def crawl(context: dg.OpExecutionContext, share: dict) -> Ingested:
        with step(context, deployment) as home:
            return ingest(home, share["sources"], share["categories"], share["corrections"])

    optional = dg.Out(is_required=False, io_manager_key=deployment.resource("builds"))

    @op("report_partitions", out={"result": optional, check: optional})
    def report(context: dg.OpExecutionContext, inbox: Ingested, crawls: list) -> Iterator[Any]:
        with step(context, deployment) as home:
            yield from events_of(context, deployment, home, combined([inbox, *crawls]))

    freshness = declaration.pop("freshness_policy")

    @dg.graph_asset(
        **declaration,
        ins={"categories": dg.AssetIn(deployment.key("categories"), dagster_type=dg.Nothing)},
        config=dg.ConfigMapping(
            lambda config: {plan_crawls.name: {"config": config}},
            IngestConfig.to_config_schema().as_field(),
        ),
    )
    def raw_crawl(categories: None) -> Any:
        inbox, shares = plan_crawls(categories)
        result, checked = report(inbox, shares.map(crawl).collect())
        return {"result": result, check: checked}

    return raw_crawl.map_asset_specs(lambda spec: dg.apply_freshness_policy(spec, freshness))


def _shares(home: Home, config: IngestConfig) -> list[IngestConfig]:
    """Configs that do between them what this one would."""
    if config.corrections:
        return [config]
    if not (config.sources or config.recrawl):
        return []
    sites = config.sources or RawCrawl(home).sources
    is_one_site = len(sites) == 1 and is_live(sites[0])
    # A site that lists no categories is cheaper to crawl whole.
    if is_one_site and (names := config.categories or list_categories(home, sites[0])):
        steps = min(load_settings(home).pipeline.celery_crawl_steps, len(names))
        shares = [names[i::steps] for i in range(steps)]
        # The last takes whatever is left, since only a crawl of the whole site sweeps.
        if not config.categories:
            shares[-1] = []
        return [IngestConfig(sources=sites, categories=share) for share in shares]
    return [config]
