"""Sets the posts of a delivery that may come in beside the stored posts that they concern."""

import math
from collections import Counter
from typing import NamedTuple

import polars as pl

from yanswers_dag.raw import index, placement
from yanswers_dag.raw.commit import Commit
from yanswers_dag.raw.corrections import date_corrections
from yanswers_dag.raw.delivery import Delivery
from yanswers_dag.raw.strangers import find_strangers
from yanswers_dag.raw.versions import STORED
from yanswers_dag.store.keys import choose_categories
from yanswers_dag.store.layout import ANSWER, LAYOUTS, QUESTION, Frames, Layout
from yanswers_dag.store.manifest import Part

STRANGER = "id belongs to a different stored post"
# A site that the home already follows is not refused over a few posts that its staff rewrote.
_REWRITTEN_BY_STAFF = 5


class Admitted(NamedTuple):
    # The stored parts that may gain, lose or change a post.
    parts: list[Part]
    # The outline of each post of those parts, of each admitted post and of each deletion. A post's
    # `position` counts through the stored rows and on through the delivery's.
    versions: Frames
    skipped: Counter[str]


def admit(commit: Commit, delivery: Delivery) -> Admitted:
    parts, deleted = _concerned(commit, delivery)
    stored = {layout: _stored_outline(commit, layout, parts) for layout in LAYOUTS}
    arrived = {
        layout: delivery.outlines[layout].with_row_index("position", stored[layout].height)
        for layout in LAYOUTS
    }
    kept = _without_strangers(commit, delivery, arrived, stored)
    strangers = sum(arrived[layout].height - kept[layout].height for layout in LAYOUTS)
    if delivery.source.stamp:  # Only a file does not tell how new it is.
        kept = date_corrections(commit, delivery, parts, kept, stored)
    if delivery.source.categories is not None:
        kept = _in_chosen_categories(commit, delivery, kept, stored)
    questions = _versions(stored[QUESTION], kept[QUESTION], deleted[QUESTION], delivery.deletions)
    answers = _versions(stored[ANSWER], kept[ANSWER], deleted[ANSWER]).drop("time")
    return Admitted(parts, {QUESTION: questions, ANSWER: answers}, Counter({STRANGER: strangers}))


def _among(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(values.implode())


def _concerned(commit: Commit, delivery: Delivery) -> tuple[list[Part], Frames]:
    """The stored parts, and the earlier deletions of ids that have now arrived again."""
    questions, answers = delivery.outlines[QUESTION], delivery.outlines[ANSWER]
    ids = {
        QUESTION: pl.concat(
            [questions["id"], answers["filed_under"], delivery.deletions["id"]]
        ).unique(),
        ANSWER: answers["id"],
    }
    known = {
        layout: index.look_up(commit.home, commit.manifest, layout, "id", ids[layout])
        for layout in LAYOUTS
    }
    numbers = {n for entries in known.values() for n in entries["part"].drop_nulls().unique()}
    last = placement.last_parts(commit.manifest)
    numbers.update(last[name].number for name in questions["filed_under"].unique() if name in last)
    deleted = {
        layout: entries.filter(pl.col("part").is_null()).select("id", "seen_at", batch=STORED)
        for layout, entries in known.items()
    }
    return [commit.manifest.parts[number] for number in sorted(numbers)], deleted


def _stored_outline(commit: Commit, layout: Layout, parts: list[Part]) -> pl.DataFrame:
    # Sizes steer only how work is cut up, so a part's average does, and no body need be read.
    sizes = pl.DataFrame(
        [(part.number, part.size // (part.questions + part.answers)) for part in parts],
        {"part": pl.Int32, "size": pl.Int64},
        orient="row",
    )
    entries = index.look_up(commit.home, commit.manifest, layout, "part", sizes["part"])
    return (
        commit.scan(layout, parts)
        .select(layout.outline())
        .collect()
        .join(entries.join(sizes, on="part"), on="id", how="left", maintain_order="left")
        .rename({"part": "was_in"})
        .with_columns(batch=STORED)
        .with_row_index("position")
    )


def _without_strangers(
    commit: Commit, delivery: Delivery, arrived: Frames, stored: Frames
) -> Frames:
    source = delivery.source
    tolerated: float = _REWRITTEN_BY_STAFF if source.name in commit.manifest.sources else 0
    if source.posted:  # Nobody could take these posts back, so they must not block runs.
        tolerated = math.inf
    questions, answers = (
        find_strangers(commit.home, source.name, layout, arrived[layout], stored[layout], tolerated)
        for layout in LAYOUTS
    )
    return {
        QUESTION: arrived[QUESTION].filter(~_among("id", questions)),
        ANSWER: arrived[ANSWER].filter(~_among("id", answers), ~_among("filed_under", questions)),
    }


def _in_chosen_categories(
    commit: Commit, delivery: Delivery, arrived: Frames, stored: Frames
) -> Frames:
    """The threads that are in a chosen category, or have just left one."""
    names = {*arrived[QUESTION]["filed_under"].unique(), *placement.last_parts(commit.manifest)}
    source = delivery.source
    chosen = choose_categories(source.categories or (), names, must_exist=not source.live)
    both = pl.concat(frames[QUESTION].select("id", "filed_under") for frames in (arrived, stored))
    ids = both.filter(pl.col("filed_under").is_in(chosen))["id"]
    return {
        QUESTION: arrived[QUESTION].filter(_among("id", ids)),
        ANSWER: arrived[ANSWER].filter(_among("filed_under", ids)),
    }


def _versions(stored: pl.DataFrame, arrived: pl.DataFrame, *deleted: pl.DataFrame) -> pl.DataFrame:
    posts = (frame.with_columns(is_deletion=False) for frame in (stored, arrived))
    deletions = (frame.with_columns(is_deletion=True) for frame in deleted)
    versions = pl.concat([*posts, *deletions], how="diagonal").drop("author", "subject")
    return versions.with_columns(pl.col("stated").fill_null(0))
