"""Tells a file that corrects old posts from an older export, since neither has a newer post."""

from datetime import UTC, datetime, timedelta

import polars as pl

from yanswers_dag.raw import index
from yanswers_dag.raw.commit import Commit
from yanswers_dag.raw.delivery import Delivery
from yanswers_dag.store.layout import LAYOUTS, QUESTION, Frames, Layout
from yanswers_dag.store.manifest import Part
from yanswers_dag.tables import TIME

# Fewer posts than this, and than this share of the home, are no export even if they are its first.
_FEW_POSTS, _SMALL_SHARE = 10, 0.1
_INSTANT = timedelta(microseconds=1)


def date_corrections(
    commit: Commit, delivery: Delivery, parts: list[Part], arrived: Frames, stored: Frames
) -> Frames:
    """`arrived`, in which the posts that a correction changes are just newer than the home."""
    shared = {t: arrived[t].join(stored[t], on="id", suffix="_stored") for t in LAYOUTS}
    held = pl.concat(posts.select("seen_at", "seen_at_stored") for posts in shared.values())
    if held.is_empty():
        return arrived
    file_at, held_at = held.max().row(0)
    home_at = max(held_at, index.last_seen(commit, until=datetime.now(UTC)) or held_at)
    tables = [layout for layout in LAYOUTS if arrived[layout].height]
    if file_at > home_at or _repeats_the_home(commit, tables, held.height, file_at):
        return arrived

    changes = {t: _changes(commit, delivery, parts, t, shared[t]) for t in tables}
    is_change = {t: pl.col("position").is_in(changes[t].implode()) for t in tables}
    threads = pl.concat(
        arrived[t].select(thread="id" if t is QUESTION else "filed_under", changed=is_change[t])
        for t in tables
    )
    if 2 * threads.filter("changed")["thread"].n_unique() <= threads["thread"].n_unique():
        return arrived
    newer = pl.lit(home_at + _INSTANT, TIME)
    return arrived | {
        t: arrived[t].with_columns(seen_at=pl.when(is_change[t]).then(newer).otherwise("seen_at"))
        for t in tables
    }


def _repeats_the_home(commit: Commit, tables: list[Layout], held: int, until: datetime) -> bool:
    """Whether `held` posts are most of those that the home's tables have up to that moment."""
    parts = list(commit.manifest.parts.values())
    total = sum(getattr(part, layout.table) for part in parts for layout in tables)
    if held < min(_FEW_POSTS, _SMALL_SHARE * total):
        return False
    return 2 * held > total or 2 * held > sum(
        commit.scan(layout, parts).select((pl.col(layout.time) <= until).sum()).collect().item()
        for layout in tables
    )


def _changes(
    commit: Commit, delivery: Delivery, parts: list[Part], layout: Layout, shared: pl.DataFrame
) -> pl.Series:
    """The positions of the shared posts that contradict the stored ones. Filling a gap does not."""
    ours = commit.scan(layout, parts).join(
        shared.lazy().select("position", pl.col("id").alias(layout.id), stated="stated_stored"),
        on=layout.id,
    )
    start, theirs = 0, []
    stated = delivery.outlines[layout].select("stated")
    for kept in delivery.rows[layout]:
        rows = kept(peek=True)
        theirs.append(rows.hstack(stated.slice(start, rows.height)).select(_claims(layout)))
        start += rows.height
    both = (
        ours.select("position", *_claims(layout))
        .collect(engine="streaming")
        .join(pl.concat(theirs), on=layout.id, suffix="_arrived")
    )
    differs = (
        pl.col(name) != pl.col(f"{name}_arrived") for name in layout.schema if name != layout.id
    )
    return both.filter(pl.any_horizontal(differs))["position"]


def _claims(layout: Layout) -> list[pl.Expr]:
    """A hash of what a post says in each column, so that no text is held. Null if it is silent."""
    claims = []
    for name, kind in layout.schema.items():
        # An API drops the milliseconds that a dump has, and a category may be a mere first tag.
        value = pl.col(name).dt.truncate("1s") if kind == TIME else pl.col(name)
        speaks = layout.states(name) if name == "category" else layout.speaks_of(name)
        claims.append(pl.when(speaks).then(value.hash()).alias(name))
    return claims
