"""One home's answers to a lead's questions, for the commands, the endpoints and the pages."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf, nextafter
from pathlib import Path
from threading import Lock
from time import time
from typing import Any, TypeVar

import polars as pl

from yanswers_dag.community.barred import barred_ids
from yanswers_dag.community.roster import read_roster
from yanswers_dag.community.wishes import Wishes, WishStore, strictest
from yanswers_dag.desk.load import Load, Period, load_at, periods_until
from yanswers_dag.desk.person import Profile, find_person, profile_of
from yanswers_dag.desk.topics import Topic, read_subjects, read_topics
from yanswers_dag.home import Home
from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import DAY, HOUR
from yanswers_dag.invitations.outcomes import Outcomes, outcomes
from yanswers_dag.invitations.record import Record, record_fingerprint
from yanswers_dag.invitations.waiting import WaitingList, WaitingThread, waiting_list, with_record
from yanswers_dag.retrieval.threads import Thread
from yanswers_dag.router import HomeLike, Router, Suggestion
from yanswers_dag.store import builds
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.stamps import stamp_of

T = TypeVar("T")
PEOPLE_SHOWN, PEOPLE_CONSIDERED, THREADS_SHOWN = 3, 15, 3
LARGE = 250_000  # Posts.


@dataclass(frozen=True)
class Help:
    """What could get a waiting question its answer."""

    people: list[Suggestion]
    core: set[str]  # Those of them who are in the core.
    threads: list[Thread]


class Desk:
    """What is slow to work out is kept until the files or posts behind it change.

    The methods that take no router read only files, and may be called from any thread.
    """

    def __init__(self, home: HomeLike = None) -> None:
        self.home = Home.find(home)
        self._kept: dict[str, tuple[Any, Any]] = {}
        self._locks: dict[str, Lock] = {}

    @property
    def is_used(self) -> bool:
        return bool(self._kept)

    def waiting(self, *, quick: bool = False) -> WaitingList:
        """The public threads that are waiting or have stalled, the longest wait first.

        In a large community that takes seconds, so a `quick` list may lack the latest posted posts.
        """
        merged = self._version(), time() // DAY
        version, found = self._kept.get("waiting", (None, None))
        posts = sum(c.questions + c.answers for c in RawCrawl(self.home).categories.values())
        if not (quick and posts > LARGE and version and version[0] == merged):
            version = merged, self._version(self.home.journal)
            found = self._keep("waiting", version, lambda: waiting_list(self.home))
        # The record changes with each click, and is quick to read again.
        public = [each for each in found.threads if not each.question.restricted]
        return replace(found, threads=with_record(self.home, public))

    def help_for(self, router: Router, thread: WaitingThread) -> Help:
        """People outside the core come first, as in the invitations. One of the core follows."""
        now, asked = router.present(), {each.user_id for each in thread.invited}
        people = router.route(thread.question, PEOPLE_CONSIDERED, at=now)
        people = [each for each in people if each.user_id not in asked]
        core = self.core_among(router, [each.user_id for each in people])
        others = [each for each in people if each.user_id not in core]
        busy = [each for each in people if each.user_id in core]
        chosen = others[: PEOPLE_SHOWN - bool(busy)] + busy
        threads = router.similar(thread.question, THREADS_SHOWN, answered=True, at=now)
        return Help(chosen[:PEOPLE_SHOWN], core, threads)

    def person(self, id_or_name: str, router: Router | None = None) -> Profile:
        router = router or Router.load(self.home)
        account = self.find(id_or_name, router)
        user_id, topics = account["user_id"], builds.current(self.home, "topics")
        wishes = strictest([*self.listed().items(), *WishStore(self.home).wishes().items()])
        return profile_of(
            account,
            router.past.index,
            self.load(router),
            read_subjects(topics.path, user_id) if topics else {},
            wishes.get(user_id, Wishes()),
            [each for each in Record(self.home).arrived() if each.user_id == user_id],
        )

    def find(self, id_or_name: str, router: Router) -> dict:
        return find_person(self.people(), router.observed.posts, id_or_name)

    def topics(self) -> list[Topic]:
        """The largest first."""
        if not (build := builds.current(self.home, "topics")):
            return []
        barred = barred_ids(self.home)
        return self._keep("topics", (build.path, barred), lambda: read_topics(build.path, barred))

    def load(self, router: Router) -> Load:
        index, now = router.past.index, _just_after(router)
        version = router.build_id, index.answers.size, now // HOUR
        return self._keep("load", version, lambda: load_at(index, now))

    def periods(self, router: Router) -> list[Period]:
        index, now = router.past.index, _just_after(router)
        return self._keep(
            "periods", (router.build_id, now // DAY), lambda: periods_until(index, now)
        )

    def core_among(self, router: Router, user_ids: list[str]) -> set[str]:
        rows, core = router.past.index.person_rows.find(keys_of(user_ids)), self.load(router).core
        return {user_id for user_id, row in zip(user_ids, rows, strict=True) if row in core}

    def outcomes(self) -> Outcomes | None:
        version = self._version(), record_fingerprint(self.home)
        return self._keep("outcomes", version, lambda: outcomes(self.home))

    def people(self) -> pl.DataFrame:
        return self._keep("people", self._version(), lambda: RawCrawl(self.home).people().collect())

    def profile_urls(self) -> dict[str, str]:
        def urls() -> dict[str, str]:
            return dict(self.people().select("user_id", "url").drop_nulls().rows())

        return self._keep("profile_urls", self._version(), urls)

    def listed(self) -> dict[str, Wishes]:
        """What people.csv says."""
        version = self._version(self.home.people_file)
        return self._keep("listed", version, lambda: read_roster(self.home).listed)

    def community(self) -> str:
        """Its name: the site's address, or else what it was read from."""

        def name() -> str:
            raw = RawCrawl(self.home)
            if raw.made_up:
                return "Home brewers"
            if raw.sources:
                return re.sub(r"^(\w+:)+(//)?([^/]*@)?", "", raw.sources[0]).strip("/")
            urls = raw.questions().select("url").drop_nulls().head(1).collect()["url"]
            host = re.match(r"https?://([\w.-]+)", urls[0]) if len(urls) else None
            return host[1] if host else Path(next(iter(raw.files_read), self.home.path)).name

        return self._keep("community", self._version(), name)

    def _version(self, *files: Path) -> object:
        return RawCrawl(self.home).fingerprint, *map(stamp_of, [self.home.settings_file, *files])

    def _keep(self, name: str, version: object, make: Callable[[], T]) -> T:
        with self._locks.setdefault(name, Lock()):
            if name not in self._kept or self._kept[name][0] != version:
                self._kept[name] = version, make()
            return self._kept[name][1]


def _just_after(router: Router) -> float:
    """So that the last post of an archive counts."""
    return nextafter(router.present().timestamp(), inf)
