"""A repository's issue tracker: each issue is a question, and each comment an answer.

GitHub, Gitea and Forgejo have nearly the same API, and differ mainly in how they list issues.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, RootModel
from requests import Response

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import UNCATEGORISED
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.errors import RequestFailed
from yanswers_dag.sources.sites.github.limits import obey_limits, token_session
from yanswers_dag.sources.sites.http import Model, describe, json_of, parse, retry_after
from yanswers_dag.sources.sites.issues.models import CommentJson, IssueJson, thread_of_issue
from yanswers_dag.sources.sites.site import WHOLE_SITE, Category, Cursor, Listed, Page, Site
from yanswers_dag.sources.thread import LeftOut, WholeThread

T = TypeVar("T")
Query = dict[str, Any]


class _Owner(BaseModel):
    # On Gitea, an owner who is not public hides even a public repository.
    visibility: str = "public"


class _Repository(BaseModel):
    html_url: str
    private: bool
    owner: _Owner = _Owner()
    has_issues: bool = True
    archived: bool = False


class Items(NamedTuple):
    """One page of a list."""

    found: list[Any]
    # The query of the next page.
    next: Query | None
    total: int


class IssueTracker(Site):
    """A label is a category here, as a tag is on Stack Exchange."""

    html_bodies = False
    key_variable: str

    def __init__(self, server: str, repository: str, api: str, settings: CrawlSettings) -> None:
        super().__init__(settings)
        self.source = f"issues:{server}/{repository}"
        self.access_advice = f"Check that {self.key_variable} may read its issues."
        self.http = token_session(api, settings, self.key_variable)
        self._name = repository
        self._repository = _Repository(html_url=f"{server}/{repository}", private=False)
        # Their ids, where posts do not tell who is staff.
        self._staff: set[str] | None = None

    @abstractmethod
    def _issues(self, query: Query, cursor: Cursor) -> tuple[list[IssueJson], Cursor | None]:
        """The next issues that match, the last updated first, and where the list goes on."""

    def categories(self) -> None:
        self._last_page = {}  # Each crawl and confirmation starts here, and wants fresh issues.
        self._repository = found = self._get("", self._parse_repository)
        if not found.has_issues:
            raise YanswersError(f"{self.source} has its issues turned off.")
        self.private = found.private or found.owner.visibility != "public"

    def _parse_repository(self, response: Response) -> _Repository:
        if response.status_code == 404 or (response.ok and not json_of(response)):
            raise YanswersError(
                f"{self.source} is not a repository that can be read. Check the address. If it is "
                f"private, set {self.key_variable} to a token that may read it and its issues."
            )
        return parse(_Repository, response)

    def page(self, category: Category, cursor: Cursor, known_before: float) -> Page:
        issues, rest = self._issues(self._query_for(category), cursor)
        self._last_page = {str(i.number): i for i in issues if i.pull_request is None}
        threads = [
            Listed.of(issue.number, self._category_of(issue), issue.active_at, issue.model_dump())
            for issue in self._last_page.values()
        ]
        return Page(threads, rest)

    def _query_for(self, category: Category) -> Query:
        is_label = category.id not in (WHOLE_SITE.id, UNCATEGORISED)
        return {"state": "all", "labels": category.id if is_label else None}

    def _category_of(self, issue: IssueJson) -> str:
        return issue.category(self.settings.categories)

    def read(self, ids: Sequence[str]) -> dict[str, WholeThread | LeftOut]:
        issues = {i: self._last_page.get(i) or self._get(f"/issues/{i}", self._issue) for i in ids}
        return {i: self._thread(issue) for i, issue in issues.items() if issue}

    def _issue(self, response: Response) -> IssueJson | None:
        if response.status_code in (404, 410):
            return None
        issue = parse(IssueJson, response)
        # An issue that was transferred redirects to its new repository.
        here = f"{self._repository.html_url}/".lower()
        is_ours = not response.history or (issue.html_url or "").lower().startswith(here)
        return issue if is_ours else None

    def _thread(self, issue: IssueJson) -> WholeThread | LeftOut:
        comments: list[CommentJson] = []
        has_comments = issue.comments and issue.pull_request is None
        query: Query | None = {"per_page": 100} if has_comments else None
        while query:
            found, query, _ = self._list(CommentJson, f"/issues/{issue.number}/comments", query)
            comments += found
        thread = thread_of_issue(issue, comments, self.settings.bots)
        if isinstance(thread, WholeThread):
            thread.category_id = self._category_of(issue)
            if (staff := self._staff) is not None:
                thread.people = {i: replace(p, staff=i in staff) for i, p in thread.people.items()}
            if self._repository.archived:  # Nobody can answer there.
                thread.question = replace(thread.question, closed=True)
        return thread

    def _list(self, model: type[Model], path: str, query: Query) -> Items:
        def read(response: Response) -> Items:
            found = parse(RootModel[list[model]], response).root  # type: ignore[valid-type]
            # Only its query is used: behind a proxy, the link may name another host.
            link = response.links.get("next", {}).get("url")
            rest = dict(parse_qsl(urlsplit(link).query)) if link else None
            return Items(found, rest, int(response.headers.get("X-Total-Count", len(found))))

        return self._get(path, read, query)

    def _get(self, path: str, read: Callable[[Response], T], query: Query | None = None) -> T:
        return self._get_from_api(f"/repos/{self._name}{path}", read, query)

    def _get_from_api(self, path: str, read: Callable[[Response], T], query: Query | None) -> T:
        def checked(response: Response) -> T:
            said = "" if response.ok else str(json_of(response).get("message", ""))[:300]
            message = describe(response, f"refused the request ({said}).")
            obey_limits(self, response, message)
            if response.status_code == 401:
                raise YanswersError(f"{message} Check {self.key_variable}.")
            if response.status_code == 403 and said and retry_after(response) is None:
                raise RequestFailed(f"{message} {self.access_advice}")
            return read(response)

        return self.http.fetch("GET", path, checked, params=query)
