"""A question, an answer and a person, with the tables' columns as fields."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import Any, Literal
from unicodedata import normalize

from yanswers_dag.errors import YanswersError

UNCATEGORISED = "uncategorised"
# Data that ends longer ago than this is an archive, and is looked at as of its end.
ARCHIVE_AGE = timedelta(days=30)
PersonStatus = Literal["active", "suspended", "deleted", "bot"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    """Ids are text, and a time without a zone is UTC.

    `None` says nothing: a new post has no such value, and a known post keeps the one it had.
    """

    question_id: str
    asked_at: datetime
    asker_id: str | None = None
    category: str | None = None
    tags: Sequence[str] | None = None
    title: str | None = None
    body: str | None = None
    asker_name: str | None = None
    url: str | None = None
    closed: bool | None = None
    restricted: bool | None = None
    pinned: bool | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """Without `accepted_at`, an accepted answer counts as such two days after it was written."""

    answer_id: str
    question_id: str
    user_id: str | None
    answered_at: datetime
    accepted: bool | None = None
    accepted_at: datetime | None = None
    body: str | None = None
    user_name: str | None = None
    # The ids of the community's earlier questions that it links to.
    links: Sequence[str] | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Person:
    """What a source says of an account. `None` says nothing."""

    user_id: str
    name: str | None = None
    status: PersonStatus | None = None
    staff: bool | None = None
    url: str | None = None


Post = Question | Answer


def author_of(post: Post) -> tuple[str | None, str | None]:
    """Their id and name."""
    if isinstance(post, Question):
        return post.asker_id, post.asker_name
    return post.user_id, post.user_name


def key_of(post: Post) -> tuple[type, str]:
    """A question and an answer may have the same id."""
    return (Answer, post.answer_id) if isinstance(post, Answer) else (Question, post.question_id)


def tidied(post: Post) -> Post:
    """With the tables' types, even where a caller holds numbers, arrays or pandas' NaN."""
    return type(post)(**{f.name: _tidied(f.name, getattr(post, f.name)) for f in fields(post)})


def _tidied(name: str, value: Any) -> Any:
    if name in ("tags", "links") and isinstance(value, Iterable) and not isinstance(value, str):
        return [label for each in value if (label := _tidied("category", each))]
    if value is None or value != value:
        return None
    if name in ("tags", "links"):
        return _tidied(name, [value])
    if name == "category":
        return normalize("NFC", str(value)).strip() or None
    if name in ("closed", "restricted", "pinned", "accepted"):
        return bool(value)
    if not name.endswith("_at"):
        return str(value)
    if not isinstance(value, datetime):
        raise YanswersError(f"A post's time must be a datetime, not {value!r}.")
    return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
