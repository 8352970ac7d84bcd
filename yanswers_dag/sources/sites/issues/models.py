"""An issue as GitHub, Gitea and Forgejo describe it, and the thread that it is."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import AwareDatetime, BaseModel

from yanswers_dag.posts import UNCATEGORISED, Person, PersonStatus, Question
from yanswers_dag.sources.thread import LeftOut, WholeThread, is_among, is_bot

STAFF_ASSOCIATIONS = ("OWNER", "MEMBER", "COLLABORATOR")


class UserJson(BaseModel):
    login: str
    id: int | str | None = None
    type: str | None = None
    html_url: str | None = None
    # Gitea's suspension, which only an administrator's token is shown.
    prohibit_login: bool = False

    def person(self, association: str | None, bots: Sequence[str]) -> Person:
        """`association` is how GitHub says that they stand to the repository."""
        return Person(
            user_id=str(self.id or self.login),
            name=self.login,
            status=self._status(bots),
            staff=association in STAFF_ASSOCIATIONS if association else None,
            url=self.html_url,
        )

    def _status(self, bots: Sequence[str]) -> PersonStatus:
        is_built_in = isinstance(self.id, int) and self.id < 0
        is_app = self.type == "Bot" or self.login.endswith("[bot]")
        if is_built_in or is_app or is_among(self.login, bots):
            return "bot"
        if self.type == "Mannequin":  # GitHub's stand-in for the author of an imported post.
            return "deleted"
        return "suspended" if self.prohibit_login else "active"


class _Post(BaseModel):
    created_at: AwareDatetime
    body: str | None = None
    user: UserJson | None = None
    author_association: str | None = None
    # Gitea credits an imported post to the importer, and names its true author here.
    original_author: str | None = None

    def author(self, bots: Sequence[str]) -> Person | None:
        user = self.user
        if not user or self.original_author or user.login.casefold() == "ghost":
            return None
        return user.person(self.author_association, bots)


class CommentJson(_Post):
    id: int | str


class _Label(BaseModel):
    name: str


class IssueJson(_Post):
    number: int
    title: str
    state: str = "open"
    html_url: str | None = None
    updated_at: AwareDatetime | None = None
    labels: list[str | _Label] | None = None
    # A count in the APIs, and the comments themselves in some saved files.
    comments: Any = None
    pull_request: Any = None
    locked: bool = False
    is_locked: bool = False
    pin_order: int | None = None

    @property
    def active_at(self) -> float:
        return (self.updated_at or self.created_at).timestamp()

    @property
    def tags(self) -> list[str]:
        return [label if isinstance(label, str) else label.name for label in self.labels or []]

    def category(self, preferred: Sequence[str] = ()) -> str:
        """Its first label in lower case, or its first among those `preferred`."""
        tags = [tag for tag in self.tags if is_among(tag, preferred)] or self.tags
        return tags[0].casefold() if tags else UNCATEGORISED


def thread_of_issue(
    issue: IssueJson, comments: Iterable[CommentJson], bots: Sequence[str] = ()
) -> WholeThread | LeftOut:
    """The bodies are Markdown. `bots` are logins."""
    if issue.pull_request is not None:
        return LeftOut.PULL_REQUEST
    if is_bot(asker := issue.author(bots)):
        return LeftOut.BOT
    question = Question(
        question_id=str(issue.number),
        asked_at=issue.created_at,
        category=issue.category(),
        tags=issue.tags,
        title=issue.title,
        body=issue.body,
        url=issue.html_url,
        closed=issue.state.lower() == "closed" or issue.locked or issue.is_locked,
        pinned=None if issue.pin_order is None else issue.pin_order > 0,
    )
    link = link_to_sibling(issue.html_url)
    thread = WholeThread.asked_by(asker, issue.category(), question, link)
    for comment in {comment.id: comment for comment in comments}.values():
        thread.add(comment.author(bots), comment.id, comment.created_at, comment.body)
    return thread


def link_to_sibling(url: str | None) -> str:
    """The pattern of `#12`, and of an address like `url` that ends in another number."""
    # A pattern that starts with a sign is searched for several times faster.
    address = f"|/(?<={re.escape(url.rpartition('/')[0])}/)" if url else ""
    return rf"(?:#(?<![\w/&#]#){address})([1-9]\d{{0,8}})\b"
