"""The parts of Discourse's JSON that are used, and the thread that a topic is.

Most fields differ between versions.
"""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from pydantic import AliasPath, AwareDatetime, BaseModel, Field

from yanswers_dag.posts import Person, PersonStatus, Question
from yanswers_dag.sources.thread import LeftOut, WholeThread, is_among, is_bot

REGULAR_POST, STAFF_COLOUR, WHISPER = 1, 2, 4
# Early versions wrote their notices in staff colour, with no `action_code`.
OLD_NOTICE = re.compile(r"<p>This topic (is now|was automatically) \w+")
ANONYMISED = re.compile(r"anon\d{5,}")


class CategoryJson(BaseModel):
    id: int
    name: str
    slug: str | None = None
    parent_category_id: int | None = None
    read_restricted: bool = False
    is_uncategorized: bool = False
    notification_level: int | None = None
    topic_count: int | None = None
    post_count: int | None = None
    topic_url: str | None = None
    subcategory_ids: list[int] | None = None
    subcategory_count: int | None = None
    subcategory_list: "list[CategoryJson] | None" = None


class CategoriesJson(BaseModel):
    categories: list[CategoryJson] = Field(
        validation_alias=AliasPath("category_list", "categories")
    )


class _Tag(BaseModel):
    name: str


class _Topic(BaseModel):
    id: int
    title: str
    slug: str | None = None
    category_id: int | None = None
    archetype: str = "regular"
    visible: bool = True
    closed: bool = False
    archived: bool = False
    tags: list[str | _Tag] | None = None
    posts_count: int = 0
    highest_post_number: int = 0
    pinned: bool | None = False
    pinned_globally: bool | None = False

    @property
    def is_private(self) -> bool:
        return self.archetype != "regular" or not self.visible

    @property
    def is_pinned(self) -> bool:
        return bool(self.pinned or self.pinned_globally)

    @property
    def tag_names(self) -> list[str]:
        return [tag if isinstance(tag, str) else tag.name for tag in self.tags or []]


class ListedTopicJson(_Topic):
    bumped_at: AwareDatetime
    has_accepted_answer: bool | None = False


class TopicListJson(BaseModel):
    topics: list[ListedTopicJson] = Field(validation_alias=AliasPath("topic_list", "topics"))
    more: str | None = Field(None, validation_alias=AliasPath("topic_list", "more_topics_url"))


class PostJson(BaseModel):
    id: int
    post_number: int
    post_type: int
    created_at: AwareDatetime
    user_id: int | None = None
    username: str | None = None
    cooked: str | None = None
    hidden: bool | None = False
    user_deleted: bool | None = False
    deleted_at: str | None = None
    accepted_answer: bool | None = False
    action_code: str | None = None
    staff: bool | None = None
    user_suspended: bool | None = False

    @property
    def why_left_out(self) -> LeftOut | None:
        is_notice = self.action_code or OLD_NOTICE.match(self.cooked or "")
        if self.post_type != REGULAR_POST and (self.post_type != STAFF_COLOUR or is_notice):
            return LeftOut.NOTICE
        return LeftOut.REMOVED if self.hidden or self.user_deleted or self.deleted_at else None

    @property
    def is_by_system(self) -> bool:
        return (self.user_id or 0) < 0

    def author(self, base_url: str | None, bots: Sequence[str]) -> Person | None:
        if not self.user_id:
            return None
        status: PersonStatus = "suspended" if self.user_suspended else "active"
        if self.is_by_system or is_among(self.username, bots):
            status = "bot"
        elif ANONYMISED.fullmatch(self.username or ""):
            status = "deleted"
        return Person(
            user_id=str(self.user_id),
            name=self.username,
            status=status,
            staff=self.staff,
            url=f"{base_url}/u/{quote(self.username)}" if base_url and self.username else None,
        )


class _PostStream(BaseModel):
    posts: list[PostJson]
    # Every post's id, except in huge topics.
    stream: list[int] | None = None


class PostsJson(BaseModel):
    post_stream: _PostStream


class _Accepted(BaseModel):
    post_number: int


class TopicJson(_Topic, PostsJson):
    deleted_at: str | None = None
    # True for a pinned topic that the key's user has unpinned for themselves.
    unpinned: bool | None = False
    accepted_answer: _Accepted | None = None
    accepted_answers: list[_Accepted] | None = None

    @property
    def accepted_numbers(self) -> set[int]:
        accepted = [self.accepted_answer, *(self.accepted_answers or [])]
        return {answer.post_number for answer in accepted if answer}


def thread_of_topic(
    topic: TopicJson,
    posts: Iterable[PostJson] | None = None,
    base_url: str | None = None,
    bots: Sequence[str] = (),
) -> WholeThread | LeftOut:
    """`posts` are the topic's own by default, and `bots` are usernames. The bodies are HTML."""
    if topic.is_private:
        return LeftOut.PRIVATE
    by_id = {post.id: post for post in (topic.post_stream.posts if posts is None else posts)}
    in_order = sorted(by_id.values(), key=lambda post: post.post_number)
    if not in_order or in_order[0].post_number != 1:
        return LeftOut.NO_FIRST_POST
    first, *replies = in_order
    if reason := LeftOut.REMOVED if topic.deleted_at else first.why_left_out:
        return reason
    # The system owns imported topics whose author has left, and people's answers to them count.
    if is_bot(asker := None if first.is_by_system else first.author(base_url, bots)):
        return LeftOut.BOT
    question = Question(
        question_id=str(topic.id),
        asked_at=first.created_at,
        tags=topic.tag_names,
        title=topic.title,
        body=first.cooked,
        url=f"{base_url}/t/{topic.slug or 'topic'}/{topic.id}" if base_url else None,
        closed=topic.closed or topic.archived,
        pinned=topic.is_pinned or bool(topic.unpinned),
    )
    thread = WholeThread.asked_by(asker, str(topic.category_id), question, _link_to_topic(base_url))
    accepted_numbers = topic.accepted_numbers
    for post in replies:
        if reason := post.why_left_out:
            thread.skip(reason)
        else:
            accepted = post.accepted_answer or post.post_number in accepted_numbers
            thread.add(post.author(base_url, bots), post.id, post.created_at, post.cooked, accepted)
    return thread


def _link_to_topic(base_url: str | None) -> str:
    """The pattern of a quotation, and of a link to /t/SLUG/ID or /t/ID on this forum."""
    host, slash, folder = (base_url or "").partition("//")[2].partition("/")
    start = f"(?:(?:https?:)?//{re.escape(host)})?{re.escape(slash + folder)}"
    path = rf'{start}/t/(?:(?!\d+/)[^/"\s]+/)?'
    # A pattern that starts with a sign is searched for several times faster.
    return rf'="(?:(?<=data-topic=")|(?<=href="){path})(\d{{1,9}})(?=[/"?#])'
