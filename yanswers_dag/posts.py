"""One question and one answer, with the tables' columns as fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

UNCATEGORISED = "uncategorised"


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
