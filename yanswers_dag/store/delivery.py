"""One source, read to its end and set aside, before the home is touched."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.store.layout import ANSWER, LAYOUTS, QUESTION, Layout
from yanswers_dag.store.source import Source
from yanswers_dag.store.spool import Kept, Spool
from yanswers_dag.tables import TIME, Batch

MAX_CATEGORIES = 20_000
_POSTS_BETWEEN_REPORTS = 500_000

log = logging.getLogger(__name__)


def check_category_count(source: Source, count: int) -> None:
    if count > MAX_CATEGORIES:
        raise YanswersError(
            f"{source.name} would give the home more than {MAX_CATEGORIES:,} categories, which is "
            "the limit. Check that its category column is the right one, or choose some "
            "categories with --category."
        )


def _meant_blanks(source: Source, batch: Batch, layout: Layout) -> set[str]:
    """The columns in which this batch's blank means "none", rather than "not known here"."""
    if source.posted:  # A post sent again may leave out whatever has not changed.
        return {"closed", "accepted"}
    if batch.seen_at is None:  # A file: accounts get deleted and flags cleared, but text stays.
        return {layout.author, "closed", "restricted", "accepted"} - getattr(batch, "lacks", set())
    return set(layout.schema) - {"accepted_at"} - getattr(batch, "lacks", set())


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
    posts = reported = 0
    # The empty batch gives every frame its columns, even if the source has nothing.
    for number, batch in enumerate(chain([Batch()], source.batches)):
        origin = {"seen_at": pl.lit(batch.seen_at).cast(TIME), "batch": pl.lit(number, pl.Int32)}
        for layout, frame in ((QUESTION, batch.questions), (ANSWER, batch.answers)):
            stated = pl.lit(layout.mask(_meant_blanks(source, batch, layout)), pl.UInt16)
            outline = frame.select(*layout.outline(), layout.size())
            outlines[layout].append(outline.with_columns(**origin, stated=stated))
            if frame.height:
                delivery.rows[layout].append(spool.keep(frame, int(outline["size"].sum())))
            posts += frame.height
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
        if posts - reported >= _POSTS_BETWEEN_REPORTS:
            log.info("Read %s posts", f"{(reported := posts):,}")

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
