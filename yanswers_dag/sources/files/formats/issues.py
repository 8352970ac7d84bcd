"""Saved issues: from the REST API of GitHub or Gitea, from `gh`, and from backup tools."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_snake

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.formats.saved_threads import (
    NOT_SAVED,
    Fields,
    read_saved_threads,
    replies_of,
)
from yanswers_dag.sources.files.parsers.json_records import validated
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.sites.issues.models import CommentJson, IssueJson, thread_of_issue
from yanswers_dag.sources.thread import LeftOut, WholeThread
from yanswers_dag.tables import Batch

_NUMBER = re.compile(r"/([^/]+/[^/]+)/(issues|pulls?)/(\d{1,9})\b")
# `gh` does not say which commenters are bots.
_GH_BOTS = ("github-actions", "dependabot")


class _Copy(BaseModel):
    number: int
    # None for a comment that was saved on its own.
    issue: IssueJson | None
    comments: list[CommentJson]


def is_issue_or_comment(record: Fields) -> bool:
    item = next(_items(record), {})
    is_issue = {"number", "title"} <= item.keys() and bool({"user", "author"} & item.keys())
    is_dated = bool({"created_at", "createdAt"} & item.keys())
    return is_dated and (is_issue or {"issue_url", "body", "user"} <= item.keys())


def read_issues(files: Sequence[InputFile], bots: Sequence[str]) -> Iterator[Batch]:
    copies_in, thread_of = partial(_copies_in, set()), partial(_thread, bots)
    lacks = frozenset({"restricted", "pinned", "accepted"})
    return read_saved_threads(files, _Copy, copies_in, thread_of, html=False, lacks=lacks)


def _items(record: Fields) -> Iterator[Fields]:
    """A search lists issues under `items`, and one backup tool puts each beside its `events`."""
    if isinstance(record.get("items"), list):
        yield from _objects(record["items"])
    elif "number" not in record and isinstance(record.get("pull"), dict):
        yield record["pull"] | {"pull_request": True}
    elif "events" in record and isinstance(record.get("issue"), dict):
        yield record["issue"] | {"events": record["events"]}
    else:
        yield record


def _objects(value: Any) -> list[Fields]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _copies_in(
    repositories: set[str], record: Fields, file: InputFile, line: int
) -> Iterator[tuple[int, _Copy]]:
    for item in map(_as_in_rest, _items(record)):
        address = _NUMBER.search(str(item.get("html_url") or item.get("issue_url")))
        repositories.update([address[1].lower()] if address else [])
        if len(repositories) > 1:
            both = " and ".join(sorted(repositories))
            raise YanswersError(
                f"{file.name}, line {line}: the issues are of {both}, whose numbers clash. Give "
                "each repository a home of its own."
            )
        if "number" not in item and address:
            number, issue, saved = int(address[3]), None, [item]
        else:
            issue = validated(IssueJson, item, file, line)
            is_pull = issue.pull_request is not None or "head" in item
            issue.pull_request = is_pull or (address and address[2] != "issues") or None
            issue.comments = issue.comments if isinstance(issue.comments, int) else 0
            number, saved = issue.number, _comments_in(item)
        comments = [validated(CommentJson, comment, file, line) for comment in saved]
        yield number, _Copy(number=number, issue=issue, comments=comments)


def _comments_in(issue: Fields) -> list[Fields]:
    lists = (issue.get(name) for name in ("comments", "comment_data", "comments_data"))
    comments = [comment for each in lists for comment in _objects(each)]
    events = _objects(issue.get("events"))
    comments += [event for event in events if event.get("event") == "commented"]
    return [_as_in_rest(comment) for comment in comments if not comment.get("isMinimized")]


def _as_in_rest(item: Fields) -> Fields:
    """`gh` has names of its own. It gives a commenter no id, so everyone goes by their login."""
    if "createdAt" not in item:
        return item
    item = {to_snake(name): value for name, value in item.items()}
    author = item["author"] if isinstance(item.get("author"), dict) else {}
    if login := author.get("login"):
        is_bot = author.get("is_bot") or login in _GH_BOTS
        item["user"] = {"login": login, "type": "Bot" if is_bot else "User"}
    if comment_id := re.search(r"#issuecomment-(\d+)", str(item.get("url"))):
        item["id"] = comment_id[1]
    return item | {"html_url": item.get("url")}


def _thread(bots: Sequence[str], copies: list[_Copy]) -> WholeThread | LeftOut:
    """Of two copies of an issue, the one updated last counts."""
    issues = [copy.issue for copy in copies if copy.issue]
    comments = [comment for copy in copies for comment in copy.comments]
    if not issues:
        stand_in = IssueJson(number=copies[0].number, title="", created_at=comments[0].created_at)
        return replies_of(thread_of_issue(stand_in, comments, bots))
    issue = max(reversed(issues), key=lambda issue: issue.active_at)
    thread = thread_of_issue(issue, comments, bots)
    if isinstance(thread, WholeThread) and issue.comments > len(comments):
        thread.skipped[NOT_SAVED] = issue.comments - len(comments)
    return thread
