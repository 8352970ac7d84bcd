"""Reads stored threads again, since no list tells of a deletion."""

import logging
import time

from yanswers_dag.sources.sites.reader import Reader
from yanswers_dag.sources.sites.scope import Scope
from yanswers_dag.sources.sites.site import WHOLE_SITE, Site
from yanswers_dag.sources.sites.stored import StoredQuestions
from yanswers_dag.sources.sites.watermarks import DAY, Watermarks

log = logging.getLogger(__name__)

# Sweeping an hour's threads at a time fills the requests of sites that read many in one.
AHEAD = 3600
SHARE_OF_TIME_BETWEEN_CRAWLS = 0.5


class Sweep:
    def __init__(
        self, site: Site, scope: Scope, marks: Watermarks, stored: StoredQuestions, reader: Reader
    ) -> None:
        self._site, self._scope, self._marks = site, scope, marks
        self._stored, self._reader = stored, reader

    def read_unlisted(self) -> None:
        """Recent questions that no list showed: they came from the service or a file, or went."""
        marks = self._marks
        marks.vanished &= self._stored.with_ids(marks.vanished).keys()
        newest = max((found.watermark or 0 for found in marks.categories.values()), default=0)
        recent = self._stored.asked_since(newest - self._site.settings.reread_days * DAY)
        entries = {
            i: entry
            for i, entry in recent.items()
            if i not in marks.recent and i not in marks.vanished
        }
        entries |= {i: e for i, e in marks.recent.items() if not e.read_at and not e.stamp}
        if self._reader.may_delete:  # An earlier crawl left these, and they may be back.
            entries |= self._stored.with_ids(marks.vanished)
        chosen = {i: e for i, e in entries.items() if self._scope.is_chosen(e.category_id)}
        list(self._reader.read_again(WHOLE_SITE, chosen))

    def read_in_turn(self) -> None:
        """Every thread has its own moment in each `sweep_days`, so one time tells what is done."""
        marks, settings, now = self._marks, self._site.settings, self._reader.started_at
        period = settings.sweep_days * DAY
        marks.swept_to = min(marks.swept_to or now + AHEAD, now + AHEAD)
        if marks.swept_to > now or not self._scope.is_chosen(WHOLE_SITE.id):
            return
        # After a long pause, one round makes up for all that were missed.
        marks.swept_to += period * max(0, (now - marks.swept_to) // period - 1)
        turns = self._stored.turns(marks.swept_to, now + AHEAD, period)
        entries = self._stored.with_ids(turns)
        due = {i: marks.recent.get(i, entries[i]) for i in turns}
        stop_at = time.monotonic() + settings.every_minutes * 60 * SHARE_OF_TIME_BETWEEN_CRAWLS
        failed_before = self._reader.threads_failed
        reads = self._reader.read_again(WHOLE_SITE, due)
        while self._site.has_spare_quota and time.monotonic() < stop_at:
            if (last := next(reads, None)) is None:
                if self._reader.threads_failed == failed_before:  # Or the reading gave up.
                    marks.swept_to = now + AHEAD
                return
            marks.swept_to = turns[last]
        log.info("The sweep for deletions is %.1f days behind", max(0, now - marks.swept_to) / DAY)
