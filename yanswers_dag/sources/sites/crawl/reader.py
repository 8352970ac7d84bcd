"""Reads whole threads, and saves them now and then together with the watermarks."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from yanswers_dag.sources.sites.crawl.scope import Scope
from yanswers_dag.sources.sites.crawl.stored import StoredQuestions
from yanswers_dag.sources.sites.crawl.watermarks import Recent, Watermarks
from yanswers_dag.sources.sites.errors import RequestFailed
from yanswers_dag.sources.sites.site import Category, Listed, Site, in_groups
from yanswers_dag.sources.thread import LeftOut, WholeThread
from yanswers_dag.sources.thread_batch import batch_of
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)

FAILURES_THAT_END_A_CATEGORY = 3
PROGRESS_SECONDS = 10
DELETIONS_ALWAYS_ALLOWED = 10
TOO_MANY_GONE = (
    "{gone:,} of the {stored:,} stored questions are no longer on the site. That is too many to "
    "delete unasked, so they are kept and marked restricted. If they are really gone, run once "
    "with max_deleted_share = 1 under [crawl]."
)


class Reader:
    """Holds what the steps of one crawl share, and decides what is stored and what is deleted."""

    def __init__(
        self,
        site: Site,
        scope: Scope,
        marks: Watermarks,
        stored: StoredQuestions,
        store: Callable[[Batch], None],
    ) -> None:
        self.site, self.scope, self.marks = site, scope, marks
        self.stored, self._store = stored, store
        self.started_at = time.time()
        self.threads_read = 0
        # The first fault in each category, by its name.
        self.failures: dict[str, str] = {}
        # By id, so that a thread read twice counts as it was last.
        self._buffer: dict[str, WholeThread | LeftOut] = {}
        self._buffered_from = datetime.now(UTC)
        # Found missing in this crawl. `marks.vanished` also has those that earlier crawls kept.
        self._vanished: set[str] = set()
        self._failed_threads: set[str] = set()
        self._failed_reads = Counter[str]()
        self._save_at = time.monotonic() + site.settings.save_seconds
        self._log_at = time.monotonic() + PROGRESS_SECONDS

    @property
    def may_delete(self) -> bool:
        """Whether few enough have vanished. If many have, the site or the key may be at fault."""
        share = self.site.settings.max_deleted_share
        return len(self.marks.vanished) <= max(DELETIONS_ALWAYS_ALLOWED, share * len(self.stored))

    @property
    def threads_failed(self) -> int:
        return len(self._failed_threads)

    def read_listed(self, category: Category, threads: list[Listed]) -> Iterator[Listed]:
        """After each request, yields its last thread. One that fails is noted, to be retried."""
        for group in in_groups(threads, self.site.threads_per_read):
            entries = {t.id: Recent(t.category_id, t.active_at, t.stamp, 0) for t in group}
            self._failed_reads[category.id] += not self._read(category, entries)
            yield group[-1]
            if self._failed_reads[category.id] >= FAILURES_THAT_END_A_CATEGORY:
                raise RequestFailed(self.failures[category.name])
            self._report_and_save(category)

    def read_again(self, category: Category, entries: dict[str, Recent]) -> Iterator[str]:
        """Like `read_listed`, with ids. It passes over what this crawl has tried already."""
        tried = self._failed_threads | self._vanished
        ids = [i for i in entries if i not in tried and entries[i].read_at < self.started_at]
        failures = 0
        for group in in_groups(ids, self.site.threads_per_read):
            failures += not self._read(category, {i: entries[i] for i in group})
            yield group[-1]
            if failures >= FAILURES_THAT_END_A_CATEGORY:
                return
            self._report_and_save(category)

    def read_unread(self, category: Category) -> None:
        """Reads the threads that have left their list, and then those that failed before."""
        threads = self.marks.recent_in(category.id).items()
        unread = sorted((t for t in threads if not t[1].read_at), key=lambda t: t[1].failures)
        list(self.read_again(category, dict(unread)))

    def _read(self, category: Category, entries: dict[str, Recent]) -> bool:
        try:
            found = self.site.read(list(entries))
            if not found and not all(self._is_out_of_sight(*item) for item in entries.items()):
                # A category just closed, or a key that may not read, looks like a deletion.
                self.scope.look_again()
                self.site.prove_readable()
        except RequestFailed as error:
            self.note_failure(category, error)
            self._failed_threads |= entries.keys()
            for thread_id, entry in entries.items():
                self.marks.recent[thread_id] = entry._replace(
                    read_at=0, failures=entry.failures + 1
                )
            return False
        for thread_id, entry in entries.items():
            self._take(thread_id, entry, found.get(thread_id))
        self.threads_read += len(entries)
        return True

    def _take(self, thread_id: str, entry: Recent, found: WholeThread | LeftOut | None) -> None:
        """Stores the thread, leaves it as it is if it is only hidden, or notes it as gone."""
        recent, read = self.marks.recent, entry._replace(read_at=self.started_at, failures=0)
        if isinstance(found, WholeThread) and (
            label := self.scope.label(found.category_id, lambda: self.stored.label(thread_id))
        ):
            question = replace(found.question, category=label.name, restricted=label.restricted)
            self._buffer[thread_id] = replace(found, question=question)
            self.marks.vanished.discard(thread_id)
            recent[thread_id] = read._replace(category_id=found.category_id)
        elif found is None and self._is_out_of_sight(thread_id, entry):
            self.marks.vanished.discard(thread_id)
            # One that a list showed has to be read if its category opens again.
            recent[thread_id] = entry._replace(read_at=0) if entry.stamp else read
        else:
            if self.stored.label(thread_id):
                self._buffer.pop(thread_id, None)
                self._vanished.add(thread_id)
                self.marks.vanished.add(thread_id)
            else:
                self._buffer[thread_id] = found if isinstance(found, LeftOut) else LeftOut.REMOVED
            recent[thread_id] = read
            if not entry.stamp:
                del recent[thread_id]

    def _is_out_of_sight(self, thread_id: str, entry: Recent) -> bool:
        """Whether the site would hide this thread from us even if it were still there."""
        if entry.category_id in self.marks.labels and not self.scope.is_by_tag:
            return not self.scope.shows(entry.category_id)
        label = self.stored.label(thread_id)
        is_explained = self.site.private or thread_id in self.marks.vanished
        return bool(label and label.restricted and not is_explained)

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
            self._save(set())

    def finish(self) -> str | None:
        """Saves the rest, deletions too if they are few enough. If not, says so."""
        if not self.may_delete:
            self._save(set())
            return TOO_MANY_GONE.format(gone=len(self.marks.vanished), stored=len(self.stored))
        deleted = self._vanished & self.marks.vanished
        self.marks.vanished -= deleted
        self._save(deleted)
        return None

    def _save(self, deleted: set[str]) -> None:
        self.marks.forget_old_threads(self.site.settings.reread_days, self.site.recheck_threads)
        left_out = {i for i, thread in self._buffer.items() if isinstance(thread, LeftOut)}
        batch = batch_of(
            self._buffer.values(),
            self.site.html_bodies,
            # The earliest that any was read, so that nothing posted since counts as deleted.
            seen_at=self._buffered_from,
            whole_threads=True,
            deleted_question_ids=sorted(deleted | left_out),
        )
        self._store(batch)
        self._buffer, self._buffered_from = {}, datetime.now(UTC)
        self._save_at = time.monotonic() + self.site.settings.save_seconds
