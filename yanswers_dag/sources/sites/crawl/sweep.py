"""Reads stored threads again, since no list tells of a deletion."""

import logging
import time

from yanswers_dag.sources.sites.crawl.reader import Reader
from yanswers_dag.sources.sites.crawl.watermarks import DAY
from yanswers_dag.sources.sites.site import WHOLE_SITE

log = logging.getLogger(__name__)

# Sweeping an hour's threads at a time fills the requests of sites that read many in one.
AHEAD = 3600
SHARE_OF_TIME_BETWEEN_CRAWLS = 0.5


def read_unlisted(reader: Reader) -> None:
    """Recent questions that no list showed. They came from the service or a file, or are gone."""
    marks = reader.marks
    marks.vanished &= reader.stored.with_ids(marks.vanished).keys()
    newest = max((found.watermark or 0 for found in marks.categories.values()), default=0)
    recent = reader.stored.asked_since(newest - reader.site.settings.reread_days * DAY)
    entries = {
        i: entry for i, entry in recent.items() if i not in marks.recent and i not in marks.vanished
    }
    entries |= {i: e for i, e in marks.recent.items() if not e.read_at and not e.stamp}
    if reader.may_delete:  # An earlier crawl did not dare to delete these. They may be back.
        entries |= reader.stored.with_ids(marks.vanished)
    chosen = {i: e for i, e in entries.items() if reader.scope.is_chosen(e.category_id)}
    list(reader.read_again(WHOLE_SITE, chosen))


def read_in_turn(reader: Reader) -> None:
    """Reads the threads whose turn has come.

    A thread's id gives it a fixed moment in every `sweep_days`. So only one time has to be
    remembered, `swept_to`, however many threads there are.
    """
    marks, settings, now = reader.marks, reader.site.settings, reader.started_at
    period = settings.sweep_days * DAY
    marks.swept_to = min(marks.swept_to or now + AHEAD, now + AHEAD)
    if marks.swept_to > now or not reader.scope.is_chosen(WHOLE_SITE.id):
        return
    # After a long pause, one round makes up for all that were missed.
    marks.swept_to += period * max(0, (now - marks.swept_to) // period - 1)
    turns = reader.stored.turns(marks.swept_to, now + AHEAD, period)
    entries = reader.stored.with_ids(turns)
    due = {i: marks.recent.get(i, entries[i]) for i in turns}
    stop_at = time.monotonic() + settings.every_minutes * 60 * SHARE_OF_TIME_BETWEEN_CRAWLS
    failed_before = reader.threads_failed
    reads = reader.read_again(WHOLE_SITE, due)
    while reader.site.has_spare_quota and time.monotonic() < stop_at:
        if (last := next(reads, None)) is None:
            if reader.threads_failed == failed_before:  # Otherwise it may have given up part way.
                marks.swept_to = now + AHEAD
            return
        marks.swept_to = turns[last]
    log.info("The sweep for deletions is %.1f days behind", max(0, now - marks.swept_to) / DAY)
