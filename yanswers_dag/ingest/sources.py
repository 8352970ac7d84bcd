"""Brings the raw crawl up to date: from files, the demo, live sites and the journal."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.inbox import place_when_done
from yanswers_dag.ingest.outcome import Ingested, combined
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.merged import Merged
from yanswers_dag.raw.source import Source
from yanswers_dag.settings import Settings, load_settings
from yanswers_dag.sources.files.path import existing_path, source_files
from yanswers_dag.sources.sites.sites import is_live
from yanswers_dag.store.builds import fingerprint_of
from yanswers_dag.store.commit import vacuum_if_due
from yanswers_dag.store.keys import choose_categories
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.stamps import stamp_of

if TYPE_CHECKING:
    from yanswers_dag.tables import Batch

DEMO = "demo"

log = logging.getLogger(__name__)


def ingest(
    home: Home,
    sources: Sequence[str] = (),
    categories: Sequence[str] | None = None,
    corrections: Sequence[str] = (),
) -> Ingested:
    """Merges these sources, or else the home's own. `categories` are names or partition keys.

    `corrections` are files that count as newer than all that the home holds.
    """
    settings = load_settings(home)
    before = RawCrawl(home)
    categories = [_name_of(before, category) for category in categories or ()] or None
    if not sources and not corrections:
        if not before.sources and not before.categories:
            categories = None  # A home that falls back on the demo gets all of it.
        sources = _own_sources(before, categories)
    sources = list(dict.fromkeys(sources))

    local = [_local(home, before, s, settings, categories) for s in sources if not is_live(s)]
    local += [_correction(name, settings, categories) for name in corrections]
    Journal(home).reopen_after(before.revision)
    result = Ingested(_merge(home, [source for source in local if source]))
    for site in filter(is_live, sources):
        from yanswers_dag.ingest.crawl import crawl

        result = combined([result, crawl(home, site, categories)])
    result.merged += _merge_journal(home)
    vacuum_if_due(home)
    return result


def files_to_reread(raw: RawCrawl) -> list[str]:
    """The files and folders that were read by their path and are still there."""
    return [name for name in raw.files_read if Path(name).is_absolute() and Path(name).exists()]


def _name_of(raw: RawCrawl, category: str) -> str:
    return raw.categories[category].name if category in raw.categories else category


def _own_sources(raw: RawCrawl, categories: Sequence[str] | None) -> list[str]:
    if raw.sources:
        return raw.sources
    if not raw.categories:
        return [DEMO] if raw.made_up or not raw.revision else []
    if categories is None:
        # Unasked, old paths are left alone: by now they may hold something else.
        return []
    choose_categories(categories, raw.category_names)
    return files_to_reread(raw)


def _local(
    home: Home, raw: RawCrawl, source: str, settings: Settings, categories: Sequence[str] | None
) -> Source | None:
    """The demo, a file or a folder; or None if it has not changed since it was last merged."""
    path = None if source == DEMO else existing_path(source).absolute()
    name = str(path or DEMO)
    state = _state_of(path, settings) if path else DEMO
    stamp = f"{state} {fingerprint_of(categories)}" if categories else state
    last = raw.files_read.get(name)
    if last and last.stamp in (stamp, state) and last.orphans_at in (None, raw.revision):
        if categories:
            choose_categories(categories, raw.category_names)
        log.info("%s has not changed since it was last read", name)
        return None
    batches, done = _read(path, settings), place_when_done(home, Path(name))
    return Source(batches, name, path is None, categories, stamp=stamp, moves_to=done)


def _correction(source: str, settings: Settings, categories: Sequence[str] | None) -> Source:
    if source == DEMO or is_live(source):
        raise YanswersError(f"A correction must be a file or a folder, and {source} is neither.")
    path = existing_path(source).absolute()
    stamp = _state_of(path, settings)
    return Source(_read(path, settings), str(path), False, categories, correction=True, stamp=stamp)


def _state_of(path: Path, settings: Settings) -> str:
    files = [(str(file), *stamp_of(file)) for file in source_files(path)]
    return fingerprint_of(files, settings.files.model_dump(), settings.crawl.bots)


def _read(path: Path | None, settings: Settings) -> "Iterator[Batch]":
    if path:
        from yanswers_dag.sources.files.read import read_files

        log.info("Reading %s", path)
        yield from read_files(path, settings.files, settings.crawl.bots)
    else:
        from yanswers_dag.sources.demo import demo_batch

        log.info("Making up a demo community")
        yield demo_batch()


def _merge(home: Home, sources: list[Source]) -> Merged:
    if not sources:
        return Merged()
    from yanswers_dag.raw.merge import merge_sources  # A run with nothing new needs no Polars.

    return merge_sources(home, sources)


def _merge_journal(home: Home) -> Merged:
    journal = Journal(home)
    if ended_at := RawCrawl(home).demo_ended_at:  # What was posted to the demo goes with the demo.
        journal.drop_before(ended_at)
    if not (pending := journal.pending()):
        return Merged()
    from yanswers_dag.raw.posted import batch_of

    log.info("Adding the posts that were sent to the service")
    merged = _merge(home, [Source([batch_of(pending)], posted=True)])
    journal.mark_merged(pending[-1].position, RawCrawl(home).revision)
    return merged
