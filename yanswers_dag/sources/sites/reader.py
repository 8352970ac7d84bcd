"""Reads whole threads, and saves them now and then together with the watermarks."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from yanswers_dag.sources.sites.buffer import batch_of
from yanswers_dag.sources.sites.errors import RequestFailed
from yanswers_dag.sources.sites.scope import Scope
from yanswers_dag.sources.sites.site import Category, Listed, Site
from yanswers_dag.sources.sites.thread import LeftOut, Thread
from yanswers_dag.sources.sites.watermarks import Recent, Watermarks
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)

FAILURES_THAT_END_A_CATEGORY = 3
PROGRESS_SECONDS = 10


class Reader:
    def __init__(
        self, site: Site, scope: Scope, marks: Watermarks, store: Callable[[Batch], None]
    ) -> None:
        self._site, self._scope, self._marks, self._store = site, scope, marks, store
        self.started_at = time.time()
        self.threads_read = 0
        # The first fault in each category, by its name.
        self.failures: dict[str, str] = {}
        self._buffer: dict[str, Thread | LeftOut] = {}
        self._buffered_from = datetime.now(UTC)
        self._failed_threads: set[str] = set()
        self._failed_reads = Counter[str]()
        self._save_at = time.monotonic() + site.settings.save_seconds
        self._log_at = time.monotonic() + PROGRESS_SECONDS

    def read_listed(self, category: Category, threads: list[Listed]) -> Iterator[Listed]:
        """Yields the last thread of each request, once it is read or noted as still to be read."""
        for start in range(0, len(threads), self._site.threads_per_read):
            group = threads[start : start + self._site.threads_per_read]
            entries = {t.id: Recent(t.category_id, t.active_at, t.stamp, 0) for t in group}
            if not self._read(category, entries):
                self._failed_reads[category.id] += 1
            yield group[-1]
            if self._failed_reads[category.id] >= FAILURES_THAT_END_A_CATEGORY:
                raise RequestFailed(self.failures[category.name])
            self._report_and_save(category)

    def read_unread(self, category: Category) -> None:
        """Reads the threads that have left their list, and then those that failed before."""
        threads = self._marks.recent_in(category.id)
        ids = [i for i in threads if not threads[i].read_at and i not in self._failed_threads]
        ids.sort(key=lambda i: threads[i].failures)
        failures, size = 0, self._site.threads_per_read
        for start in range(0, len(ids), size):
            failures += not self._read(category, {i: threads[i] for i in ids[start : start + size]})
            if failures >= FAILURES_THAT_END_A_CATEGORY:
                return
            self._report_and_save(category)

    def _read(self, category: Category, entries: dict[str, Recent]) -> bool:
        try:
            found = self._site.read(list(entries))
            if not found:
                visible = self._site.categories()
                if visible and category.id not in {c.id for c in visible}:
                    raise RequestFailed("The category can no longer be read.")
                self._site.prove_readable()
        except RequestFailed as error:
            self.note_failure(category, error)
            self._failed_threads |= entries.keys()
            for thread_id, entry in entries.items():
                self._marks.recent[thread_id] = entry._replace(failures=entry.failures + 1)
            return False
        for thread_id, entry in entries.items():
            thread = found.get(thread_id, LeftOut.REMOVED)
            if isinstance(thread, Thread) and (label := self._scope.label(thread.category_id)):
                question = replace(
                    thread.question, category=label.name, restricted=label.restricted
                )
                self._buffer[thread_id] = replace(thread, question=question)
                entry = entry._replace(category_id=thread.category_id)
            else:
                self._buffer[thread_id] = thread if isinstance(thread, LeftOut) else LeftOut.REMOVED
                if not entry.stamp:
                    self._marks.recent.pop(thread_id)
                    continue
            self._marks.recent[thread_id] = entry._replace(read_at=self.started_at)
        self.threads_read += len(entries)
        return True

    def note_failure(self, category: Category, error: RequestFailed) -> None:
        if category.name not in self.failures:
            log.warning("Could not read all of %s: %s", category.name, error)
            self.failures[category.name] = str(error)

    def _report_and_save(self, category: Category) -> None:
        now = time.monotonic()
        if now >= self._log_at:
            log.info("Read %s threads, now in %s", f"{self.threads_read:,}", category.name)
            self._log_at = now + PROGRESS_SECONDS
        if now >= self._save_at:
            self.save()

    def save(self) -> None:
        self._marks.forget_old_threads(self._site.settings.reread_days, self._site.recheck_threads)
        gone = [i for i, thread in self._buffer.items() if not isinstance(thread, Thread)]
        batch = batch_of(
            self._buffer.values(),
            self._site.html_bodies,
            # The earliest that any was read, so that nothing posted since counts as deleted.
            seen_at=self._buffered_from,
            whole_threads=True,
            deleted_question_ids=gone,
        )
        self._store(batch)
        self._buffer, self._buffered_from = {}, datetime.now(UTC)
        self._save_at = time.monotonic() + self._site.settings.save_seconds
