"""What questions and answers have in common, so that the merge is written once for both."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from yanswers_dag.posts import UNCATEGORISED
from yanswers_dag.tables import ANSWERS, QUESTIONS

_BYTES_BESIDE_BODY = 120


def scan_files(paths: Sequence[Path], schema: pl.Schema) -> pl.LazyFrame:
    if not paths:
        return schema.to_frame(eager=False)
    return pl.scan_parquet(list(paths), schema=schema, glob=False, hive_partitioning=False)


@dataclass(frozen=True, eq=False)
class Layout:
    table: str
    schema: pl.Schema
    id: str
    time: str
    author: str
    author_name: str
    # What a post is about, and the column that decides where it is filed.
    subject: str
    filed_under: str

    def scan(self, paths: Sequence[Path]) -> pl.LazyFrame:
        return scan_files(paths, pl.Schema({**self.schema, "revision": pl.Int64()}))

    def outline(self) -> list[pl.Expr]:
        """The few columns that a merge is planned from, under names common to both tables."""
        names = ("id", "time", "author", "subject", "filed_under")
        return [pl.col(getattr(self, name)).alias(name) for name in names]

    def size(self) -> pl.Expr:
        return (pl.col("body").str.len_bytes().cast(pl.Int64) + _BYTES_BESIDE_BODY).alias("size")

    def mask(self, columns: Iterable[str]) -> int:
        """A bit for each column, by its place. Indexes store these, so add new columns last."""
        chosen = set(columns)
        return sum(1 << place for place, name in enumerate(self.schema) if name in chosen)

    def states(self, column: str) -> pl.Expr:
        return pl.col("stated") & self.mask([column]) != 0

    def speaks_of(self, column: str) -> pl.Expr:
        """Whether a version of a post has a value there, or a blank that its source means."""
        value, kind = pl.col(column), self.schema[column]
        is_stated = self.states(column)
        if column == "category":
            # One taken from a tag, for want of a better, does not displace one that was stated.
            filled = (value != UNCATEGORISED) & ~is_stated.any().over("newest")
        elif kind == pl.Boolean:
            filled = value
        elif kind == pl.List:
            filled = value.list.len() > 0
        elif kind == pl.String:
            filled = value != ""
        else:
            filled = value.is_not_null()
        return filled.fill_null(False) | is_stated


QUESTION = Layout(
    "questions", QUESTIONS, "question_id", "asked_at", "asker_id", "asker_name", "title", "category"
)
ANSWER = Layout(
    "answers",
    ANSWERS,
    "answer_id",
    "answered_at",
    "user_id",
    "user_name",
    "question_id",
    "question_id",
)
LAYOUTS = (QUESTION, ANSWER)
Frames = dict[Layout, pl.DataFrame]
