"""One source, read to its end and set aside as versions of posts, before the home is touched."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import UNCATEGORISED
from yanswers_dag.raw.source import Source
from yanswers_dag.raw.spool import Kept, Spool
from yanswers_dag.raw.versions import as_versions
from yanswers_dag.store.schemas import ANSWER, KINDS, QUESTION, PostKind
from yanswers_dag.tables import TIME, Batch

MAX_CATEGORIES = 20_000


@dataclass
class Staged:
    source: Source
    spool: Spool
    # For each table, the versions as they came, by `batch`.
    versions: dict[PostKind, dict[int, Kept]] = field(default_factory=lambda: defaultdict(dict))
    # The few columns that a merge is planned from, with each version's `position` in its batch.
    # Only these need to fit in memory.
    outlines: dict[PostKind, pl.DataFrame] = field(default_factory=dict)
    # Set by `admit`: the id, time, category and `file` of the stored posts that have arrived again.
    held: dict[PostKind, pl.DataFrame] = field(default_factory=dict)
    # The questions that the source says are deleted, with `seen_at` and `batch`.
    deletions: pl.DataFrame = field(default_factory=pl.DataFrame)
    people: pl.DataFrame = field(default_factory=pl.DataFrame)
    # The batches that hold every answer of their questions.
    whole_batches: list[int] = field(default_factory=list)
    checkpoints: dict[str, Any] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def is_empty(self) -> bool:
        frames = (*self.outlines.values(), self.deletions, self.people)
        return all(frame.is_empty() for frame in frames)


def check_category_count(source: Source, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise YanswersError(
            f"{source.name} would give the home more than {MAX_CATEGORIES:,} categories, which is "
            "the limit. Check that its category column is the right one, or choose some "
            "categories with --category."
        )


def stage(source: Source, spool: Spool) -> Staged:
    staged = Staged(source, spool)
    outlines: dict[PostKind, list[pl.DataFrame]] = {kind: [] for kind in KINDS}
    deletions, people, acceptances = [], [], []
    categories: set[str] = set()
    # The empty batch gives every frame its columns, even if the source has nothing.
    for number, (batch, is_deleted) in enumerate(_parts(chain([Batch()], source.batches))):
        origin = {"seen_at": pl.lit(batch.seen_at).cast(TIME), "batch": pl.lit(number, pl.Int32)}
        for kind, posts in (QUESTION, batch.questions), (ANSWER, batch.answers):
            if posts.is_empty() and outlines[kind]:
                continue
            filed_under = "category" if kind is QUESTION else "question_id"
            marks = sorted({kind.id, kind.time, kind.author, kind.subject, filed_under})
            outline = posts.select(*marks, _size(posts), **origin, deleted=is_deleted)
            if "seen_at" in posts:  # A posted post comes as a version, dated when it was received.
                outline = outline.with_columns(posts["seen_at"])
            else:
                posts = as_versions(kind, posts, _stated(batch, kind, posts))
            outlines[kind].append(outline.with_row_index("position"))
            size = int(outline["size"].sum())
            staged.versions[kind][number] = spool.keep(posts.select(*kind.schema), size)
        deleted = pl.Series("question_id", batch.deleted_question_ids, pl.String)
        deletions.append(deleted.to_frame().with_columns(**origin))
        people.append(batch.people.with_columns(seen_at=origin["seen_at"]))
        acceptances.append(batch.answers["accepted_at"].drop_nulls())
        if batch.whole_threads:
            staged.whole_batches.append(number)
        staged.checkpoints.update(batch.checkpoints)
        staged.skipped.update(batch.skipped)
        if source.categories is None:
            categories.update(batch.questions["category"].unique())
            check_category_count(source, len(categories))

    whole = {kind: pl.concat(frames) for kind, frames in outlines.items()}
    latest = _latest(pl.concat([*(whole[kind][kind.time] for kind in KINDS), *acceptances]))
    dated = pl.col("seen_at").fill_null(pl.lit(latest, TIME))
    staged.outlines = {kind: frame.with_columns(dated) for kind, frame in whole.items()}
    staged.deletions = pl.concat(deletions).with_columns(dated)
    staged.people = pl.concat(people).with_columns(dated)
    return staged


def _parts(batches: Iterable[Batch]) -> Iterator[tuple[Batch, bool]]:
    """Each with whether its posts are deleted. Those go first, so that a living copy wins."""
    for batch in batches:
        if batch.marked_deleted:
            yield batch.marked_deleted, True
        yield batch, False


def _size(posts: pl.DataFrame) -> pl.Expr:
    """Of each row in memory, roughly."""
    text = pl.sum_horizontal(pl.col(pl.String).str.len_bytes())
    return (text.cast(pl.Int64) + 16 * posts.width).alias("size")


def _stated(batch: Batch, kind: PostKind, posts: pl.DataFrame) -> pl.Expr:
    """The columns in which a batch means what it says, even a blank, as a mask."""
    if batch.seen_at:  # The site itself.
        columns = set(kind.schema)
    else:  # A file: flags get cleared and some accounts deleted, but text stays.
        columns = {name for name, dtype in kind.schema.items() if dtype == pl.Boolean}
        if posts[kind.author].count():
            columns.add(kind.author)
    mask = pl.lit(kind.mask(columns - batch.lacks), pl.Int32)
    if kind is QUESTION and "category" not in batch.lacks:
        has_category = pl.col("category") != UNCATEGORISED
        return pl.when(has_category).then(mask | kind.mask(["category"])).otherwise(mask)
    return mask


def _latest(times: pl.Series) -> Any:
    """When a file was made, as far as its posts tell."""
    now = datetime.now(UTC)
    # One post dated 2099 must not make every later export look older than this one.
    return times.filter(times <= now).max() or times.max() or now
