"""One source, read to its end and set aside, before the home is touched."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import UNCATEGORISED
from yanswers_dag.raw.source import Source
from yanswers_dag.raw.spool import Kept, Spool
from yanswers_dag.store.layout import ANSWER, LAYOUTS, QUESTION, Layout
from yanswers_dag.tables import TIME, Batch

MAX_CATEGORIES = 20_000


def check_category_count(source: Source, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise YanswersError(
            f"{source.name} would give the home more than {MAX_CATEGORIES:,} categories, which is "
            "the limit. Check that its category column is the right one, or choose some "
            "categories with --category."
        )


def _stated(source: Source, batch: Batch, layout: Layout, posts: pl.DataFrame) -> pl.Expr:
    """The columns in which a post means what it says, even a blank, as a mask."""
    if source.posted:  # A post sent again may leave out whatever has not changed.
        columns = {"closed", "accepted"}
    elif batch.seen_at:  # The site itself.
        columns = set(layout.schema) - {"accepted_at"}
    else:  # A file: flags get cleared and some accounts deleted, but text stays.
        columns = {"closed", "restricted", "accepted"}
        if posts[layout.author].count():
            columns.add(layout.author)
    mask = pl.lit(layout.mask(columns - batch.lacks), pl.UInt16)
    if layout is QUESTION and "category" not in batch.lacks:
        has_category = pl.col("category") != UNCATEGORISED
        return pl.when(has_category).then(mask | layout.mask(["category"])).otherwise(mask)
    return mask


@dataclass
class Delivery:
    source: Source
    # For each table, the rows as they came and an outline of them in the same order.
    rows: dict[Layout, list[Kept]] = field(default_factory=lambda: {t: [] for t in LAYOUTS})
    outlines: dict[Layout, pl.DataFrame] = field(default_factory=dict)
    # Questions that the source says are deleted: id, seen_at, batch.
    deletions: pl.DataFrame = field(default_factory=pl.DataFrame)
    whole_batches: list[int] = field(default_factory=list)
    checkpoints: dict[str, Any] = field(default_factory=dict)
    skipped: Counter[str] = field(default_factory=Counter)

    @property
    def is_empty(self) -> bool:
        return all(frame.is_empty() for frame in (*self.outlines.values(), self.deletions))


def receive(source: Source, spool: Spool) -> Delivery:
    delivery = Delivery(source)
    outlines: dict[Layout, list[pl.DataFrame]] = {layout: [] for layout in LAYOUTS}
    deletions, acceptances = [], []
    categories: set[str] = set()
    # The empty batch gives every frame its columns, even if the source has nothing.
    for number, batch in enumerate(chain([Batch()], source.batches)):
        origin = {"seen_at": pl.lit(batch.seen_at).cast(TIME), "batch": pl.lit(number, pl.Int32)}
        for layout, frame in ((QUESTION, batch.questions), (ANSWER, batch.answers)):
            stated = _stated(source, batch, layout, frame)
            outline = frame.select(*layout.outline(), layout.size(), **origin, stated=stated)
            outlines[layout].append(outline)
            if frame.height:
                delivery.rows[layout].append(spool.keep(frame, int(outline["size"].sum())))
        deleted = pl.DataFrame({"id": batch.deleted_question_ids}, {"id": pl.String})
        deletions.append(deleted.with_columns(**origin))
        acceptances.append(batch.answers["accepted_at"].drop_nulls())
        if batch.whole_threads:
            delivery.whole_batches.append(number)
        delivery.checkpoints.update(batch.checkpoints)
        delivery.skipped.update(batch.skipped)
        if source.categories is None:
            categories.update(batch.questions["category"].unique())
            check_category_count(source, len(categories))

    whole = {layout: pl.concat(frames) for layout, frames in outlines.items()}
    latest = _latest(pl.concat([*(frame["time"] for frame in whole.values()), *acceptances]))
    dated = pl.col("seen_at").fill_null(pl.lit(latest, TIME))
    delivery.outlines = {layout: frame.with_columns(dated) for layout, frame in whole.items()}
    delivery.deletions = pl.concat(deletions).with_columns(dated)
    return delivery


def _latest(times: pl.Series) -> Any:
    """When a file was made, as far as its posts tell."""
    now = datetime.now(UTC)
    # One post dated 2099 must not make every later export look older than this one.
    return times.filter(times <= now).max() or times.max() or now
