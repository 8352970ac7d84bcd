"""The tables that every source yields and everything else reads."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import polars as pl

from yanswers_dag.posts import UNCATEGORISED, Answer, Person, Question

TIME = pl.Datetime("us", "UTC")
QUESTIONS = pl.Schema(
    {
        "question_id": pl.String(),
        "asked_at": TIME,
        "asker_id": pl.String(),
        "category": pl.String(),
        "tags": pl.List(pl.String),
        "title": pl.String(),
        "body": pl.String(),
        "asker_name": pl.String(),
        "url": pl.String(),
        "closed": pl.Boolean(),
        "restricted": pl.Boolean(),
        "pinned": pl.Boolean(),
    }
)
ANSWERS = pl.Schema(
    {
        "answer_id": pl.String(),
        "question_id": pl.String(),
        "user_id": pl.String(),
        "answered_at": TIME,
        "accepted": pl.Boolean(),
        "accepted_at": TIME,
        "body": pl.String(),
        "user_name": pl.String(),
        "links": pl.List(pl.String),
    }
)
PEOPLE = pl.Schema(
    {
        "user_id": pl.String(),
        "name": pl.String(),
        "status": pl.String(),
        "staff": pl.Boolean(),
        "url": pl.String(),
    }
)


def _frame(rows: Iterable[Question | Answer | Person], schema: pl.Schema) -> pl.DataFrame:
    names = schema.names()
    return pl.DataFrame([{name: getattr(row, name) for name in names} for row in rows], schema)


def _with_columns_of(schema: pl.Schema, frame: pl.DataFrame) -> pl.DataFrame:
    missing = {name: pl.lit(None, kind) for name, kind in schema.items() if name not in frame}
    return frame.with_columns(**missing).select(pl.col(name).cast(schema[name]) for name in schema)


def conform_questions(frame: pl.DataFrame) -> pl.DataFrame:
    """Exactly the table's columns. Only users, names and the URL stay null."""
    return _with_columns_of(QUESTIONS, frame).with_columns(
        pl.coalesce(
            pl.col("category").replace("", None), pl.col("tags").list.first(), pl.lit(UNCATEGORISED)
        ),
        pl.col("tags").fill_null([]),
        pl.col("title", "body").fill_null(""),
        pl.col("closed", "restricted", "pinned").fill_null(False),
    )


def conform_answers(frame: pl.DataFrame) -> pl.DataFrame:
    """Exactly the table's columns. Only the user, the name and `accepted_at` stay null."""
    return _with_columns_of(ANSWERS, frame).with_columns(
        pl.col("accepted").fill_null(False),
        pl.col("body").fill_null(""),
        pl.col("links").fill_null([]),
    )


@dataclass(kw_only=True)
class Batch:
    """A piece of a source. An answer's question may be in another batch, or already stored."""

    questions: pl.DataFrame = field(default_factory=QUESTIONS.to_frame)
    answers: pl.DataFrame = field(default_factory=ANSWERS.to_frame)
    # What the source says of accounts, beyond the names on their posts.
    people: pl.DataFrame = field(default_factory=PEOPLE.to_frame)
    # Rows that could not be used, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    # Columns that the source does not have, so that their blanks wipe nothing.
    lacks: frozenset[str] = frozenset()
    # When a live site showed these posts. A file has no such time: its latest post stands in.
    seen_at: datetime | None = None
    # Whether `answers` holds every answer of `questions`, so that any other one was deleted.
    whole_threads: bool = False
    deleted_question_ids: list[str] = field(default_factory=list)
    # The rows that a file marks as deleted, with only their ids and times.
    marked_deleted: "Batch | None" = None
    # Where crawls carry on from, by name. Stored in the same commit as the posts.
    checkpoints: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        questions: Iterable[Question] = (),
        answers: Iterable[Answer] = (),
        people: Iterable[Person] = (),
        **rest: Any,
    ) -> "Batch":
        return cls(
            questions=conform_questions(_frame(questions, QUESTIONS)),
            answers=conform_answers(_frame(answers, ANSWERS)),
            people=_frame(people, PEOPLE),
            **rest,
        )
