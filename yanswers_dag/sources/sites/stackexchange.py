"""A Stack Exchange site. Ids and categories are those of its dump, so one can follow the other."""

import html
import math
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel
from requests import Response

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import UNCATEGORISED, Person, Question
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.errors import CrawlStopped, Throttled, TryAgain
from yanswers_dag.sources.sites.http import (
    Http,
    Model,
    json_of,
    key_from_environment,
    parse,
    without_keys,
)
from yanswers_dag.sources.sites.site import WHOLE_SITE, Category, Cursor, Listed, Page, Site
from yanswers_dag.sources.thread import LeftOut, WholeThread, is_among, is_bot

KEY_VARIABLE = "STACKEXCHANGE_KEY"
REQUESTS_A_DAY = {False: 300, True: 10_000}  # Without and with a key.
THROTTLE_VIOLATION = 502


class _Owner(BaseModel):
    user_id: int | None = None
    display_name: str = ""
    user_type: str = ""
    link: str | None = None

    def person(self, bots: Sequence[str]) -> Person | None:
        if self.user_id is None:
            return None
        name = html.unescape(self.display_name)
        return Person(
            user_id=str(self.user_id),
            name=name,
            status="bot" if self.user_id <= 0 or is_among(name, bots) else "active",
            staff=self.user_type in ("moderator", "team_admin"),
            url=self.link,
        )


class _Post(BaseModel):
    question_id: int
    creation_date: int
    owner: _Owner = _Owner()
    body: str = ""

    @property
    def created_at(self) -> datetime:
        return datetime.fromtimestamp(self.creation_date, UTC)


class _Question(_Post):
    last_activity_date: int
    title: str
    tags: list[str]
    answer_count: int
    link: str | None = None
    accepted_answer_id: int | None = None
    closed_date: int | None = None

    @property
    def category(self) -> str:
        return self.tags[0] if self.tags else UNCATEGORISED


class _Answer(_Post):
    answer_id: int
    is_accepted: bool = False


Post = TypeVar("Post", bound=_Post)


class _Items(BaseModel, Generic[Post]):
    items: list[Post]
    has_more: bool = False


class _Total(BaseModel):
    total: int


class StackExchange(Site):
    threads_per_read = 100

    def __init__(self, site: str, settings: CrawlSettings) -> None:
        super().__init__(settings)
        domain = re.sub(r"^https?://|/+$", "", site.strip().lower())
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", domain):
            raise YanswersError("Name a Stack Exchange site like this: stackexchange:physics")
        self._site = re.sub(r"(\.stackexchange)?\.com$", "", domain)
        self.source = f"stackexchange:{self._site}"
        key = key_from_environment(KEY_VARIABLE)
        self.http = Http(
            settings.stackexchange_api, settings, 3, params={"key": key} if key else {}
        )
        if not key:
            self.default_recheck = 50  # These and what is new mostly fit in one page.

    def minutes_between_crawls(self) -> int:
        """Crawls may use half the daily quota, at about three requests for each list."""
        requests = 3 * max(1, len(self.settings.categories))
        minutes = 24 * 60 * requests / (REQUESTS_A_DAY[self.http.keyed] / 2)
        if minutes <= self.settings.every_minutes:
            return self.settings.every_minutes
        return min(24 * 60, 15 * math.ceil(minutes / 15))

    def categories(self) -> None:
        self._last_page = {}  # Each crawl and confirmation starts here, and wants fresh questions.

    def page(self, category: Category, cursor: Cursor, known_before: float) -> Page:
        newest, number = cursor or (None, 1)
        found = self._get(
            _Items[_Question],
            "/questions",
            tagged=None if category == WHOLE_SITE else category.id,
            sort="activity",
            order="desc",
            max=newest,
            page=number,
        )
        self._last_page = {str(question.question_id): question for question in found.items}
        threads = [
            Listed.of(q.question_id, q.category, q.last_activity_date, q.model_dump())
            for q in self._last_page.values()
        ]
        if not (found.has_more and threads):
            return Page(threads, None)
        return Page(threads, _after(newest, number, found.items[-1].last_activity_date))

    def read(self, ids: Sequence[str]) -> dict[str, WholeThread | LeftOut]:
        questions = [self._last_page[i] for i in ids if i in self._last_page]
        if unlisted := [i for i in ids if i not in self._last_page]:
            questions += self._get(_Items[_Question], f"/questions/{';'.join(unlisted)}").items
        threads = {question.question_id: self._thread(question) for question in questions}
        answers = self._answers([q.question_id for q in questions if q.answer_count])
        for post in {answer.answer_id: answer for answer in answers}.values():
            if thread := threads.get(post.question_id):
                author = post.owner.person(self.settings.bots)
                thread.add(author, post.answer_id, post.created_at, post.body, post.is_accepted)
        return {str(question_id): thread for question_id, thread in threads.items()}

    def prove_readable(self) -> None:
        """The API has no hidden threads, and any refusal is an error."""

    def _thread(self, found: _Question) -> WholeThread:
        question = Question(
            question_id=str(found.question_id),
            asked_at=found.created_at,
            tags=found.tags,
            title=html.unescape(found.title),
            body=found.body,
            url=found.link,
            closed=found.closed_date is not None,
            pinned=False,
        )
        asker = found.owner.person(self.settings.bots)
        asker = None if is_bot(asker) else asker
        host = re.escape(urlsplit(found.link or "").netloc)
        link = rf'href="(?:(?:https?:)?//{host})?/q(?:uestions)?/(\d+)'
        return WholeThread.asked_by(asker, found.category, question, link)

    def _answers(self, question_ids: list[int]) -> Iterator[_Answer]:
        path = f"/questions/{';'.join(map(str, question_ids))}/answers"
        oldest, number, more = None, 1, bool(question_ids)
        while more:
            found = self._get(
                _Items[_Answer], path, sort="creation", order="asc", min=oldest, page=number
            )
            yield from found.items
            if more := found.has_more and bool(found.items):
                oldest, number = _after(oldest, number, found.items[-1].creation_date)

    def size(self, categories: list[Category]) -> tuple[int, int | None]:
        if categories == [WHOLE_SITE]:
            return self._total("/questions"), self._total("/answers")
        return sum(self._total("/questions", tagged=tag.id) for tag in categories), None

    def questions_before(self, moment: float) -> int:
        return self._total("/questions", todate=int(moment))

    def _total(self, path: str, **params: Any) -> int:
        return self._get(_Total, path, filter="total", **params).total

    def _get(self, model: type[Model], path: str, **params: Any) -> Model:
        if self.quota_left <= 0:
            more = "" if self.http.keyed else f" A key in {KEY_VARIABLE} raises it to 10,000."
            raise CrawlStopped(f"Today's quota of Stack Exchange requests is spent.{more}")
        query = {"site": self._site, "filter": "withbody", "pagesize": 100, **params}
        return self.http.fetch("GET", path, partial(self._read, model), params=query)

    def _read(self, model: type[Model], response: Response) -> Model:
        # Every error comes as HTTP 400, so the body decides.
        body = json_of(response)
        self.http.pause(body.get("backoff", 0))
        if "quota_remaining" in body and body.get("quota_max"):
            self.quota_left = body["quota_remaining"] / body["quota_max"]
        if "error_id" not in body:
            return parse(model, response)
        said = html.unescape(f"{body.get('error_name')}: {body.get('error_message')}")
        message = without_keys(f"Stack Exchange refused a request for {self._site} ({said}).")
        if body["error_id"] == THROTTLE_VIOLATION:
            wait = re.search(r"available in (\d+) second", said)
            raise Throttled(message, int(wait[1]) if wait else None)
        raise TryAgain(message) if body["error_id"] >= 500 else YanswersError(message)


def _after(bound: int | None, number: int, last_time: int) -> tuple[int, int]:
    """The next page's time bound and number.

    Numbered pages shift as the site changes, and end at 25 without a key. So the bound moves
    instead, unless a whole page shares one second.
    """
    return last_time, number + 1 if last_time == bound else 1
