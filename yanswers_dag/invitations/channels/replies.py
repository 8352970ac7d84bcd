"""Reads people's replies to their private messages, and obeys "stop", "pause" and "less"."""

import re
from datetime import UTC, datetime, timedelta
from typing import TypeVar

import polars as pl
import requests
from pydantic import BaseModel

from yanswers_dag.community.wishes import WishStore
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.channels.base import Declined, Unidentified
from yanswers_dag.invitations.messages import PAUSE_DAYS
from yanswers_dag.invitations.record import Conversation, Record
from yanswers_dag.sources.sites.errors import RequestFailed
from yanswers_dag.sources.sites.http import Http, json_of, parse
from yanswers_dag.sources.text import html_to_text

Model = TypeVar("Model", bound=BaseModel)

POSTS_PER_REQUEST = 20
# Each is a request, so a run reads a few and later runs read the rest.
CATCH_UP_CONVERSATIONS = 10
# A reply by mail has the message that it answers in <details>.
_QUOTE = r"(?is)<blockquote.*?</blockquote>|<details.*?</details>"
_POLITE = r"(?:(?:please|pls|just|(?:can|could|would) you|send|send me)\W+)*"
_REQUEST = re.compile(rf"(?im)(?:^|[.,;:!?])[^\w\n]*{_POLITE}(stop|unsubscribe|pause|less|fewer)\b")
# "Start with the fuse" is an answer, so this one must stand alone.
_START = re.compile(r"(?i)\W*(?:please\W+)?start(?:\W+(?:again|please))*\W*")


def request_in(cooked: str) -> str | None:
    """What a reply asks for. If it asks for several things, the strictest."""
    text = pl.select(html_to_text(pl.lit(cooked).str.replace_all(_QUOTE, ""))).item()
    words = {word.lower() for word in _REQUEST.findall(text)}
    for spellings in (("stop", "unsubscribe"), ("pause",), ("less", "fewer")):
        if words.intersection(spellings):
            return spellings[0]
    return "start" if _START.fullmatch(text) else None


def get_json(
    http: Http, path: str, model: type[Model], refusal: YanswersError, **params: object
) -> Model | None:
    """`None` for what is gone. A 403 raises `refusal`, since it may hide a wish."""

    def read(response: requests.Response) -> Model | None:
        if response.status_code == 403:
            raise refusal
        is_gone = response.status_code in (404, 410) and json_of(response)  # Not a proxy's page.
        return None if is_gone else parse(model, response)

    return http.fetch("GET", path, read, params=params)


class _Post(BaseModel):
    id: int
    user_id: int | None = None
    username: str | None = None
    cooked: str = ""
    created_at: datetime


class _Stream(BaseModel):
    posts: list[_Post]
    stream: list[int] = []


class _Member(BaseModel):
    id: int


class _Details(BaseModel):
    allowed_users: list[_Member] = []
    allowed_groups: list[_Member] = []


class _Posts(BaseModel):
    post_stream: _Stream


class _Topic(_Posts):
    id: int
    deleted_at: str | None = None
    archetype: str = ""
    closed: bool = False
    archived: bool = False
    details: _Details = _Details()

    def is_only_with(self, account_id: int) -> bool:
        """People can leave a conversation, or bring others into it, and staff can publish it."""
        sender = {post.user_id for post in self.post_stream.posts[:1]}
        members = {member.id for member in self.details.allowed_users}
        is_shut = self.closed or self.archived or self.deleted_at
        is_open = self.archetype == "private_message" and not is_shut
        return is_open and members - sender == {account_id} and not self.details.allowed_groups


class Replies:
    def __init__(self, home: Home, http: Http) -> None:
        self._http, self._record, self._wishes = http, Record(home), WishStore(home)
        self._started_at = datetime.now(UTC)

    def read_from(self, user_id: str, account_id: int) -> int | None:
        """Obeys the person's new replies, and gives the conversation to go on in, if any."""
        before, topic_id = self._wishes.wishes().get(user_id), None
        for conversation in self._record.conversations():
            if conversation.user_id == user_id:
                topic = self._read(conversation)
                topic_id = topic.id if topic and topic.is_only_with(account_id) else topic_id
        if self._wishes.wishes().get(user_id) != before:
            raise Declined("has replied to change their invitations")
        return topic_id

    def read_longest_unread(self) -> None:
        for conversation in self._record.conversations()[:CATCH_UP_CONVERSATIONS]:
            if conversation.read_at < self._started_at:
                self._read(conversation)

    def _read(self, conversation: Conversation) -> _Topic | None:
        where = conversation.topic_id or f"external_id/{conversation.external_id}"
        conversation.read_at = datetime.now(UTC)
        self._record.keep_conversation(conversation)  # If this fails, others come first next time.
        topic = self._get(f"/t/{where}.json", _Topic)
        if topic is None:
            if conversation.topic_id is None:  # It never arrived. A deleted one may come back.
                self._record.drop_conversation(conversation)
            return None
        conversation.topic_id = topic.id
        for post in self._posts_after(conversation.last_post_id, topic):
            if conversation.user_id.lower() in (str(post.user_id), (post.username or "").lower()):
                self._obey(conversation.user_id, post)
            conversation.last_post_id = post.id
        self._record.keep_conversation(conversation)
        return topic

    def _posts_after(self, post_id: int, topic: _Topic) -> list[_Post]:
        posts = {post.id: post for post in topic.post_stream.posts}
        unseen = [id_ for id_ in topic.post_stream.stream if id_ > post_id and id_ not in posts]
        while unseen:
            ids, path = {"post_ids[]": unseen[:POSTS_PER_REQUEST]}, f"/t/{topic.id}/posts.json"
            more = self._get(path, _Posts, **ids)
            posts |= {post.id: post for post in more.post_stream.posts} if more else {}
            if unseen[0] not in posts:
                raise RequestFailed(f"{self._http.host} left out a reply in topic {topic.id}.")
            unseen = [id_ for id_ in unseen if id_ not in posts]
        return [posts[id_] for id_ in sorted(posts) if id_ > post_id]

    def _get(self, path: str, model: type[Model], **params: object) -> Model | None:
        refusal = Unidentified(
            "their earlier messages cannot be read: the key needs topics:read, and the sender "
            "must be staff or the one who wrote them"
        )
        return get_json(self._http, path, model, refusal, **params)

    def _obey(self, user_id: str, post: _Post) -> None:
        match request_in(post.cooked):
            case "stop":
                self._wishes.opt_out(user_id)
            case "pause":
                self._wishes.pause(user_id, post.created_at + timedelta(days=PAUSE_DAYS))
            case "less":
                self._wishes.ask_less(user_id)
            case "start":
                self._wishes.resume(user_id)
