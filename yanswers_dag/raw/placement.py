"""Decides, from outlines alone, which posts live on and in which part.

A frame of versions has a row for each stored post, arrived post and deletion that is concerned.
"""

from collections.abc import Sequence

import polars as pl

from yanswers_dag.store.layout import QUESTION
from yanswers_dag.store.manifest import Manifest, Part

# A category is cut into parts of about this size, so that adding to a huge one rewrites little.
PART_BYTES = 16 << 20
# What a thread counts for at least: its answers may be still to come.
_SMALLEST_THREAD_BYTES = 2048


def _newest(column: str) -> pl.Expr:
    return pl.col(column).gather("newest")


def _ranked(versions: pl.DataFrame) -> pl.DataFrame:
    """Oldest first, with each row's `rank` and the rank of its post's `newest` version."""
    return (
        versions.sort("seen_at", "batch", maintain_order=True)
        .with_row_index("rank")
        .with_columns(newest=pl.col("rank").max().over("id"))
    )


def judge_questions(versions: pl.DataFrame) -> pl.DataFrame:
    """Adds the ranks, and the `category` that each question ends in: null if it is deleted."""
    deciding = pl.when("speaks").then("rank").max().over("newest").fill_null(pl.col("newest"))
    return (
        _ranked(versions)
        .with_columns(category="filed_under")
        .with_columns(speaks=QUESTION.speaks_of("category"))
        .with_columns(pl.col("category").gather(deciding))
        .with_columns(category=pl.when(~_newest("is_deletion")).then("category"))
    )


def last_parts(manifest: Manifest) -> dict[str, Part]:
    """The part of each category that takes new threads."""
    return {part.category: part for _, part in sorted(manifest.parts.items())}


def place_questions(
    questions: pl.DataFrame, answers: pl.DataFrame, manifest: Manifest
) -> pl.DataFrame:
    """Adds `part`. A thread stays where it is, unless it is new to its category."""
    stays = pl.col("was_in").is_not_null() & (pl.col("filed_under") == pl.col("category"))
    questions = questions.with_columns(part=pl.when(stays).then("was_in").max().over("newest"))
    last = pl.DataFrame(
        [(p.category, p.number, _weight(p)) for p in last_parts(manifest).values()],
        {"category": pl.String, "last": pl.Int32, "filled": pl.Int64},
        orient="row",
    )
    answer_sizes = answers.group_by(id="filed_under").agg(answers=pl.col("size").sum())
    weight = (pl.col("size") + pl.col("answers").fill_null(0)).clip(_SMALLEST_THREAD_BYTES)
    start = pl.col("filled").fill_null(0) + (weight.cum_sum() - weight).over("category")
    fresh = max(manifest.parts, default=0) + pl.struct("category", "slot").rank("dense")
    newcomers = (
        questions.filter(
            pl.col("rank") == pl.col("newest"),
            pl.col("part").is_null(),
            pl.col("category").is_not_null(),
        )
        .join(answer_sizes, on="id", how="left")
        .join(last, on="category", how="left")
        .sort("time", "id")
        .with_columns(slot=start // PART_BYTES)
        .select("newest", to=pl.when(pl.col("slot") == 0).then("last").fill_null(fresh))
    )
    placed = questions.join(newcomers, on="newest", how="left", maintain_order="left")
    return placed.with_columns(part=pl.coalesce("part", "to").cast(pl.Int32)).drop("to")


def _weight(part: Part) -> int:
    return max(part.size, part.questions * _SMALLEST_THREAD_BYTES)


def place_answers(
    versions: pl.DataFrame, questions: pl.DataFrame, whole_batches: Sequence[int]
) -> pl.DataFrame:
    """Adds the ranks and `part`: that of the answer's question, or null if either is deleted.

    An answer is deleted too if its whole thread has since been seen without it.
    """
    is_newest = pl.col("rank") == pl.col("newest")
    is_whole = (
        pl.when("is_deletion").then(is_newest).otherwise(pl.col("batch").is_in(whole_batches))
    )
    parts = questions.filter(is_newest).select("part", filed_under="id")
    seen_whole = (
        questions.filter(is_whole)
        .filter(pl.col("id").is_last_distinct())
        .select(filed_under="id", whole_at="seen_at", whole_batch="batch")
    )
    threads = parts.join(seen_whole, on="filed_under", how="left")
    seen_at, whole_at = pl.col("seen_at"), pl.col("whole_at")
    is_missed = (whole_at > seen_at) | (
        (whole_at == seen_at) & (pl.col("whole_batch") > pl.col("batch"))
    )
    is_missed &= is_newest
    versions = _ranked(versions)
    thread = versions.select("filed_under").join(
        threads, on="filed_under", how="left", maintain_order="left"
    )
    return (
        versions.drop("filed_under")
        .hstack(thread.drop("filed_under"))
        .with_columns(
            part=pl.when(~is_missed.fill_null(False)).then("part"),
            seen_at=pl.when(is_missed).then(whole_at).otherwise(seen_at),
        )
        .with_columns(_newest("part"))
        .drop("whole_at", "whole_batch")
    )
