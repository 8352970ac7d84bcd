"""The raw crawl's Delta tables, and what questions and answers have in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from yanswers_dag.tables import ANSWERS, QUESTIONS, TIME, conform_answers, conform_questions

# The first column of each table is its key. Those with a `category` are partitioned by it.
SCHEMAS = {
    # `revision` is the one in which the row last changed.
    "questions": pl.Schema({**QUESTIONS, "revision": pl.Int64()}),
    "answers": pl.Schema({**ANSWERS, "revision": pl.Int64(), "category": pl.String()}),
    "people": pl.Schema(
        {
            "user_id": pl.String(),
            "name": pl.String(),
            "earlier_names": pl.List(pl.String),
            "status": pl.String(),
            "staff": pl.Boolean(),
            "url": pl.String(),
            # How new the sources were that gave the name, and the rest.
            "named_at": TIME,
            "seen_at": TIME,
        }
    ),
    # When a source last showed each post, or showed it to be deleted. This is kept apart because
    # seeing a post unchanged must outdate older exports, yet must not rewrite the post's category.
    "sightings": pl.Schema(
        {
            "post": pl.String(),
            "seen_at": TIME,
            # The columns that a source has given, as a `PostKind.mask`. Blanks in them are meant.
            "stated": pl.Int32(),
            "deleted": pl.Boolean(),
        }
    ),
}


@dataclass(frozen=True, eq=False)
class PostKind:
    """Names the columns that play the same part in both tables, so that logic is written once."""

    table: str
    schema: pl.Schema
    conform: Callable[[pl.DataFrame], pl.DataFrame]
    id: str
    time: str
    author: str
    author_name: str
    # What a post is about, which helps to tell it from another post with the same id.
    subject: str

    @property
    def sighting_key(self) -> pl.Expr:
        return (f"{self.table[0]}:" + pl.col(self.id)).alias("post")

    def mask(self, columns: Iterable[str]) -> int:
        """A bit for each column, by its place. Masks are stored, so add new columns last."""
        chosen = set(columns)
        return sum(1 << place for place, name in enumerate(self.schema) if name in chosen)


QUESTION = PostKind(
    *("questions", QUESTIONS, conform_questions),
    *("question_id", "asked_at", "asker_id", "asker_name", "title"),
)
ANSWER = PostKind(
    *("answers", ANSWERS, conform_answers),
    *("answer_id", "answered_at", "user_id", "user_name", "question_id"),
)
KINDS = (QUESTION, ANSWER)


def among(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(values.implode())
