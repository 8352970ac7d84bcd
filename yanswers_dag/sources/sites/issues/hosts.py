"""How GitHub lists issues, how Gitea and Forgejo do, and which of them an address means."""

import re
from datetime import UTC, datetime
from functools import partial
from urllib.parse import urlsplit

from pydantic import BaseModel

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import UNCATEGORISED
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.github import limits
from yanswers_dag.sources.sites.http import parse, web_address
from yanswers_dag.sources.sites.issues.models import IssueJson, UserJson
from yanswers_dag.sources.sites.issues.tracker import IssueTracker, Items, Query
from yanswers_dag.sources.sites.site import WHOLE_SITE, Category, Cursor


def open_tracker(address: str, settings: CrawlSettings) -> IssueTracker:
    """Any server but GitHub's, and the one that `github_api` names, is taken for a Gitea."""
    url = web_address(address if "://" in address else f"https://{address.strip()}")
    named = re.fullmatch(r"(\w+://.+?)/([\w.-]+/[\w.-]+?)(?:\.git)?(?:/issues)?", url, re.ASCII)
    if not named:
        raise YanswersError("Name a repository like this: issues:https://github.com/OWNER/REPO")
    server, repository = named[1].replace("//www.github.com", "//github.com"), named[2].lower()
    api = settings.github_api.rstrip("/")
    host, is_graphql = urlsplit(server).netloc, api.endswith("/graphql")
    if host != "github.com" and not (is_graphql and host == urlsplit(api).netloc):
        return Gitea(server, repository, f"{server}/api/v1", settings)
    if urlsplit(server).path:
        raise YanswersError("Give the repository's own address, which ends in OWNER/REPO.")
    rest_api = re.sub("/api$", "/api/v3", api.removesuffix("/graphql"))
    return GitHubIssues(server, repository, rest_api, settings)


class _Matches(BaseModel):
    total_count: int


class GitHubIssues(IssueTracker):
    key_variable = limits.KEY_VARIABLE

    def __init__(self, server: str, repository: str, api: str, settings: CrawlSettings) -> None:
        super().__init__(server, repository, api, settings)
        if not self.http.keyed:
            self.default_recheck = 30  # A visitor has 60 requests an hour.

    def _issues(self, query: Query, cursor: Cursor) -> tuple[list[IssueJson], Cursor | None]:
        # The next page's link holds a cursor, without which long lists are refused.
        first = query | {"per_page": 100, "sort": "updated", "direction": "desc"}
        issues, rest, _ = self._list(IssueJson, "/issues", cursor or first)
        return issues, rest

    def size(self, categories: list[Category]) -> tuple[int, None]:
        total, read = 0, partial(parse, _Matches)
        for category in categories:
            only = {WHOLE_SITE.id: "", UNCATEGORISED: " no:label"}
            words = f"repo:{self._name} is:issue" + only.get(category.id, f' label:"{category.id}"')
            query = {"q": words, "per_page": 1}
            total += self._get_from_api("/search/issues", read, query).total_count
        return total, None


class Gitea(IssueTracker):
    """Forgejo too. Issues are listed by age, but can be chosen by when they were last updated."""

    key_variable = "GITEA_TOKEN"

    def categories(self) -> None:
        super().categories()
        if self.http.keyed:  # Those who can be assigned an issue may write to the repository.
            self._staff = {str(user.id) for user in self._list(UserJson, "/assignees", {}).found}

    def _issues(self, query: Query, cursor: Cursor) -> tuple[list[IssueJson], Cursor | None]:
        """Gitea cannot sort by update, so this pages by windows of time. The cursor is a time.

        The first page before it gives the window's start, and then the whole window is read.
        """
        query = query | {"before": cursor and _iso(cursor)}
        issues, more, _ = self._page(query)
        since = min(issue.active_at for issue in issues) if more and issues else None
        if since:
            issues = self._all(query | {"since": _iso(since)})
        in_order = sorted(issues, key=lambda issue: (issue.active_at, issue.number), reverse=True)
        return in_order, since and since - 1

    def _all(self, query: Query) -> list[IssueJson]:
        first = self._page(query)
        issues, page, number = first.found, first, 1
        while page.next and page.found:
            number += 1
            page = self._page(query | {"page": number})
            if page.total < first.total:  # One has left, which pulls another over a page break.
                return self._all(query)
            issues = issues + page.found
        return issues

    def _page(self, query: Query) -> Items:
        return self._list(IssueJson, "/issues", query | {"limit": 50, "type": "issues"})

    def size(self, categories: list[Category]) -> tuple[int, None]:
        return sum(self._page(self._query_for(category)).total for category in categories), None


def _iso(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
