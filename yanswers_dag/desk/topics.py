"""The community's topics, how each is doing, and who answers on it.

A topic is a category, any tag or, where those say too little, a phrase from the titles.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from yanswers_dag.community.answers import CORE_DAYS, core
from yanswers_dag.desk.keyphrases import keyphrases
from yanswers_dag.posts import UNCATEGORISED

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# How many people are kept for a topic, and topics for a person.
MOST = 10
# A label on more than this share of the questions does not tell them apart.
BROAD = 1 / 3
MANY_UNANSWERED = ENOUGH_ANSWERS = 5
# A report on a public community gets forwarded, so it keeps its private corners out.
_PUBLIC = """
    FROM questions
    WHERE category NOT IN (SELECT category FROM questions WHERE restricted)
        OR (SELECT bool_and(restricted) FROM questions)
"""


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


def write_topics(warehouse: "DuckDBPyConnection", folder: Path) -> dict[str, int]:
    (end,) = warehouse.sql("SELECT max(asked_at) FROM questions").pl().row(0)
    variables = {
        "lately": end - timedelta(CORE_DAYS),
        "past_year": end - timedelta(365),
        "most": MOST,
    }
    for name, value in variables.items():
        warehouse.execute(f"SET VARIABLE {name} = ?", [value])
    lately = (
        "SELECT user_id, answered_at FROM first_replies WHERE answered_at >= getvariable('lately')"
    )
    busiest = core(warehouse.sql(lately).pl().lazy(), end)
    warehouse.register("core", pl.DataFrame({"user_id": busiest}, {"user_id": pl.String}))
    warehouse.register("thread_topics", _thread_topics(warehouse))
    warehouse.execute((files(__package__) / "topics.sql").read_text(encoding="utf-8"))
    topics = warehouse.table("topic_stats").pl()
    topics.write_parquet(folder / "topics.parquet")
    warehouse.table("subjects").pl().write_parquet(
        folder / "subjects.parquet", row_group_size=20_000
    )
    return {"topics": len(topics), "found_in_text": int((topics["kind"] == "text").sum())}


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


def _thread_topics(warehouse: "DuckDBPyConnection") -> pl.DataFrame:
    questions = warehouse.sql(f"SELECT question_id, category, tags {_PUBLIC}").pl()
    tags = questions.select("question_id", topic="tags", kind=pl.lit("tag")).explode("topic")
    categories = questions.select("question_id", topic="category", kind=pl.lit("category"))
    labels = (
        pl.concat([tags, categories.filter(pl.col("topic") != UNCATEGORISED)])
        .drop_nulls()
        .unique(["question_id", "topic"], keep="first")
    )
    share = pl.len().over("topic") / len(questions)
    if 2 * labels.filter(share <= BROAD)["question_id"].n_unique() >= len(questions):
        return labels
    texts = f"""
        SELECT question_id, asked_at, title, body[:1000] AS body
        FROM ({_PUBLIC}) JOIN threads USING (question_id) WHERE is_question
    """
    in_text = keyphrases(warehouse.sql(texts).pl().lazy()).with_columns(kind=pl.lit("text"))
    if in_text.is_empty():
        return labels
    return pl.concat([labels.filter(share < 1), in_text]).unique(
        ["question_id", "topic"], keep="first"
    )
