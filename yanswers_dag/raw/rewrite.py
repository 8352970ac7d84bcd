"""Carries out a plan: sorts the posts into rounds that fit in memory, and writes changed parts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from yanswers_dag.raw import index
from yanswers_dag.raw.commit import Commit
from yanswers_dag.raw.delivery import Delivery
from yanswers_dag.raw.merged import Merged
from yanswers_dag.raw.plan import Plan
from yanswers_dag.raw.spool import Kept, Spool
from yanswers_dag.raw.versions import fold
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.layout import ANSWER, LAYOUTS, QUESTION, Layout
from yanswers_dag.store.manifest import Part

OUTDATED = "older than the stored version of the post"
ROUND_BYTES = 96 << 20


def rewrite(commit: Commit, plan: Plan, delivery: Delivery, spool: Spool) -> Merged:
    round_of = _rounds(plan)
    piles = {
        layout: _sort_into_rounds(
            _rows(commit, layout, plan.parts, delivery), plan.labels[layout], round_of, spool
        )
        for layout in LAYOUTS
    }
    left = {
        layout: labels.filter(pl.col("was_in").ne_missing(pl.col("part"))).drop_nulls("was_in")
        for layout, labels in plan.labels.items()
    }
    disturbed = {n for rows in left.values() for n in (*rows["was_in"], *rows["part"])} - {None}
    merged = Merged(
        deleted_questions=left[QUESTION]["part"].null_count(),
        deleted_answers=left[ANSWER]["part"].null_count(),
        skipped=delivery.skipped + plan.skipped,
    )
    for number in disturbed - plan.categories.keys():
        merged.changed.add(partition_key(commit.manifest.parts.pop(number).category))
    for number in sorted(piles[QUESTION]):
        posts = {layout: _fold(layout, piles[layout][number]) for layout in LAYOUTS}
        merged += _write_changed(commit, plan, posts, disturbed)
    for layout in LAYOUTS:
        index.record(commit, layout, plan.entries[layout])
    return merged


def _rounds(plan: Plan) -> pl.DataFrame:
    sizes = pl.concat(labels.select("part", "size") for labels in plan.labels.values())
    by_part = sizes.drop_nulls("part").group_by("part").sum().sort("part")
    return by_part.select("part", round=pl.col("size").cum_sum() // ROUND_BYTES)


def _rows(
    commit: Commit, layout: Layout, parts: list[Part], delivery: Delivery
) -> Iterator[pl.DataFrame]:
    """The posts in the order of the plan's labels, a bounded piece at a time."""
    pieces, size = defaultdict(list), 0
    for part in parts:
        size += part.size
        pieces[size // ROUND_BYTES].append(part)
    for piece in pieces.values():
        yield commit.scan(layout, piece).collect()
    for kept in delivery.rows[layout]:
        yield kept().with_columns(revision=pl.lit(None, pl.Int64))


def _sort_into_rounds(
    frames: Iterable[pl.DataFrame], labels: pl.DataFrame, round_of: pl.DataFrame, spool: Spool
) -> defaultdict[int, list[Kept]]:
    labels = labels.join(round_of, on="part", how="left", maintain_order="left")
    piles, start = defaultdict(list), 0
    for frame in frames:
        labelled = frame.hstack(labels.slice(start, frame.height)).drop_nulls("part")
        start += frame.height
        for (number,), pile in labelled.partition_by("round", as_dict=True).items():
            piles[number].append(spool.keep(pile, int(pile["size"].sum())))
    return piles


def _fold(layout: Layout, pile: list[Kept]) -> pl.DataFrame:
    if pile:
        return fold(layout, pl.concat(kept() for kept in pile))
    nothing = layout.scan([]).collect()
    return fold(layout, nothing.with_columns(part=pl.lit(None, pl.Int32), newest=0))


def _write_changed(
    commit: Commit, plan: Plan, posts: dict[Layout, pl.DataFrame], disturbed: set[int]
) -> Merged:
    is_changed = pl.col("is_new") | pl.col("is_updated")
    edited = {n for frame in posts.values() for n in frame.filter(is_changed)["part"].unique()}
    numbers = sorted(edited | disturbed.intersection(posts[QUESTION]["part"].unique()))
    revision = pl.when(is_changed).then(commit.revision).otherwise("revision").alias("revision")
    files, sizes = {}, Counter[int]()
    for layout, frame in posts.items():
        rows = frame.filter(pl.col("part").is_in(numbers)).sort("part", layout.time, layout.id)
        extents = rows.group_by("part", maintain_order=True).agg(pl.len(), layout.size().sum())
        rows = rows.select(*layout.schema, revision)
        files[layout], start = dict.fromkeys(numbers, rows.clear()), 0
        for number, length, size in extents.iter_rows():
            files[layout][number] = rows.slice(start, length)
            sizes[number] += size
            start += length

    def write(number: int) -> Part:
        category = plan.categories[number]
        name = commit.new_file_name(partition_key(category))
        for layout in LAYOUTS:
            commit.write(f"{layout.table}/{name}", files[layout][number])
        questions, answers = (files[layout][number].height for layout in LAYOUTS)
        return Part(number, category, name, questions, answers, sizes[number])

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        commit.manifest.parts.update(zip(numbers, pool.map(write, numbers), strict=True))

    def count(layout: Layout, verdict: str) -> int:
        return int(posts[layout][verdict].sum())

    return Merged(
        {partition_key(plan.categories[number]) for number in numbers},
        new_questions=count(QUESTION, "is_new"),
        new_answers=count(ANSWER, "is_new"),
        updated_questions=count(QUESTION, "is_updated"),
        updated_answers=count(ANSWER, "is_updated"),
        skipped=+Counter({OUTDATED: sum(count(layout, "is_outdated") for layout in LAYOUTS)}),
    )
