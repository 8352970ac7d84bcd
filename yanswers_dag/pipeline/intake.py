"""Everything that a run takes in, and the account that it gives of it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from yanswers_dag.home import Home
from yanswers_dag.ingest.inbox import read_inbox
from yanswers_dag.ingest.outcome import Ingested, combined
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.sites.sites import is_live
from yanswers_dag.store.builds import Summary
from yanswers_dag.store.raw import RawCrawl, check_format

FAILURES_NAMED = 5


def ingest_inbox(home: Home) -> Ingested:
    # A fault of the home must not be blamed on a file.
    check_format(home)
    settings = load_settings(home).pipeline
    parts: list[Ingested] = []

    def read(path: Path) -> None:
        parts.append(ingest(home, [str(path)]))

    read_inbox(home, settings.inbox_quiet_seconds, read)
    return combined(parts)


def _listed(items: Iterable[tuple[str, object]]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in items)


def account_of(ingested: Ingested) -> Summary:
    """The counts, and a sentence under `skipped`, `stopped` and `failed` if there is cause."""
    merged = ingested.merged
    account: Summary = {name: n for name, n in vars(merged).items() if isinstance(n, int)}
    account["changed_categories"] = len(merged.changed)
    if merged.skipped.total():
        reasons = _listed((why, f"{count:,}") for why, count in merged.skipped.most_common())
        account["skipped"] = f"Rows left out: {merged.skipped.total():,} ({reasons})."
    if ingested.stopped:
        account["stopped"] = ingested.stopped
    if ingested.failures:
        reasons = _listed(list(ingested.failures.items())[:FAILURES_NAMED])
        account["failed"] = (
            f"Categories that could not be crawled: {len(ingested.failures):,} ({reasons}). "
            "The others are stored, and the next run tries these again."
        )
    return account


def share_out(
    home: Home, sources: Sequence[str], categories: Sequence[str]
) -> list[tuple[Sequence[str], Sequence[str]]]:
    """Arguments for calls of `ingest` that do between them what one call with these would."""
    sites = sources or RawCrawl(home).sources
    if len(sites) == 1 and is_live(sites[0]):
        from yanswers_dag.ingest.crawl import list_categories

        # A site that lists no categories is cheaper to crawl whole.
        if names := categories or list_categories(home, sites[0]):
            steps = min(load_settings(home).pipeline.celery_crawl_steps, len(names))
            return [(sites, names[first::steps]) for first in range(steps)]
    return [(sources, categories)]
