"""The community's topics, how each is doing, and who answers on it.

A topic is a category, any tag or, where those say too little, a phrase from the titles.
"""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

MANY_UNANSWERED = ENOUGH_ANSWERS = 5


@dataclass(frozen=True)
class Member:
    user_id: str
    name: str | None
    answers: int


@dataclass(frozen=True)
class Topic:
    """Of the year up to the newest question. Recent means its last 90 days."""

    topic: str
    kind: str  # "category", "tag" or "text".
    questions: int
    unanswered: int
    recent_questions: int
    wait_seconds: float | None  # The median, for a first answer.
    recent_answers: int
    leaders: list[Member]  # With their recent answers, most first.
    recruits: list[Member]  # With their answers in the year.
    # The most recent answers that any one person gave, even one who may not be named.
    most_by_one: int

    @property
    def is_deserted(self) -> bool:
        return self.unanswered >= MANY_UNANSWERED and not self.recent_answers

    @property
    def rests_on_one(self) -> bool:
        return ENOUGH_ANSWERS <= self.recent_answers < 2 * self.most_by_one

    @property
    def mainstay(self) -> Member | None:
        """The one who answered most, unless they may not be named."""
        return next((one for one in self.leaders if one.answers == self.most_by_one), None)


def read_topics(folder: Path, barred: Collection[str]) -> list[Topic]:
    """The largest first, naming nobody who is `barred`."""
    rows = pl.read_parquet(folder / "topics.parquet", glob=False).to_dicts()
    for row in rows:
        row["most_by_one"] = max((one["answers"] for one in row["leaders"]), default=0)
        for people in "leaders", "recruits":
            row[people] = [Member(**one) for one in row[people] if one["user_id"] not in barred]
    return [Topic(**row) for row in rows]


def read_subjects(folder: Path, user_id: str) -> dict[str, int]:
    """The topics on which someone has answered most, with their answers on each."""
    subjects = pl.scan_parquet(folder / "subjects.parquet", glob=False).filter(user_id=user_id)
    return dict(subjects.select("topic", "answers").collect().rows())
