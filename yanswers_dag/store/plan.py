"""Works out what a delivery does to the raw crawl, before anything is written."""

import math
from collections import Counter
from dataclasses import dataclass

import polars as pl

from yanswers_dag.store import index, placement
from yanswers_dag.store.commit import Commit
from yanswers_dag.store.delivery import Delivery, check_category_count
from yanswers_dag.store.keys import choose_categories
from yanswers_dag.store.layout import ANSWER, LAYOUTS, QUESTION, Layout
from yanswers_dag.store.manifest import Part
from yanswers_dag.store.strangers import find_strangers
from yanswers_dag.store.versions import STORED

ORPHAN = "answer to a question that is not there"
REPEATED = "id given more than once (the last row wins)"
STRANGER = "id belongs to a different stored post"
# A site that the home already follows is not refused over a few posts that its staff rewrote.
_REWRITTEN_BY_STAFF = 5

Frames = dict[Layout, pl.DataFrame]


@dataclass
class Plan:
    # The stored parts that are concerned.
    parts: list[Part]
    # For each table, a row for every stored post of those parts and then for every arrived one,
    # in their order: `part` (null: leave it out), `was_in`, `rank`, `stated` and `size`.
    labels: Frames
    # New index entries.
    entries: Frames
    # The category of every part that posts go to.
    categories: dict[int, str]
    skipped: Counter[str]
    # Whether any arrived post could be used.
    is_usable: bool


def _among(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(values.implode())


def make_plan(commit: Commit, delivery: Delivery) -> Plan:
    parts, deleted_before = _concerned(commit, delivery)
    stored = {layout: _stored_outline(commit, layout, parts) for layout in LAYOUTS}
    arrived = {
        layout: delivery.outlines[layout].with_row_index("position", stored[layout].height)
        for layout in LAYOUTS
    }
    skipped: Counter[str] = Counter()
    arrived = _without_strangers(commit, delivery, arrived, stored, skipped)
    if delivery.source.categories is not None:
        arrived = _in_chosen_categories(commit, delivery, arrived, stored)

    questions = placement.judge_questions(
        _versions(stored[QUESTION], arrived[QUESTION], deleted_before[QUESTION], delivery.deletions)
    )
    living = questions.filter(pl.col("category").is_not_null())
    has_question = arrived[ANSWER].select(_among("filed_under", living["id"])).to_series()
    skipped[ORPHAN] = int((~has_question).sum())
    arrived[ANSWER] = arrived[ANSWER].filter(has_question)
    answers = _versions(stored[ANSWER], arrived[ANSWER], deleted_before[ANSWER])
    questions = placement.place_questions(questions, answers, commit.manifest)
    placed = {
        QUESTION: questions,
        ANSWER: placement.place_answers(answers, questions, delivery.whole_batches),
    }
    if delivery.source.stamp:  # Crawls and posters repeat a post whenever it changes.
        skipped[REPEATED] = sum(_repeats(versions) for versions in placed.values())

    categories = dict(questions.select("part", "category").drop_nulls().unique().rows())
    others = {part.category for part in commit.manifest.parts.values()}
    check_category_count(delivery.source, len(others.union(categories.values())))
    rows = {layout: stored[layout].height + delivery.outlines[layout].height for layout in LAYOUTS}
    return Plan(
        parts,
        {layout: _labels(placed[layout], rows[layout]) for layout in LAYOUTS},
        {layout: _entries(placed[layout]) for layout in LAYOUTS},
        categories,
        +skipped,
        is_usable=any(frame.height for frame in arrived.values()),
    )


def _concerned(commit: Commit, delivery: Delivery) -> tuple[list[Part], Frames]:
    """The parts that may gain, lose or change a post, and the earlier deletions that matter."""
    questions, answers = delivery.outlines[QUESTION], delivery.outlines[ANSWER]
    ids = {
        QUESTION: pl.concat([questions["id"], answers["filed_under"], delivery.deletions["id"]]),
        ANSWER: answers["id"],
    }
    known = {layout: index.look_up(commit, layout, _among("id", ids[layout])) for layout in LAYOUTS}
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
    entries = index.look_up(commit, layout, _among("part", sizes["part"])).join(sizes, on="part")
    return (
        layout.scan([commit.home.raw / layout.table / part.file for part in parts])
        .select(layout.outline())
        .collect()
        .join(entries, on="id", how="left", maintain_order="left")
        .rename({"part": "was_in"})
        .with_columns(batch=STORED)
        .with_row_index("position")
    )


def _without_strangers(
    commit: Commit, delivery: Delivery, arrived: Frames, stored: Frames, skipped: Counter[str]
) -> Frames:
    source = delivery.source
    tolerated: float = _REWRITTEN_BY_STAFF if source.name in commit.manifest.sources else 0
    if source.posted:  # Nobody could take these posts back, so they must not block runs.
        tolerated = math.inf
    questions, answers = (
        find_strangers(commit.home, source.name, layout, arrived[layout], stored[layout], tolerated)
        for layout in LAYOUTS
    )
    kept = {
        QUESTION: arrived[QUESTION].filter(~_among("id", questions)),
        ANSWER: arrived[ANSWER].filter(~_among("id", answers), ~_among("filed_under", questions)),
    }
    skipped[STRANGER] = sum(arrived[layout].height - kept[layout].height for layout in LAYOUTS)
    return kept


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
    versions = pl.concat([*posts, *deletions], how="diagonal")
    return versions.with_columns(pl.col("stated").fill_null(0))


def _repeats(versions: pl.DataFrame) -> int:
    posts = versions["newest"].filter((versions["batch"] != STORED) & ~versions["is_deletion"])
    return len(posts) - posts.n_unique()


def _labels(versions: pl.DataFrame, rows: int) -> pl.DataFrame:
    posts = versions.select("position", "part", "was_in", "rank", "stated", "size")
    posts = posts.drop_nulls("position")
    where = pl.repeat(None, rows, dtype=pl.UInt32, eager=True)
    where.scatter(posts["position"], pl.int_range(posts.height, dtype=pl.UInt32, eager=True))
    return posts.drop("position").select(pl.all().gather(where))


def _entries(versions: pl.DataFrame) -> pl.DataFrame:
    """The index entries that are new or differ from the stored ones."""
    versions = versions.select(*index.ENTRIES, "rank", "newest", "batch", "was_in")
    is_newest = pl.col("rank") == pl.col("newest")
    earlier = versions.filter(~is_newest).group_by("newest").agg(also=pl.col("stated").bitwise_or())
    stated = pl.col("stated") | pl.col("also").fill_null(0)
    stored = versions.filter(pl.col("batch") == STORED).with_columns(part="was_in")
    return (
        versions.filter(is_newest)
        .join(earlier, on="newest", how="left", maintain_order="left")
        .with_columns(stated=pl.when(pl.col("part").is_null()).then(0).otherwise(stated))
        .join(stored, on=["newest", "part", "seen_at", "stated"], how="anti", nulls_equal=True)
        .select(*index.ENTRIES)
    )
