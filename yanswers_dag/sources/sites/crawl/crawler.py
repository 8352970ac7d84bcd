"""One crawl of any site, the most urgent step first.

1. Catch up: read each list from the top, down to what the last crawl saw.
2. Retry the threads that failed or left their list, and check those that no list showed.
3. Fill in: go on down each list to the floor, the oldest time that is wanted.
4. Sweep: read some old threads again, to find deletions.
"""

import logging
import math
from collections.abc import Callable, Iterator
from itertools import islice

from yanswers_dag.sources.sites.crawl import sweep
from yanswers_dag.sources.sites.crawl.reader import Reader
from yanswers_dag.sources.sites.crawl.watermarks import BEGINNING, DAY, Span
from yanswers_dag.sources.sites.errors import CrawlStopped, RequestFailed
from yanswers_dag.sources.sites.site import WHOLE_SITE, Category, Cursor, Listed, Page

log = logging.getLogger(__name__)

# Categories that show no change take turns to be listed all the same, so many in each crawl.
QUIET_CATEGORIES_PER_CRAWL = 5


class Crawler:
    """Updates `marks` only after `reader` has the posts, so both can be stored at any moment."""

    def __init__(self, reader: Reader) -> None:
        site, scope, marks = reader.site, reader.scope, reader.marks
        self._site, self._scope, self._marks, self._reader = site, scope, marks, reader
        self._settings = site.settings
        self._now = reader.started_at
        self._window = self._settings.reread_days * DAY
        self._recheck_from = marks.start_of_latest(site.recheck_threads)
        self._unlistable: set[Category] = set()
        self._rereading = {
            category.id
            for category in scope.categories
            if self._now - marks.of(category.id).reread_at >= self._settings.reread_hours * 3600
        }

    def run(self) -> None:
        """Raises `CrawlStopped` if there is more to read, but not now."""
        if self._scope.is_by_tag:  # What the whole site's list has covered, each tag's has too.
            for category in self._scope.categories:
                for span in self._marks.of(WHOLE_SITE.id).spans:
                    self._marks.of(category.id).add(span)
        self._for_each(self._worth_listing(), self._catch_up)
        self._for_each(self._scope.categories, self._reader.read_unread)
        sweep.read_unlisted(self._reader)
        self._for_each(self._scope.categories, self._fill_in)
        sweep.read_in_turn(self._reader)

    def _for_each(self, categories: list[Category], step: Callable[[Category], None]) -> None:
        for category in categories:
            if category in self._unlistable:
                continue
            try:
                step(category)
            except RequestFailed as error:
                self._reader.note_failure(category, error)
                self._unlistable.add(category)

    def _worth_listing(self) -> list[Category]:
        """The categories that may have changed, and the few that have waited longest."""
        categories = self._scope.categories
        in_turn = sorted(categories, key=lambda category: self._marks.of(category.id).listed_at)
        if len(categories) <= QUIET_CATEGORIES_PER_CRAWL or self._scope.is_by_tag:
            return in_turn
        self._look_over_site()
        urgent = [
            category
            for category in in_turn
            if not self._marks.of(category.id).listed_at
            or category.id in self._rereading
            or category.muted
        ]
        quiet = [category for category in in_turn if category not in urgent]
        return urgent + quiet[:QUIET_CATEGORIES_PER_CRAWL]

    def _look_over_site(self) -> None:
        """Finds the categories that changed from the whole site's list, not from each one's."""
        since, shown = self._marks.surveyed_to, list[Listed]()
        lowest = math.inf
        try:
            # Beyond one page for each category, their own lists are cheaper.
            for _, page in islice(self._pages(WHOLE_SITE, math.inf), len(self._scope.categories)):
                shown += page.threads
                lowest = min(lowest, _end_of(page))
                if lowest < (since or math.inf) and self._is_rechecked(shown, lowest):
                    break
        except RequestFailed as error:
            log.info("Listing every category, since %s", error)
        changed = {t.category_id for t in shown if self._is_wanted(t)}
        changed |= {self._marks.recent[i].category_id for i in self._missing(shown, lowest)}
        for category_id in changed if lowest < since else self._marks.categories:
            self._marks.of(category_id).listed_at = 0
        self._marks.surveyed_to = max(since, self._newest(shown))

    def _catch_up(self, category: Category) -> None:
        """Reads the list from the top until it is past both the watermark and the recheck."""
        coverage = self._marks.of(category.id)
        watermark, floor = coverage.watermark, self._floor(category)
        high, shown, lowest = None, list[Listed](), math.inf
        for cursor, page in self._pages(category, watermark or BEGINNING):
            high = high or max(self._newest(page.threads), watermark or 0, floor)
            self._take(category, page, cursor, high, floor)
            shown += page.threads
            lowest = min(lowest, _end_of(page))
            enough = (watermark or high) - (self._window if category.id in self._rereading else 0)
            if lowest < floor or (lowest < enough and self._is_rechecked(shown, lowest)):
                break
        for thread_id in self._missing(shown, lowest, category):
            self._marks.note_missing(thread_id)
        coverage.listed_at = self._now
        if category.id in self._rereading:
            coverage.reread_at = self._now

    def _fill_in(self, category: Category) -> None:
        """Carries on down the list, through any gap that a stopped crawl left, to the floor."""
        coverage, floor = self._marks.of(category.id), self._floor(category)
        cursor = coverage.spans[0].cursor
        while (span := coverage.spans[0]).low > floor:
            if not self._site.has_spare_quota:
                raise CrawlStopped(
                    "Older threads have to wait: the rest of the quota is kept for new posts."
                )
            page = self._site.page(category, cursor, BEGINNING)
            self._take(category, page, cursor, span.high, floor)
            # A page can lead into a span read before, whose cursor then skips all of it.
            cursor = page.next if coverage.spans[0] == span else coverage.spans[0].cursor

    def _take(
        self, category: Category, page: Page, cursor: Cursor, high: float, floor: float
    ) -> None:
        """Reads what is wanted of a page, and widens the span that ends at `high` as it goes."""
        coverage = self._marks.of(category.id)
        wanted = [
            thread
            for thread in page.threads
            if thread.active_at >= floor and self._is_wanted(thread, category)
        ]
        for done in self._reader.read_listed(category, wanted):
            if not done.pinned:
                coverage.add(Span(min(done.active_at, high), high, cursor))
        end = _end_of(page)
        # What lies below the floor was passed over, so a lower floor must find this page again.
        rest = Span(floor, high, cursor) if end <= floor else Span(min(end, high), high, page.next)
        coverage.add(rest)

    def _is_wanted(self, thread: Listed, category: Category | None = None) -> bool:
        """Whether to read a thread that this category's list shows. By default, its own."""
        category_id = category.id if category else thread.category_id
        if category_id not in (thread.category_id, WHOLE_SITE.id):
            return False
        if known := self._marks.recent.get(thread.id):
            stale = category is not None and self._is_stale(category, known.read_at)
            return known.stamp != thread.stamp or stale
        coverage = self._marks.of(category_id)
        # A recent thread that is not known was moved in or restored, which does not lift it.
        is_recent = thread.active_at >= (coverage.watermark or 0) - self._window
        is_pinned_and_due = thread.pinned and category_id in self._rereading
        return is_recent or is_pinned_and_due or not coverage.covers(thread.active_at)

    def _is_rechecked(self, shown: list[Listed], lowest: float) -> bool:
        """Whether the list has been seen as far down as `recheck_threads` asks."""
        return lowest < self._recheck_from or len(shown) >= self._site.recheck_threads

    def _is_stale(self, category: Category, read_at: float) -> bool:
        # A thread read in the last half period counts, so a stopped re-read keeps its progress.
        fresh_from = self._now - self._settings.reread_hours * 3600 / 2
        return category.id in self._rereading and 0 < read_at < fresh_from

    def _missing(
        self, shown: list[Listed], lowest: float, category: Category = WHOLE_SITE
    ) -> list[str]:
        """Recent threads that a list should have shown above `lowest`: deleted, moved or hidden."""
        present = {(thread.id, thread.category_id) for thread in shown}
        return [
            thread_id
            for thread_id, known in self._marks.recent_in(category.id).items()
            if (known.stamp or self._is_stale(category, known.read_at))
            and known.active_at > lowest
            and (thread_id, known.category_id) not in present
        ]

    def _pages(self, category: Category, known_before: float) -> Iterator[tuple[Cursor, Page]]:
        cursor = None
        while True:
            page = self._site.page(category, cursor, known_before)
            yield cursor, page
            if (cursor := page.next) is None:
                return

    def _floor(self, category: Category) -> float:
        """How far back to read: `history_days`, but never so as to leave a gap."""
        days = self._settings.history_days
        lows = [span.low for span in self._marks.of(category.id).spans]
        return min([max(BEGINNING, self._now - days * DAY) if days else BEGINNING, *lows])

    def _newest(self, threads: list[Listed]) -> float:
        # A date in the future must not carry the watermark past posts still to be written.
        return min(self._now, max((thread.active_at for thread in threads), default=0))


def _end_of(page: Page) -> float:
    """The time down to which the list has been seen, after this page."""
    if page.next is None:
        return BEGINNING
    return min((t.active_at for t in page.threads if not t.pinned), default=math.inf)
