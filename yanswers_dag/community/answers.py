"""What counts as an answer, and who the core are."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import numpy as np

# The router uses `core_of`, and a cold route does not wait for Polars.
if TYPE_CHECKING:
    import polars as pl

CORE_DAYS = 90


def first_replies(questions: "pl.LazyFrame", answers: "pl.LazyFrame") -> "pl.LazyFrame":
    """The answers: each person's first reply to someone else's question.

    It is `accepted` if any of their replies in the thread is. Unknown users cannot be told apart,
    so each of their replies counts. The rows also have the question's `asker_id` and `asked_at`.
    """
    import polars as pl

    theirs = "question_id", "user_id"
    replies = (
        answers.join(questions.select("question_id", "asker_id", "asked_at"), on="question_id")
        .filter((pl.col("user_id") != pl.col("asker_id")).fill_null(True))
        # Most people reply once in a thread. Hashes find the rest, and only those are sorted.
        .with_columns(
            again=pl.struct(theirs).hash().is_duplicated() & pl.col("user_id").is_not_null()
        )
    )
    firsts = (
        replies.filter("again")
        .sort("answered_at", "answer_id")
        .with_columns(pl.col("accepted").any().over(theirs))
        .unique(theirs, keep="first")
    )
    return pl.concat([replies.filter(~pl.col("again")), firsts]).drop("again")


def core_of(counts: np.ndarray) -> np.ndarray:
    """The places of the fewest counts that make up half of them all, largest first."""
    order = np.argsort(-counts, kind="stable")
    ahead = np.cumsum(counts[order]) - counts[order]
    return order[ahead < counts.sum() / 2]


def core(answers: "pl.LazyFrame", at: datetime) -> list[str]:
    """The fewest people who gave half of these `first_replies` in the 90 days up to `at`.

    The busiest come first, and of two equally busy the one with the higher id.
    """
    import polars as pl

    people = (
        answers.filter(pl.col("answered_at").is_between(at - timedelta(days=CORE_DAYS), at))
        .drop_nulls("user_id")
        .group_by("user_id")
        .agg(pl.len().cast(pl.Int64))
        .sort("user_id", descending=True)
        .collect()
    )
    return people["user_id"].gather(core_of(people["len"].to_numpy())).to_list()
