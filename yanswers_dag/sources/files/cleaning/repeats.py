"""An id may repeat for a later copy of a post, and never for another post."""

from datetime import timedelta

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.parsers.table import FILE, LINE

REPEAT = "repeat of an id"
_COLUMNS = {
    "question": ("question_id", "asked_at", "asker_id"),
    "answer": ("answer_id", "answered_at", "user_id"),
}
# One export may round the times that another gives in full.
_SAME_TIME = timedelta(minutes=1)
_NUMBERED_BY_THREAD = (
    "If ids start again in each thread, map the id to both columns in yanswers.toml, as in "
    'answer_id = ["thread", "number"].'
)
_TWO_POSTS = (
    "Delete one, or give it another id. Files of two sites need a home each, and a table of both "
    "questions and replies is mapped under [files.posts] in yanswers.toml."
)


class Repeats:
    def __init__(self) -> None:
        self._seen: dict[str, list[pl.DataFrame]] = {kind: [] for kind in _COLUMNS}

    def add(self, kind: str, posts: pl.DataFrame, unit: str) -> None:
        post_id, time, author = map(pl.col, _COLUMNS[kind])
        outline = posts.select(
            pl.col(FILE).cast(pl.Categorical),
            pl.col(LINE).cast(pl.Int64),
            unit=pl.lit(unit, pl.Categorical),
            id=post_id,
            at=time,
            author=pl.when(author.is_not_null()).then(author.hash()),
            thread=pl.col("question_id").hash(),
        )
        self._seen[kind].append(outline)

    def check(self) -> None:
        for kind, outlines in self._seen.items():
            if outlines:
                posts = pl.concat(outlines)
                hashes = posts["id"].hash()  # Quicker to compare than the ids.
                if hashes.n_unique() < len(hashes):
                    _check(kind, posts.filter(hashes.is_duplicated()))


def _check(kind: str, posts: pl.DataFrame) -> None:
    pairs = posts.join(posts.unique("id", keep="first"), "id", maintain_order="left", suffix="_1")
    # Between two exports, a person may be renamed and an answer moved.
    in_one_file = pl.col(FILE) == pl.col(f"{FILE}_1")
    for what, differs in {
        "question": in_one_file & (pl.col("thread") != pl.col("thread_1")),
        "time": (pl.col("at") - pl.col("at_1")).abs() > _SAME_TIME,
        "author": in_one_file & (pl.col("author") != pl.col("author_1")),
    }.items():
        for row in pairs.filter(differs).head(1).iter_rows(named=True):
            here, there = (
                f"{row[FILE + end]}, {row['unit' + end]} {row[LINE + end]}" for end in ("", "_1")
            )
            raise YanswersError(
                f"{here}: the {kind} {row['id'][:60]!r} is also at {there}, with another {what}. "
                + (_NUMBERED_BY_THREAD if what == "question" else _TWO_POSTS)
            )
