"""Tells a post that was edited from a different post that has the same id."""

from datetime import timedelta

import polars as pl

from yanswers_dag.store.schemas import PostKind

# An API drops the milliseconds that a dump has. Some exports drop the hour, or the zone.
_SAME_TIME = timedelta(seconds=1)
_ANOTHER_TIME = timedelta(days=1)


def colliding(kind: PostKind, arrived: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """The posts whose time, author and subject differ from the stored ones more than they agree.

    Each has those of both sides, and whether they have the `same_time`.
    """
    marks = (kind.id, kind.time, kind.author, kind.subject)
    ours, theirs = arrived.lazy().select(marks), stored.lazy().select(marks)
    gap = (pl.col(kind.time) - pl.col(f"{kind.time}_stored")).abs()
    time_vote = pl.when(gap <= _SAME_TIME).then(1).when(gap > _ANOTHER_TIME).then(-1)
    votes = pl.sum_horizontal(time_vote, _vote(kind.author), _vote(kind.subject))
    found = ours.join(theirs, on=kind.id, suffix="_stored").filter(votes < 0)
    return found.with_columns(same_time=gap <= _SAME_TIME).collect()


def refused_ids(kind: PostKind, collisions: pl.DataFrame) -> pl.Series:
    """In one community, the same moment is the same post, whatever else was changed."""
    return collisions.filter(same_time=False)[kind.id]


def _vote(column: str) -> pl.Expr:
    """1 for the same post, -1 against, null where either side does not say."""
    ours, theirs = pl.col(column), pl.col(f"{column}_stored")
    return pl.when((ours != "") & (theirs != "")).then(2 * (ours == theirs).cast(pl.Int8) - 1)
