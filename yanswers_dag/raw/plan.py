"""Works out what a delivery does to the raw crawl, before anything is written."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from yanswers_dag.raw import index, placement
from yanswers_dag.raw.admission import admit
from yanswers_dag.raw.commit import Commit
from yanswers_dag.raw.delivery import Delivery, check_category_count
from yanswers_dag.raw.merged import ORPHAN
from yanswers_dag.raw.versions import STORED
from yanswers_dag.store.layout import ANSWER, LAYOUTS, QUESTION, Frames
from yanswers_dag.store.manifest import Part

REPEATED = "id given more than once (the last row wins)"

_HAS_ARRIVED = (pl.col("batch") != STORED) & ~pl.col("is_deletion")


@dataclass
class Plan:
    # The stored parts that are concerned.
    parts: list[Part]
    # For each table, a row for every stored post of those parts and then for every arrived one,
    # in their order: `part` (null: leave it out), `was_in`, `rank`, `newest`, `stated` and `size`.
    labels: Frames
    # New index entries.
    entries: Frames
    # The category of every part that posts go to.
    categories: dict[int, str]
    skipped: Counter[str]
    # Whether any arrived post could be used.
    is_usable: bool


def make_plan(commit: Commit, delivery: Delivery) -> Plan:
    parts, versions, skipped = admit(commit, delivery)
    # Each step replaces the frame before it, as these are what fills memory.
    questions, answers = placement.judge_questions(versions.pop(QUESTION)), versions.pop(ANSWER)
    living = questions.drop_nulls("category")["id"].implode()
    before = answers.height
    answers = answers.filter(~_HAS_ARRIVED | pl.col("filed_under").is_in(living))
    skipped[ORPHAN] = before - answers.height
    questions = placement.place_questions(questions, answers, commit.manifest)
    answers = placement.place_answers(answers, questions, delivery.whole_batches)
    placed = {QUESTION: questions, ANSWER: answers}

    arrivals = [frame.select(pl.col("newest").filter(_HAS_ARRIVED)) for frame in placed.values()]
    if delivery.source.stamp:  # Crawls and posters repeat a post whenever it changes.
        skipped[REPEATED] = sum(posts.height - posts.n_unique() for posts in arrivals)
    categories = dict(questions.select("part", "category").drop_nulls().unique().rows())
    others = {part.category for part in commit.manifest.parts.values()}
    check_category_count(delivery.source, len(others.union(categories.values())))
    rows = {
        layout: sum(getattr(part, layout.table) for part in parts)
        + delivery.outlines[layout].height
        for layout in LAYOUTS
    }
    return Plan(
        parts,
        {layout: _labels(placed[layout], rows[layout]) for layout in LAYOUTS},
        {layout: _entries(placed[layout]) for layout in LAYOUTS},
        categories,
        +skipped,
        is_usable=any(posts.height for posts in arrivals),
    )


def _labels(versions: pl.DataFrame, rows: int) -> pl.DataFrame:
    posts = versions.select("position", "part", "was_in", "rank", "newest", "stated", "size")
    posts = posts.drop_nulls("position")
    where = pl.repeat(None, rows, dtype=pl.UInt32, eager=True)
    where.scatter(posts["position"], pl.int_range(posts.height, dtype=pl.UInt32, eager=True))
    return posts.drop("position").select(pl.all().gather(where))


def _entries(versions: pl.DataFrame) -> pl.DataFrame:
    """The index entries that are new or differ from the stored ones."""
    # Few posts have versions that state different columns, so only those are grouped.
    mixed = (
        versions.select("newest", "stated", last=pl.col("stated").gather("newest"))
        .filter(pl.col("stated") != pl.col("last"))
        .group_by("newest")
        .agg((pl.col("stated") | pl.col("last")).bitwise_or())
    )
    ever_stated = versions["stated"].clone().scatter(mixed["newest"], mixed["stated"])
    is_same = (
        (pl.col("batch") == STORED)
        & pl.col("part").eq_missing(pl.col("was_in"))
        & (pl.col("seen_at") == pl.col("seen_at").gather("newest"))
        & (pl.col("stated") == pl.col("ever_stated"))
    )
    versions = versions.with_columns(
        ever_stated=pl.when(pl.col("part").is_null())
        .then(0)
        .otherwise(ever_stated.gather(versions["newest"]))
    )
    unchanged = versions.select(pl.col("newest").filter(is_same)).to_series().implode()
    return (
        versions.select("id", "part", "seen_at", "rank", "newest", stated="ever_stated")
        .filter(pl.col("rank") == pl.col("newest"), ~pl.col("newest").is_in(unchanged))
        .select(*index.ENTRIES)
    )
