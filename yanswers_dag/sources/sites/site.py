"""What the crawler needs of a site: a list of its threads by last activity, and their posts."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from yanswers_dag.posts import Answer, Question
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.http import Http

# A place in a list that only its site understands, fit for JSON. `None` is the top.
Cursor = Any

BY_BOT = "written by a bot or the system"
REMOVED = "hidden or deleted"


@dataclass(frozen=True)
class Category:
    id: str
    name: str
    slug: str = ""
    restricted: bool = False
    # Left out of the whole site's list.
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


@dataclass(frozen=True)
class Page:
    threads: list[Listed]
    next: Cursor | None


@dataclass
class Thread:
    """The crawler names the question's category, since it knows which ones to leave out."""

    category_id: str
    question: Question
    answers: list[Answer] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


def stamp_of(*fields: object) -> str:
    return hashlib.blake2s(repr(fields).encode(), digest_size=5).hexdigest()


class Site(ABC):
    """Making one sends no request."""

    # The source's name, spelt the same way however it was typed.
    source: str
    http: Http
    threads_per_read = 1
    default_recheck = 200
    html_bodies = True
    # Whether everything on it is restricted. Known once `categories` has been called.
    private = False
    # The share of the quota that is left, where the site tells.
    quota_left = 1.0

    def __init__(self, settings: CrawlSettings) -> None:
        self.settings = settings
        self._bots = {name.casefold() for name in settings.bots}

    @abstractmethod
    def categories(self) -> list[Category] | None:
        """All of them, or `None` where any tag is one and the whole site is crawled as one list."""

    @abstractmethod
    def page(self, category: Category, cursor: Cursor, known_before: float) -> Page:
        """Threads, the last active first.

        None that is active since `known_before` may fall between this page and the last.
        """

    @abstractmethod
    def read(self, categories_by_thread: dict[str, str]) -> Sequence[Thread]:
        """These threads in full, less any that is gone or is not a question."""

    @abstractmethod
    def size(self, categories: list[Category]) -> tuple[int, int | None]:
        """Their questions, and answers if it tells, by the site's own count."""

    def questions_before(self, moment: float) -> int | None:
        """How many there are, on a site whose dumps a crawl can follow."""
        return None

    def minutes_between_crawls(self) -> int:
        return self.settings.every_minutes

    @property
    def recheck_threads(self) -> int:
        """Every crawl lists the latest threads again, since most changes do not lift a thread."""
        chosen = self.settings.recheck_threads
        return self.default_recheck if chosen is None else chosen

    def is_named_bot(self, name: str | None) -> bool:
        return name is not None and name.casefold() in self._bots
