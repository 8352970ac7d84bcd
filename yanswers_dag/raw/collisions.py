"""Tells a post that was edited from a different post that has the same id."""

from datetime import timedelta

import polars as pl

from yanswers_dag.store.schemas import PostKind

# An API drops the milliseconds that a dump has. Some exports drop the hour, or the zone.
_SAME_TIME = timedelta(seconds=1)
_ANOTHER_TIME = timedelta(days=1)


def compare(kind: PostKind, arrived: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The ids that both have, with each side's time, author and subject.

    `collides` says that more of those three differ than agree. `same_time` says that the times do.
    """
    marks = (kind.id, kind.time, kind.author, kind.subject)
    shared = arrived.select(marks).join(stored.select(marks), on=kind.id, suffix="_stored")
    gap = (pl.col(kind.time) - pl.col(f"{kind.time}_stored")).abs()
    time_vote = pl.when(gap <= _SAME_TIME).then(1).when(gap > _ANOTHER_TIME).then(-1)
    votes = pl.sum_horizontal(time_vote, _vote(kind.author), _vote(kind.subject))
    return shared.with_columns(collides=votes < 0, same_time=gap <= _SAME_TIME)


def colliding_ids(kind: PostKind, compared: pl.DataFrame) -> pl.Series:
    """In one community, the same moment is the same post, whatever else was changed."""
    return compared.filter("collides", ~pl.col("same_time"))[kind.id]


def _vote(column: str) -> pl.Expr:
    """1 for the same post, -1 against, null where either side does not say."""
    ours, theirs = pl.col(column), pl.col(f"{column}_stored")
    return pl.when((ours != "") & (theirs != "")).then(2 * (ours == theirs).cast(pl.Int8) - 1)
