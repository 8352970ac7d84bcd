"""A question, an answer and a person, with the tables' columns as fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

UNCATEGORISED = "uncategorised"
PersonStatus = Literal["active", "suspended", "deleted", "bot"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    """Ids are text, a time without a zone is UTC, and `None` is a deleted or unknown user."""

    question_id: str
    asked_at: datetime
    asker_id: str | None = None
    category: str | None = None
    tags: Sequence[str] | None = None
    title: str | None = None
    body: str | None = None
    asker_name: str | None = None
    url: str | None = None
    closed: bool | None = False
    restricted: bool | None = False
    pinned: bool | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """Without `accepted_at`, an accepted answer counts as such two days after it was written."""

    answer_id: str
    question_id: str
    user_id: str | None
    answered_at: datetime
    accepted: bool | None = False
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
