"""Tells a post that was edited from another community's post that has the same id."""

import math
from datetime import timedelta

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.raw import index
from yanswers_dag.store.layout import ANSWER, QUESTION, Layout
from yanswers_dag.store.manifest import read_manifest
from yanswers_dag.tables import Batch

# An API drops the milliseconds that a dump has. Some exports drop the hour, or the zone.
_SAME_TIME = timedelta(seconds=1)
_ANOTHER_TIME = timedelta(days=1)


def _vote(column: str) -> pl.Expr:
    """1 for the same post, -1 against, 0 where either side does not say."""
    ours, theirs = pl.col(column), pl.col(f"{column}_stored")
    return pl.when((ours != "") & (theirs != "")).then(2 * (ours == theirs).cast(pl.Int8) - 1)


def find_strangers(
    home: Home,
    source_name: str,
    layout: Layout,
    arrived: pl.DataFrame,
    stored: pl.DataFrame,
    tolerated: float,
) -> pl.Series:
    """The ids that stand for other posts than the stored ones, judged by time, author and subject.

    If most of the shared ids do, and more than are `tolerated`, the source is refused.
    """
    marks = ("id", "time", "author", "subject")
    shared = arrived.select(marks).join(stored.select(marks), on="id", suffix="_stored")
    gap = (pl.col("time") - pl.col("time_stored")).abs()
    time_vote = pl.when(gap <= _SAME_TIME).then(1).when(gap > _ANOTHER_TIME).then(-1)
    strangers = shared.filter(pl.sum_horizontal(time_vote, _vote("author"), _vote("subject")) < 0)
    if strangers.height > max(tolerated, shared.height / 2):
        example = strangers.sort("id").row(0, named=True)
        raise YanswersError(
            f"{source_name} is not the community that {home.path} holds: {strangers.height:,} of "
            f"the {shared.height:,} {layout.id}s they share belong to different posts. "
            f"For instance, {example['id']!r} is stored as {_describe(layout, example, '_stored')}"
            f", but there it is {_describe(layout, example, '')}. "
            "Nothing was changed. Give each community its own --home."
        )
    # In the same community, the same moment is the same post, whatever else was changed.
    return strangers.filter(gap > _SAME_TIME)["id"]


def first_taken_id(home: Home, batch: Batch) -> str | None:
    """Names a post that a merge would leave out, because its id is a different stored post's."""
    manifest = read_manifest(home)
    for layout, posts in (QUESTION, batch.questions), (ANSWER, batch.answers):
        numbers = index.look_up(home, manifest, layout, "id", posts[layout.id])["part"].drop_nulls()
        if numbers.is_empty():
            continue
        paths = [home.raw / layout.table / manifest.parts[n].file for n in numbers.unique()]
        stored = layout.scan(paths).select(layout.outline())
        arrived = posts.select(layout.outline())
        for id_ in find_strangers(home, "", layout, arrived, stored.collect(), math.inf):
            return f"{layout.id} {id_!r}"
    return None


def _describe(layout: Layout, post: dict, suffix: str) -> str:
    time, author, subject = (post[mark + suffix] for mark in ("time", "author", "subject"))
    return f"({time:%Y-%m-%d %H:%M}, {layout.author} {author!r}, {layout.subject} {subject[:60]!r})"
