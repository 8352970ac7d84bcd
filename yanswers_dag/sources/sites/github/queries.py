"""The GraphQL sent to GitHub, and the shapes that come back."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from pydantic import AliasPath, AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

_PAGE = "pageInfo { hasNextPage endCursor }"
_AUTHOR = """authorAssociation
    author { __typename login url ... on User { databaseId } ... on Bot { databaseId } }"""
_POST = f"id body bodyText createdAt isAnswer isMinimized deletedAt {_AUTHOR}"
_COMMENTS = f"{_PAGE} nodes {{ {_POST} replies(first: 10) {{ {_PAGE} nodes {{ {_POST} }} }} }}"
_OUTLINE = "id number title closed locked updatedAt category { id } answer { id }"


def _in_repository(fields: str, variables: str = "") -> str:
    return f"""query($owner: String!, $name: String!{variables}) {{
      repository(owner: $owner, name: $name) {{ {fields} }}
    }}"""


def _in_node(kind: str, fields: str) -> str:
    return f"query($id: ID!, $after: String) {{ node(id: $id) {{ ... on {kind} {{ {fields} }} }} }}"


CATEGORIES = _in_repository(
    f"""isPrivate hasDiscussionsEnabled
    pinnedDiscussions(first: 100) {{ {_PAGE} nodes {{ discussion {{ number }} }} }}
    discussionCategories(first: 25) {{ {_PAGE} nodes {{ id name slug }} }}"""
)
# An organisation's Discussions are those of one of its repositories, which only their URLs tell.
REPOSITORIES = f"""query($owner: String!, $after: String) {{
  organization(login: $owner) {{
    page: repositories(first: 100, after: $after) {{
      {_PAGE} nodes {{ name discussions(first: 1) {{ {_PAGE} nodes {{ url }} }} }}
    }}
  }}
}}"""
LIST = _in_repository(
    f"""page: discussions(
      first: $size, after: $after, categoryId: $category,
      orderBy: {{field: UPDATED_AT, direction: DESC}}
    ) {{ {_PAGE} nodes {{ {_OUTLINE} comments {{ totalCount }} }} }}""",
    ", $category: ID, $after: String, $size: Int!",
)
MORE_COMMENTS = _in_node("Discussion", f"page: comments(first: 50, after: $after) {{{_COMMENTS}}}")
MORE_REPLIES = _in_node(
    "DiscussionComment", f"page: replies(first: 100, after: $after) {{ {_PAGE} nodes {{{_POST}}} }}"
)


def size_query(categories: int) -> str:
    """Takes the categories' ids as `c0`, `c1` and so on."""
    names = [f"c{i}" for i in range(categories)]
    each = " ".join(f"{c}: discussions(categoryId: ${c}) {{ totalCount }}" for c in names)
    return _in_repository(each, "".join(f", ${name}: ID" for name in names))


def threads_query(numbers: Iterable[int]) -> str:
    each = " ".join(
        f"d{number}: discussion(number: {number}) {{ ...WholeThread }}" for number in numbers
    )
    return f"""{_in_repository(each)}
    fragment WholeThread on Discussion {{
      {_OUTLINE} bodyText url createdAt answerChosenAt {_AUTHOR}
      labels(first: 20) {{ {_PAGE} nodes {{ name }} }}
      comments(first: 20) {{ {_COMMENTS} }}
    }}"""


class _Json(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


Node = TypeVar("Node", bound=_Json)


class Connection(_Json, Generic[Node]):
    has_next_page: bool = Field(validation_alias=AliasPath("pageInfo", "hasNextPage"))
    end_cursor: str | None = Field(validation_alias=AliasPath("pageInfo", "endCursor"))
    nodes: list[Node | None]

    @property
    def items(self) -> list[Node]:
        return [node for node in self.nodes if node]

    @property
    def next(self) -> str | None:
        return self.end_cursor if self.has_next_page else None


class Paged(_Json, Generic[Node]):
    page: Connection[Node]


class _Id(_Json):
    id: str


class _Label(_Json):
    name: str


class Count(_Json):
    total_count: int


class _Category(_Id):
    name: str
    slug: str


class _Pin(_Json):
    number: int = Field(validation_alias=AliasPath("discussion", "number"))


class _Linked(_Json):
    url: str


class OwnedRepository(_Json):
    name: str
    discussions: Connection[_Linked]


class Repository(_Json):
    pinned_discussions: Connection[_Pin]
    is_private: bool
    has_discussions_enabled: bool
    discussion_categories: Connection[_Category]


class _Author(_Linked):
    kind: str = Field(alias="__typename")
    login: str
    database_id: int | None = None


class Post(_Id):
    body_text: str
    created_at: AwareDatetime
    author: _Author | None
    author_association: str


class Reply(Post):
    # Markdown, which keeps the links.
    body: str
    is_answer: bool
    is_minimized: bool
    deleted_at: str | None


class Comment(Reply):
    replies: Connection[Reply]


class _Outline(_Id):
    number: int
    title: str
    closed: bool
    locked: bool
    updated_at: AwareDatetime
    category: _Id
    answer: _Id | None


class ListedDiscussion(_Outline):
    comments: Count


class Discussion(_Outline, Post):
    url: str
    answer_chosen_at: AwareDatetime | None
    labels: Connection[_Label] | None
    comments: Connection[Comment]
