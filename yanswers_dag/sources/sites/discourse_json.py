"""The parts of Discourse's responses that are used. Most fields differ between versions."""

from pydantic import AwareDatetime, BaseModel

REGULAR_POST = 1


class CategoryJson(BaseModel):
    id: int
    name: str
    slug: str | None = None
    parent_category_id: int | None = None
    read_restricted: bool = False
    notification_level: int | None = None
    topic_count: int | None = None
    post_count: int | None = None
    topic_url: str | None = None
    subcategory_ids: list[int] | None = None
    subcategory_count: int | None = None
    subcategory_list: "list[CategoryJson] | None" = None


class _CategoryList(BaseModel):
    categories: list[CategoryJson]


class CategoriesJson(BaseModel):
    category_list: _CategoryList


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

    @property
    def tag_names(self) -> list[str]:
        return [tag if isinstance(tag, str) else tag.name for tag in self.tags or []]


class ListedTopicJson(_Topic):
    bumped_at: AwareDatetime
    pinned: bool | None = False
    pinned_globally: bool | None = False
    has_accepted_answer: bool | None = False

    @property
    def is_pinned(self) -> bool:
        return bool(self.pinned or self.pinned_globally)


class TopicListJson(BaseModel):
    topics: list[ListedTopicJson]
    more_topics_url: str | None = None


class LatestJson(BaseModel):
    topic_list: TopicListJson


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

    @property
    def is_removed(self) -> bool:
        return bool(self.hidden or self.user_deleted or self.deleted_at)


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
    accepted_answer: _Accepted | None = None
    accepted_answers: list[_Accepted] | None = None

    @property
    def accepted_numbers(self) -> set[int]:
        accepted = [self.accepted_answer, *(self.accepted_answers or [])]
        return {answer.post_number for answer in accepted if answer}
