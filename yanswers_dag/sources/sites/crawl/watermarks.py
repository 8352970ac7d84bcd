"""What a home remembers of its crawls. It is stored with the posts, so never runs ahead of them."""

import math
from typing import NamedTuple

from pydantic import BaseModel, Field

from yanswers_dag.sources.sites.site import WHOLE_SITE, Cursor

BEGINNING = -1.0
DAY = 86_400


class Span(NamedTuple):
    """Every thread last active between these times, the ends aside, has been read."""

    low: float
    high: float
    # Where the list goes on below `low`.
    cursor: Cursor = None


class Coverage(BaseModel):
    """How much of one category has been read."""

    # Newest first. A crawl that is stopped leaves a gap below its span, for the next one to fill.
    spans: list[Span] = Field(default_factory=list)
    # When the top of its list was last read. Zero means that something new is waiting there.
    listed_at: float = 0
    reread_at: float = 0

    @property
    def watermark(self) -> float | None:
        return self.spans[0].high if self.spans else None

    def covers(self, moment: float) -> bool:
        return any(span.low < moment < span.high for span in self.spans)

    def add(self, new: Span) -> None:
        joined: list[Span] = []
        for span in sorted([new, *self.spans], key=lambda span: (-span.high, span.low)):
            above = joined[-1] if joined else None
            if not above or (span.high <= above.low and span.low < above.low):
                joined.append(span)
            elif span.low < above.low or (span.low == above.low and span is new):
                joined[-1] = span._replace(high=above.high)
        self.spans = joined


class Recent(NamedTuple):
    """A recently active thread, as it was last listed."""

    category_id: str
    active_at: float
    # Empty once the thread has dropped out of its list.
    stamp: str
    # Zero means that it has to be read again.
    read_at: float
    failures: int = 0


class Label(NamedTuple):
    """The `category` and `restricted` columns of a category's stored questions."""

    name: str
    restricted: bool


class Watermarks(BaseModel):
    categories: dict[str, Coverage] = Field(default_factory=dict)
    labels: dict[str, Label] = Field(default_factory=dict)
    recent: dict[str, Recent] = Field(default_factory=dict)
    # The latest activity that the whole site's list showed when it was last looked over.
    surveyed_to: float = 0
    # Every stored thread whose turn in the sweep came before this time has been read again.
    swept_to: float = 0
    # Stored questions that the site no longer shows, and that are not yet deleted.
    vanished: set[str] = Field(default_factory=set)

    def of(self, category_id: str) -> Coverage:
        return self.categories.setdefault(category_id, Coverage())

    def recent_in(self, category_id: str) -> dict[str, Recent]:
        return {
            thread_id: thread
            for thread_id, thread in self.recent.items()
            if category_id in (thread.category_id, WHOLE_SITE.id)
        }

    def note_missing(self, thread_id: str) -> None:
        self.recent[thread_id] = self.recent[thread_id]._replace(stamp="", read_at=0)

    def start_of_latest(self, threads: int) -> float:
        """When the oldest of so many latest threads was active."""
        times = sorted((thread.active_at for thread in self.recent.values()), reverse=True)
        return min(times[:threads], default=math.inf)

    def forget_old_threads(self, days: float, threads: int) -> None:
        """Keeps the latest `threads`, each category's last `days`, and what is still to be read."""
        latest_from = self.start_of_latest(threads)
        marks = {name: coverage.watermark or 0 for name, coverage in self.categories.items()}
        site_mark = marks.get(WHOLE_SITE.id, 0)
        self.recent = {
            thread_id: thread
            for thread_id, thread in self.recent.items()
            if not thread.read_at
            or thread.active_at >= latest_from
            or thread.active_at >= max(marks.get(thread.category_id, 0), site_mark) - days * DAY
        }
