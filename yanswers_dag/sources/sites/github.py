"""GitHub Discussions: each one is a question, and each comment or reply an answer."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import RootModel
from requests import Response

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import Answer, Person, Question
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites import github_queries as queries
from yanswers_dag.sources.sites.errors import RequestFailed, Throttled, TryAgain
from yanswers_dag.sources.sites.github_queries import (
    Author,
    Comment,
    Connection,
    Count,
    Discussion,
    ListedDiscussion,
    Node,
    Paged,
    Reply,
    Repository,
)
from yanswers_dag.sources.sites.http import (
    Http,
    Model,
    json_of,
    key_from_environment,
    parse,
    raise_for_status,
    retry_after,
    without_keys,
)
from yanswers_dag.sources.sites.site import (
    WHOLE_SITE,
    Category,
    Cursor,
    Listed,
    Page,
    Site,
    stamp_of,
)
from yanswers_dag.sources.sites.thread import LeftOut, Thread, is_among, is_bot

KEY_VARIABLE = "GITHUB_TOKEN"
SECONDARY_LIMIT_SECONDS = 60


class _TooHeavy(RequestFailed):
    """GitHub gave up on the query, and may manage a smaller one."""


class GitHub(Site):
    threads_per_read = 20
    html_bodies = False

    def __init__(self, repository: str, settings: CrawlSettings) -> None:
        super().__init__(settings)
        path = repository.strip().lower().removeprefix("https://github.com/")
        if not (named := re.fullmatch(r"([\w.-]+)/([\w.-]+)(/discussions)?/?", path)):
            raise YanswersError("Name a GitHub repository like this: github:OWNER/REPO")
        self._repository = {"owner": named[1], "name": named[2]}
        self.source = f"github:{named[1]}/{named[2]}"
        token = key_from_environment(KEY_VARIABLE)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = Http(settings.github_api, settings, 2, headers=headers)

    def categories(self) -> list[Category]:
        if not self.http.keyed:
            raise YanswersError(f"GitHub needs a token in {KEY_VARIABLE}, even for public data.")
        repository = self._query(Repository, queries.CATEGORIES, self._repository)
        if not repository.has_discussions_enabled:
            raise YanswersError(f"{self.source} has Discussions turned off.")
        self.private = repository.is_private
        return [Category(c.id, c.name, c.slug) for c in repository.discussion_categories.items]

    def size(self, categories: list[Category]) -> tuple[int, None]:
        ids = {f"c{i}": category.id for i, category in enumerate(categories)}
        query = queries.size_query(len(ids))
        counts = self._query(RootModel[dict[str, Count]], query, self._repository | ids)
        return sum(count.total_count for count in counts.root.values()), None

    def page(self, category: Category, cursor: Cursor, known_before: float) -> Page:
        only = None if category == WHOLE_SITE else category.id
        variables = {**self._repository, "category": only, "after": cursor}
        shape = Paged[ListedDiscussion]
        try:
            found = self._query(shape, queries.LIST, {**variables, "size": 100}, lighter=True)
        except _TooHeavy:
            found = self._query(shape, queries.LIST, {**variables, "size": 10})
        threads = [
            Listed(str(d.number), d.category.id, d.updated_at.timestamp(), stamp_of(d.model_dump()))
            for d in found.page.items
        ]
        return Page(threads, found.page.next)

    def read(self, ids: Sequence[str]) -> dict[str, Thread | LeftOut]:
        return {str(d.number): self._thread(d) for d in self._discussions([int(i) for i in ids])}

    def _discussions(self, numbers: list[int]) -> list[Discussion]:
        shape, query = RootModel[dict[str, Discussion | None]], queries.threads_query(numbers)
        half = len(numbers) // 2
        try:
            found = self._query(shape, query, self._repository, lighter=half > 0)
        except _TooHeavy:
            return self._discussions(numbers[:half]) + self._discussions(numbers[half:])
        return [discussion for discussion in found.root.values() if discussion]

    def _thread(self, found: Discussion) -> Thread | LeftOut:
        if is_bot(asker := self._person(found.author)):
            return LeftOut.BOT
        question = Question(
            question_id=str(found.number),
            asked_at=found.created_at,
            tags=[label.name for label in found.labels.items] if found.labels else [],
            title=found.title,
            body=found.body_text,
            url=found.url,
            closed=found.closed or found.locked,
        )
        thread = Thread.asked_by(asker, found.category.id, question)
        for post in self._posts(found):
            if post.deleted_at or post.is_minimized:
                thread.skip(LeftOut.REMOVED)
            else:
                accepted = post.is_answer or bool(found.answer and found.answer.id == post.id)
                answer = Answer(
                    answer_id=post.id,
                    question_id=question.question_id,
                    user_id=None,
                    answered_at=post.created_at,
                    accepted=accepted,
                    accepted_at=found.answer_chosen_at if accepted else None,
                    body=post.body_text,
                )
                thread.add(self._person(post.author), answer)
        return thread

    def _posts(self, found: Discussion) -> Iterator[Reply]:
        for comment in self._rest(found.comments, Paged[Comment], queries.MORE_COMMENTS, found.id):
            yield comment
            yield from self._rest(comment.replies, Paged[Reply], queries.MORE_REPLIES, comment.id)

    def _rest(
        self, page: Connection[Node], shape: type[Paged[Node]], query: str, parent_id: str
    ) -> Iterator[Node]:
        """This page's nodes, and those of all the pages after it."""
        yield from page.items
        while page.next:
            page = self._query(shape, query, {"id": parent_id, "after": page.next}).page
            yield from page.items

    def _person(self, author: Author | None) -> Person | None:
        if not author or not (author.database_id or author.kind == "Bot"):
            return None
        is_app = author.kind == "Bot" or is_among(author.login, self.settings.bots)
        user_id = str(author.database_id or author.login)
        return Person(user_id=user_id, name=author.login, status="bot" if is_app else "active")

    def _query(
        self, shape: type[Model], query: str, variables: dict[str, Any], lighter: bool = False
    ) -> Model:
        """With `lighter`, the caller has a smaller query to try, so a heavy one is not repeated."""
        read = partial(self._read, shape, lighter)
        return self.http.fetch("POST", "", read, json={"query": query, "variables": variables})

    def _read(self, shape: type[Model], lighter: bool, response: Response) -> Model:
        # Most errors come as HTTP 200, so the body decides.
        body = json_of(response)
        errors = body.get("errors") or []
        said = "; ".join(str(e["message"]) for e in [body, *errors] if "message" in e)
        message = without_keys(f"GitHub refused a request for {self.source} ({said[:300]}).")
        kinds = {error.get("type") for error in errors}
        until_reset = self._note_quota(response)

        if "secondary rate" in said.lower():
            raise Throttled(message, retry_after(response) or SECONDARY_LIMIT_SECONDS)
        if kinds & {"RATE_LIMIT", "RATE_LIMITED"} or (self.quota_left <= 0 and not response.ok):
            raise Throttled(message, until_reset)
        if response.status_code == 401 or kinds & {"FORBIDDEN", "INSUFFICIENT_SCOPES"}:
            raise YanswersError(f"{message} Check {KEY_VARIABLE}.")
        if lighter and (response.status_code in (502, 504) or kinds - {"NOT_FOUND"}):
            raise _TooHeavy(message)
        raise_for_status(response)
        if kinds - {"NOT_FOUND"}:  # Partial data would pass for deletions.
            raise TryAgain(message)
        data = body.get("data") or {}
        if kinds and "node" not in data and not data.get("repository"):
            raise YanswersError(f"{message} Check the name, and that {KEY_VARIABLE} may read it.")
        return parse(shape, response, data.get("repository") or data.get("node") or [])

    def _note_quota(self, response: Response) -> float | None:
        """Gives the seconds until the quota is renewed, and waits for that if it is spent."""
        try:
            limit, remaining, reset = (
                float(response.headers[f"x-ratelimit-{name}"])
                for name in ("limit", "remaining", "reset")
            )
        except KeyError:  # GitHub Enterprise Server can have no quota.
            return None
        self.quota_left = remaining / limit
        until_reset = max(1, reset - time.time())
        if remaining == 0:
            self.http.pause(until_reset)
        return until_reset
