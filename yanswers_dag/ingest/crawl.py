"""Crawls a live site into a home."""

import logging
from collections.abc import Sequence
from contextlib import closing

from filelock import FileLock

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.outcome import Ingested
from yanswers_dag.ingest.pauses import keeping_pauses
from yanswers_dag.raw.merge import merge
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.sites.crawl.crawler import Crawler
from yanswers_dag.sources.sites.crawl.reader import Reader
from yanswers_dag.sources.sites.crawl.scope import Scope
from yanswers_dag.sources.sites.crawl.stored import (
    StoredQuestions,
    is_same_community,
    relabelled,
    restricted,
    span_of_dump,
)
from yanswers_dag.sources.sites.crawl.watermarks import Label, Span, Watermarks
from yanswers_dag.sources.sites.errors import CrawlStopped, Unreachable
from yanswers_dag.sources.sites.site import WHOLE_SITE, Site
from yanswers_dag.sources.sites.sites import open_site
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.locks import waiting_for
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)

CHECKPOINT = "crawl"
MANY_QUESTIONS = 2_000
STOPPED = "The crawl stopped early. {} What was read is stored, and the next run carries on."


def crawl(home: Home, source: str, categories: Sequence[str] | None = None) -> Ingested:
    """Stores what changed on the site. However the crawl ends, what it read is kept."""
    site = open_site(source, load_settings(home).crawl)
    is_first = site.source not in RawCrawl(home).sources
    outcome = Ingested()
    with closing(site.http):
        # Until the site has shown that it is there and is this community, nothing is written.
        try:
            with keeping_pauses(home, site):
                scope = Scope(site, categories)
                dump = _check_new_site(home, site, scope) if is_first else None
        except CrawlStopped as stop:
            if is_first or isinstance(stop, Unreachable):
                raise
            return Ingested(stopped=STOPPED.format(stop))
        # Two crawls at once would double the rate, and overwrite each other's watermarks.
        home.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(home.path / ".crawl.lock")
        with waiting_for(lock, "another crawl of this home"), keeping_pauses(home, site):
            _run(home, site, scope, dump, outcome)
    return outcome


def _check_new_site(home: Home, site: Site, scope: Scope) -> Span | None:
    """Refuses another community than the home's. If the home holds a dump, gives its time span."""
    raw = RawCrawl(home)
    if raw.real_categories:
        if not is_same_community(site, raw.questions()):
            raise YanswersError(
                f"{site.source} is not the community that {home.path} holds: it has none of a "
                "sample of its questions. Nothing was changed. Give each community its own --home."
            )
        return None if raw.sources else span_of_dump(site, raw.questions())
    questions, _ = site.size(scope.categories)
    if questions > MANY_QUESTIONS and not site.settings.history_days:
        log.info(
            "%s has about %s questions, so the first crawl is long. Stop it whenever you like: "
            "the next run carries on. `history_days` under [crawl] in %s shortens it.",
            *(site.source, f"{questions:,}", home.settings_file),
        )
    return None


def _run(home: Home, site: Site, scope: Scope, dump: Span | None, outcome: Ingested) -> None:
    raw = RawCrawl(home)
    # A home with no real question may hold the watermarks of some other site, so it starts anew.
    is_known = site.source in raw.sources or raw.real_categories
    marks = Watermarks.model_validate(raw.checkpoints.get(CHECKPOINT, {}) if is_known else {})
    if dump:
        marks.of(WHOLE_SITE.id).add(dump)

    def store(batch: Batch) -> None:
        batch.checkpoints = {CHECKPOINT: marks.model_dump(mode="json")}
        outcome.merged += merge(home, [batch], remember=site.source)

    if batch := _relabel(raw, scope, marks):
        store(batch)
    log.info("Crawling %s", site.source)
    if scope.left_out:
        log.info("Left out as restricted: %s", ", ".join(c.name for c in scope.left_out))
    if unnamed := ", ".join(category.name for category in scope.subcategories_left_out):
        log.warning("Left out, since a subcategory has to be named on its own: %s", unnamed)
    ids = {c.name: c.id for c in scope.categories} | {v.name: i for i, v in marks.labels.items()}
    raw = RawCrawl(home)  # With the new labels.
    stored = StoredQuestions(raw.questions(raw.real_categories), ids)
    reader = Reader(site, scope, marks, stored, store)
    outcome.failures = reader.failures
    try:
        Crawler(reader).run()
    except CrawlStopped as stop:
        outcome.stopped = STOPPED.format(stop)
    except KeyboardInterrupt:
        log.warning("Stopped. Storing what was read, so that the next run carries on from here")
        raise
    finally:
        outcome.not_deleted = reader.finish()
        if marks.vanished:
            store(restricted(RawCrawl(home).questions(), marks.vanished))
    log.info("Read %s threads in %s requests", f"{reader.threads_read:,}", f"{site.http.sent:,}")


def _relabel(raw: RawCrawl, scope: Scope, marks: Watermarks) -> Batch | None:
    """Brings `marks.labels` up to date, and gives the stored questions that this changes."""
    names = [category.name for category in raw.real_categories.values()]
    before, marks.labels = marks.labels, scope.labels(marks.labels, names)
    changes = {
        old: new
        for category_id, new in marks.labels.items()
        if (old := before.get(category_id, Label(new.name, restricted=False))) != new
    }
    keys = {partition_key(old.name) for old in changes} & raw.real_categories.keys()
    return relabelled(raw.questions(keys), changes) if keys else None
