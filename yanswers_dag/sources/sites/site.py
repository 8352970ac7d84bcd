"""What the crawler needs of a site: a list of its threads by last activity, and their posts."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.thread import LeftOut, WholeThread

if TYPE_CHECKING:  # Saved files have categories too, and reading them needs no HTTP library.
    from yanswers_dag.sources.sites.http import Http

# A place in a list that only its site understands, fit for JSON. `None` is the top.
Cursor = Any
T = TypeVar("T")

# Every site numbers its threads, so a question with another id came from elsewhere.
THREAD_ID = "[1-9][0-9]{0,8}"
THREADS_TRIED_AS_PROOF = 3
QUOTA_KEPT_FOR_NEW_POSTS = 0.5


@dataclass(frozen=True)
class Category:
    id: str
    name: str
    slug: str = ""
    parent_id: str = ""
    restricted: bool = False
    # Whether the whole site's list leaves its threads out.
    muted: bool = False


WHOLE_SITE = Category("*", "the whole site")


@dataclass(frozen=True)
class Listed:
    """A thread as a list shows it. Times here are epoch seconds."""

    id: str
    category_id: str
    active_at: float
    # Changes whenever anything that the list shows of the thread does.
    stamp: str
    # Stands at the top whatever its age.
    pinned: bool = False

    @classmethod
    def of(
        cls, thread_id: int, category_id: str, active_at: float, shown: Any, pinned: bool = False
    ) -> "Listed":
        stamp = hashlib.blake2s(repr((shown,)).encode(), digest_size=5).hexdigest()
        return cls(str(thread_id), category_id, active_at, stamp, pinned)


@dataclass(frozen=True)
class Page:
    threads: list[Listed]
    next: Cursor | None


def in_groups(items: list[T], size: int) -> Iterator[list[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Site(ABC):
    """Making one sends no request."""

    # The source's name, spelt the same way however it was typed.
    source: str
    http: "Http"
    threads_per_read = 1
    default_recheck = 200
    html_bodies = True
    # Whether everything on it is restricted. Known once `categories` has been called.
    private = False
    # The share of the quota that is left, where the site tells.
    quota_left = 1.0
    # What to check if the site lists threads and does not show them.
    access_advice = "Check the key."

    def __init__(self, settings: CrawlSettings) -> None:
        self.settings = settings
        # Where a list holds whole questions: those of the last page, so `read` need not ask again.
        self._last_page: dict[str, Any] = {}

    @abstractmethod
    def categories(self) -> list[Category] | None:
        """All of them, or `None` where any tag is one and the whole site is crawled as one list."""

    @abstractmethod
    def page(self, category: Category, cursor: Cursor, known_before: float) -> Page:
        """Threads, the last active first.

        The list can shift between two pages. No thread that has been active since `known_before`
        may be skipped because of that.
        """

    @abstractmethod
    def read(self, ids: Sequence[str]) -> dict[str, WholeThread | LeftOut]:
        """These threads in full, by id, less those that the site does not show."""

    def prove_readable(self) -> None:
        """Raises unless some listed thread can be read: a key may be allowed only the lists."""
        listed = self.page(WHOLE_SITE, None, 0).threads[:THREADS_TRIED_AS_PROOF]
        self._last_page = {}  # The proof has to come from the thread's own address.
        if listed and not any(self.read([thread.id]) for thread in listed):
            raise YanswersError(
                f"{self.source} lists threads and does not let them be read. {self.access_advice}"
            )

    @abstractmethod
    def size(self, categories: list[Category]) -> tuple[int, int | None]:
        """Their questions, and answers if it tells, by the site's own count."""

    def questions_before(self, moment: float) -> int | None:
        """How many there are, on a site whose dumps a crawl can follow."""
        return None

    def minutes_between_crawls(self) -> int:
        return self.settings.every_minutes

    @property
    def has_spare_quota(self) -> bool:
        return self.quota_left >= QUOTA_KEPT_FOR_NEW_POSTS

    @property
    def recheck_threads(self) -> int:
        """Every crawl lists the latest threads again, since most changes do not lift a thread."""
        chosen = self.settings.recheck_threads
        return self.default_recheck if chosen is None else chosen
