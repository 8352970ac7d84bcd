"""GitHub Discussions: each one is a question, and each comment or reply an answer."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import RootModel
from requests import Response

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import Person, Question
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.errors import RequestFailed, TryAgain
from yanswers_dag.sources.sites.github import queries
from yanswers_dag.sources.sites.github.limits import KEY_VARIABLE, obey_limits, token_session
from yanswers_dag.sources.sites.github.queries import (
    Comment,
    Connection,
    Count,
    Discussion,
    ListedDiscussion,
    Node,
    OwnedRepository,
    Paged,
    Post,
    Reply,
    Repository,
)
from yanswers_dag.sources.sites.http import Model, json_of, parse, raise_for_status, without_keys
from yanswers_dag.sources.sites.issues.models import UserJson, link_to_sibling
from yanswers_dag.sources.sites.site import WHOLE_SITE, Category, Cursor, Listed, Page, Site
from yanswers_dag.sources.thread import LeftOut, WholeThread, is_bot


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
        self._name_repository(named[1], named[2])
        self._pinned: set[int] = set()
        self.http = token_session(settings.github_api, settings, KEY_VARIABLE)

    def _name_repository(self, owner: str, name: str) -> None:
        self._repository = {"owner": owner, "name": name}
        self.source = f"github:{owner}/{name}"

    def categories(self) -> list[Category]:
        if not self.http.keyed:
            raise YanswersError(f"GitHub needs a token in {KEY_VARIABLE}, even for public data.")
        if self._repository["owner"] == "orgs":
            self._find_repository_of(self._repository["name"])
        repository = self._query(Repository, queries.CATEGORIES, self._repository)
        if not repository.has_discussions_enabled:
            raise YanswersError(f"{self.source} has Discussions turned off.")
        self.private = repository.is_private
        self._pinned = {pin.number for pin in repository.pinned_discussions.items}
        return [Category(c.id, c.name, c.slug) for c in repository.discussion_categories.items]

    def _find_repository_of(self, organisation: str) -> None:
        """From here on the source is that repository, so a home has to look for it only once."""
        shape, variables = Paged[OwnedRepository], {"owner": organisation}
        first = self._query(shape, queries.REPOSITORIES, variables).page
        for found in self._rest(first, shape, queries.REPOSITORIES, **variables):
            if any(f"/orgs/{organisation}/" in d.url.lower() for d in found.discussions.items):
                return self._name_repository(organisation, found.name.lower())
        raise YanswersError(
            f"{organisation} shows no Discussions of its own. "
            f"Name the repository that holds them: github:{organisation}/REPO"
        )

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
            Listed.of(d.number, d.category.id, d.updated_at.timestamp(), d.model_dump())
            for d in found.page.items
        ]
        return Page(threads, found.page.next)

    def read(self, ids: Sequence[str]) -> dict[str, WholeThread | LeftOut]:
        return {str(d.number): self._thread(d) for d in self._discussions([int(i) for i in ids])}

    def _discussions(self, numbers: list[int]) -> list[Discussion]:
        shape, query = RootModel[dict[str, Discussion | None]], queries.threads_query(numbers)
        half = len(numbers) // 2
        try:
            found = self._query(shape, query, self._repository, lighter=half > 0)
        except _TooHeavy:
            return self._discussions(numbers[:half]) + self._discussions(numbers[half:])
        return [discussion for discussion in found.root.values() if discussion]

    def _thread(self, found: Discussion) -> WholeThread | LeftOut:
        if is_bot(asker := self._person(found)):
            return LeftOut.BOT
        question = Question(
            question_id=str(found.number),
            asked_at=found.created_at,
            tags=[label.name for label in found.labels.items] if found.labels else [],
            title=found.title,
            body=found.body_text,
            url=found.url,
            closed=found.closed or found.locked,
            pinned=found.number in self._pinned,
        )
        link = link_to_sibling(found.url)
        thread = WholeThread.asked_by(asker, found.category.id, question, link)
        for post in self._posts(found):
            if post.deleted_at or post.is_minimized:
                thread.skip(LeftOut.REMOVED)
            else:
                thread.add(
                    self._person(post),
                    post.id,
                    post.created_at,
                    post.body_text,
                    accepted=post.is_answer or bool(found.answer and found.answer.id == post.id),
                    accepted_at=found.answer_chosen_at,
                    markup=post.body,
                )
        return thread

    def _posts(self, found: Discussion) -> Iterator[Reply]:
        shape = Paged[Comment]
        for comment in self._rest(found.comments, shape, queries.MORE_COMMENTS, id=found.id):
            yield comment
            yield from self._rest(
                comment.replies, Paged[Reply], queries.MORE_REPLIES, id=comment.id
            )

    def _rest(
        self, page: Connection[Node], shape: type[Paged[Node]], query: str, **parent: str
    ) -> Iterator[Node]:
        """This page's nodes, and those of all the pages after it."""
        yield from page.items
        while page.next:
            page = self._query(shape, query, {**parent, "after": page.next}).page
            yield from page.items

    def _person(self, post: Post) -> Person | None:
        if not (author := post.author) or not author.database_id:
            return None
        user = UserJson(
            id=author.database_id, login=author.login, type=author.kind, html_url=author.url
        )
        return user.person(post.author_association, self.settings.bots)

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
        obey_limits(self, response, message, bool(kinds & {"RATE_LIMIT", "RATE_LIMITED"}))
        if response.status_code == 401 or kinds & {"FORBIDDEN", "INSUFFICIENT_SCOPES"}:
            raise YanswersError(f"{message} Check {KEY_VARIABLE}.")
        if lighter and (response.status_code in (502, 504) or kinds - {"NOT_FOUND"}):
            raise _TooHeavy(message)
        raise_for_status(response)
        if kinds - {"NOT_FOUND"}:  # Partial data would pass for deletions.
            raise TryAgain(message)
        data = body.get("data") or {}
        found = data.get("repository") or data.get("organization") or data.get("node")
        if kinds and "node" not in data and not found:
            raise YanswersError(f"{message} Check the name, and that {KEY_VARIABLE} may read it.")
        return parse(shape, response, found or [])
