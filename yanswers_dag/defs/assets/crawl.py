"""From the sources to the raw crawl."""

import warnings
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.partitions import (
    CRAWL_CODE_VERSION,
    DATA_VERSION,
    EVERYTHING,
    LIST_VERSION,
    size_of,
)
from yanswers_dag.defs.steps import Context, shown, step
from yanswers_dag.home import Home
from yanswers_dag.ingest import inbox
from yanswers_dag.ingest.crawl_plan import list_categories, minutes_between_crawls
from yanswers_dag.ingest.outcome import Ingested, account_of, combined
from yanswers_dag.ingest.sources import files_to_reread, ingest
from yanswers_dag.settings import Settings
from yanswers_dag.store.demo import demo_notes
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.raw import RawCrawl

# Backfill policies and data versions are in beta. Dagster is pinned, and users can do nothing here.
warnings.filterwarnings("ignore", category=dg.BetaWarning)
LISTED_CATEGORIES = 20
NAMED_REJECTIONS = 5


class IngestConfig(dg.Config):
    sources: list[str] = Field(
        default=[], description="Files, folders, demo, or a site such as discourse:URL."
    )
    categories: list[str] = Field(default=[], description="Only these categories.")
    corrections: list[str] = Field(
        default=[], description="Files that count as newer than all that the home holds."
    )
    recrawl: bool = Field(
        default=True, description="With no sources, crawl those the home remembers."
    )
    inbox: bool = Field(default=True, description="Read the inbox, unless categories are chosen.")

    def for_run(self, deployment: Deployment) -> dict[str, Any]:
        op = deployment.key("raw_crawl").to_python_identifier()
        return {"ops": {op: {"config": self.model_dump()}}}


def sources_asset(deployment: Deployment) -> dg.AssetSpec:
    return dg.AssetSpec(
        deployment.key("sources"),
        group_name=deployment.name("crawl"),
        description="The community's site, the files named or dropped into `inbox/`, and what was "
        "posted to the service. A home with none of these gets the made-up `demo`.",
    )


def categories_asset(deployment: Deployment) -> dg.AssetsDefinition:
    @dg.asset(
        **deployment.declaration("categories", "crawl"),
        deps=[deployment.key("sources")],
        code_version=CRAWL_CODE_VERSION,
    )
    def categories(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        """The community's categories, each registered as a partition of `raw_crawl`. Materialized
        alone, it asks a live site for new ones without crawling them."""
        with step(context, deployment) as home:
            raw = RawCrawl(home)
            keys = set(raw.categories)
            # A crawl in the same run asks the site itself.
            if deployment.key("raw_crawl") not in context.job_def.asset_layer.executable_asset_keys:
                keys.update(_names_on_sites(home, raw))
            deployment.partitions.register(context.instance, keys)
            return dg.MaterializeResult(
                metadata=_listing(raw), data_version=dg.DataVersion(LIST_VERSION)
            )

    return categories


def raw_crawl_asset(deployment: Deployment) -> dg.AssetsDefinition:
    @dg.asset(
        **raw_crawl_declaration(deployment),
        deps=[deployment.key("categories")],
        output_required=False,
        io_manager_key=deployment.resource("builds"),
        required_resource_keys=deployment.needs_home,
    )
    def raw_crawl(context: dg.AssetExecutionContext, config: IngestConfig) -> Iterator[Any]:
        with step(context, deployment) as home:
            config = for_partitions(context, config, home)
            parts = [ingest_inbox(home, deployment.settings_of(context), config)]
            if config.sources or config.corrections or config.recrawl:
                parts.append(ingest(home, config.sources, config.categories, config.corrections))
            yield from events_of(context, deployment, home, combined(parts))

    return raw_crawl


def raw_crawl_declaration(deployment: Deployment) -> dict[str, Any]:
    """What the asset is, whether it is one step or many."""
    key, has_site = deployment.key("raw_crawl"), bool(RawCrawl(deployment.home).sources)
    # A site is crawled by the invite schedule, and files are looked at by the daily refresh.
    usual = timedelta(minutes=minutes_between_crawls(deployment.home) if has_site else 12 * 60)
    return {
        "key": key,
        "description": "Every question, answer and person, merged by id. One partition crawls that "
        "category alone. A run with no partition takes in all that is new, and reports the "
        "partitions that changed.",
        "group_name": deployment.name("crawl"),
        "kinds": {"deltalake"},
        "code_version": CRAWL_CODE_VERSION,
        "partitions_def": deployment.partitions.definition,
        "backfill_policy": dg.BackfillPolicy.single_run(),
        "freshness_policy": dg.FreshnessPolicy.time_window(16 * usual, warn_window=4 * usual),
        "check_specs": [
            dg.AssetCheckSpec(
                "inbox", asset=key, description="Fails while a crawl lies in `inbox/rejected/`."
            )
        ],
    }


def for_partitions(context: Context, config: IngestConfig, home: Home) -> IngestConfig:
    """The run's config, with the categories or the files that its partitions stand for."""
    raw, keys = RawCrawl(home), _partitions_of(context)
    # To choose every partition is to ask for everything, new categories included.
    if EVERYTHING in keys or (len(keys) > 1 and raw.categories.keys() <= set(keys)):
        reread = files_to_reread(raw) if config.recrawl and not raw.sources else []
        return config.model_copy(update={"sources": config.sources or reread})
    names = {key: category.name for key, category in raw.categories.items()}
    if not names.keys() >= set(keys):
        names |= _names_on_sites(home, raw)
    chosen = [names.get(key, key) for key in keys] or config.categories
    return config.model_copy(update={"categories": chosen})


def ingest_inbox(home: Home, settings: Settings, config: IngestConfig) -> Ingested:
    if config.categories or not config.inbox:
        return Ingested()
    quiet_seconds = settings.pipeline.inbox_quiet_seconds
    return inbox.read_inbox(home, quiet_seconds, lambda path: ingest(home, [str(path)]))


def events_of(
    context: Context, deployment: Deployment, home: Home, ingested: Ingested
) -> Iterator[Any]:
    """Tells Dagster of the sources, of each partition that changed, and then of the whole."""
    raw, keys, partitions = RawCrawl(home), _partitions_of(context), deployment.partitions
    yield dg.AssetObservation(deployment.key("sources"), metadata=_sources(home, raw))
    if partitions.register(context.instance, [*raw.categories, *keys]):
        yield dg.AssetMaterialization(
            deployment.key("categories"), metadata=_listing(raw), tags={DATA_VERSION: LIST_VERSION}
        )
    # Dagster itself reports the run's own partitions, from the output.
    yield from partitions.unreported(context.instance, raw, leave=keys)

    account = account_of(ingested)
    for cause in ("skipped", "stopped", "failed"):
        if cause in account:
            context.log.warning(account[cause])
    # One failing category holds up no other, so it fails only a run that was for it alone.
    if ingested.failures and len(keys) == 1 and EVERYTHING not in keys:
        raise dg.Failure(account["failed"])
    if not raw.categories and (ingested.stopped or ingested.failures):
        causes = [account[cause] for cause in ("stopped", "failed") if cause in account]
        raise dg.Failure(" ".join(["No posts were found, so nothing was built.", *causes]))
    if not raw.categories:
        context.log.warning("The home has no posts, so there is nothing to build.")
    else:
        category = raw.categories.get(keys[0]) if len(keys) == 1 else None
        metadata = account | (size_of(raw, keys[0]) if category else {})
        version = dg.DataVersion((category or raw).fingerprint)
        yield dg.Output(None, metadata=metadata, data_version=version)
        if len(keys) > 1:  # The output gave them all the same metadata.
            yield from partitions.unreported(context.instance, raw)
    yield _inbox_check(deployment, home)


def _inbox_check(deployment: Deployment, home: Home) -> dg.AssetCheckResult:
    rejected = inbox.rejections(home)
    description = (
        f"Crawls that could not be read: {len(rejected)}. {' '.join(rejected[:NAMED_REJECTIONS])} "
        f"This check passes again once {home.inbox / inbox.REJECTED} is empty."
    )
    return dg.AssetCheckResult(
        asset_key=deployment.key("raw_crawl"),
        check_name="inbox",
        passed=not rejected,
        description=description if rejected else "No crawl has been rejected.",
    )


def _sources(home: Home, raw: RawCrawl) -> dict[str, Any]:
    files = [{"file": name} for name in reversed(raw.files_read) if Path(name).is_absolute()]
    site = ", ".join(raw.sources) or " ".join(demo_notes(home)) or "none"
    return shown({"site": site, "latest_files": files[:10], "inbox": home.inbox})


def _listing(raw: RawCrawl) -> dict[str, Any]:
    largest = sorted(raw.categories, key=lambda key: -raw.categories[key].questions)
    rows = [{"partition": key, **size_of(raw, key)} for key in largest[:LISTED_CATEGORIES]]
    return shown({"with_posts": len(largest), "largest": rows})


def _names_on_sites(home: Home, raw: RawCrawl) -> dict[str, str]:
    return {partition_key(n): n for site in raw.sources for n in list_categories(home, site)}


def _partitions_of(context: Context) -> list[str]:
    has_any = context.has_partition_key or context.has_partition_key_range
    return list(context.partition_keys) if has_any else []
