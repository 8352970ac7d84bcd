"""From the sources to the raw crawl."""

import warnings
from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from yanswers_dag.defs.partitions import (
    DATA_VERSION,
    EVERYTHING,
    LIST_VERSION,
    RAW_CRAWL,
    by_category,
    catch_up,
    category_metadata,
    register,
)
from yanswers_dag.defs.stage import Context, stage, table
from yanswers_dag.home import Home
from yanswers_dag.ingest.outcome import Ingested, combined
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.pipeline.intake import account_of, ingest_inbox
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.raw import RawCrawl

# Backfill policies and data versions are in beta. Dagster is pinned, and users can do nothing here.
warnings.filterwarnings("ignore", category=dg.BetaWarning)

RAW_CRAWL_ASSET: dict[str, Any] = {
    "name": "raw_crawl",
    "description": "Every question and answer, merged by id into Parquet files by category. One "
    "partition crawls that category alone. A run with no partition takes in all that is new, and "
    "reports the partitions that changed.",
    "kinds": {"parquet"},
    "partitions_def": by_category,
    "backfill_policy": dg.BackfillPolicy.single_run(),
}


class Intake(dg.Config):
    sources: list[str] = Field(
        default=[],
        description="Files, folders, demo, discourse:URL, stackexchange:SITE, github:OWNER/REPO.",
    )
    categories: list[str] = Field(default=[], description="Only these categories.")
    recrawl: bool = Field(
        default=True, description="With no sources, crawl those the home remembers."
    )
    inbox: bool = Field(default=True, description="Read the inbox, unless categories are chosen.")

    def for_run(self) -> dict[str, Any]:
        return {"ops": {"raw_crawl": {"config": self.model_dump()}}}


sources = dg.AssetSpec(
    "sources",
    description="The community's site, the files named or dropped into `inbox/`, and what was "
    "posted to the service. A home with none of these gets the made-up `demo`.",
)


def _listing(raw: RawCrawl) -> dict[str, Any]:
    largest = sorted(raw.categories.items(), key=lambda item: -item[1].questions)
    rows = [{"partition": key, **category_metadata(category)} for key, category in largest]
    return {"with_posts": len(rows), "largest": table(rows)}


def _names_on_sites(home: Home, raw: RawCrawl) -> dict[str, str]:
    from yanswers_dag.ingest.crawl import list_categories

    return {partition_key(n): n for site in raw.sources for n in list_categories(home, site)}


@dg.asset(deps=[sources])
def categories(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """The community's categories, each registered as a partition of `raw_crawl`. Materialized
    alone, it asks a live site for new ones without crawling them."""
    with stage(context) as home:
        raw = RawCrawl(home)
        keys = set(raw.categories)
        # A crawl in the same run asks the site itself.
        if raw.sources and RAW_CRAWL not in context.job_def.asset_layer.executable_asset_keys:
            keys.update(_names_on_sites(home, raw))
        register(context.instance, keys)
        return dg.MaterializeResult(
            metadata=_listing(raw), data_version=dg.DataVersion(LIST_VERSION)
        )


def _partitions_of(context: Context) -> list[str]:
    has_any = context.has_partition_key or context.has_partition_key_range
    return list(context.partition_keys) if has_any else []


def chosen_categories(context: Context, config: Intake, home: Home) -> list[str]:
    """Empty for all of them."""
    raw, keys = RawCrawl(home), _partitions_of(context)
    # To choose every partition is to ask for everything, new categories included.
    if EVERYTHING in keys or (len(keys) > 1 and raw.categories.keys() <= set(keys)):
        return config.categories
    names = {key: category.name for key, category in raw.categories.items()}
    if raw.sources and not names.keys() >= set(keys):
        names |= _names_on_sites(home, raw)
    return [names.get(key, key) for key in keys] or config.categories


def reported(context: Context, home: Home, ingested: Ingested) -> Iterator[Any]:
    """The step's events: each partition that the instance is behind on, then the whole."""
    raw, keys = RawCrawl(home), _partitions_of(context)
    if register(context.instance, [*raw.categories, *keys]):
        yield dg.AssetMaterialization(
            "categories", metadata=_listing(raw), tags={DATA_VERSION: LIST_VERSION}
        )
    # Dagster itself reports the run's own partitions, from the output.
    yield from catch_up(context.instance, raw, leave=set(keys))

    account = account_of(ingested)
    for cause in ("skipped", "stopped", "failed"):
        if cause in account:
            context.log.warning(account[cause])
    # One failing category holds up no other, so it fails only a run that was for it alone.
    if ingested.failures and len(keys) == 1 and EVERYTHING not in keys:
        raise dg.Failure(account["failed"])
    if not raw.categories:
        context.log.warning("The home has no posts, so there is nothing to build.")
        return
    category = raw.categories.get(keys[0]) if len(keys) == 1 else None
    yield dg.Output(
        None,
        metadata={**account, "made_up": raw.made_up}
        | (category_metadata(category) if category else {}),
        data_version=dg.DataVersion((category or raw).fingerprint),
    )
    if len(keys) > 1:  # The output gave them all the same metadata.
        yield from catch_up(context.instance, raw, leave=set(keys) - set(raw.categories))


@dg.asset(**RAW_CRAWL_ASSET, deps=[categories], output_required=False, dagster_type=dg.Nothing)
def raw_crawl(context: dg.AssetExecutionContext, config: Intake) -> Iterator[Any]:
    with stage(context) as home:
        chosen = chosen_categories(context, config, home)
        parts = [ingest_inbox(home)] if config.inbox and not chosen else []
        if config.sources or config.recrawl:
            parts.append(ingest(home, config.sources, chosen))
        yield from reported(context, home, combined(parts))
