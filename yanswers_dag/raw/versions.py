"""Makes one post out of its versions: the stored one and those that have just arrived."""

import polars as pl

from yanswers_dag.store.layout import ANSWER, Layout

# The `batch` of a version that is already stored. It loses a tie in time.
STORED = -1


def fold(layout: Layout, versions: pl.DataFrame) -> pl.DataFrame:
    """Each column comes from the newest version that speaks of it.

    `versions` has the table's columns, `revision` if stored, and from the plan `part`, `stated`,
    `rank` and `newest`. The result has a row for each id, and three more columns:
    `is_new`, `is_updated`, and `is_outdated` where a change was refused for being older.
    """
    is_repeated = versions["newest"].is_duplicated()
    single = versions.filter(~is_repeated).with_columns(
        is_new=pl.col("revision").is_null(), is_updated=False, is_outdated=False
    )
    if not is_repeated.any():
        return single
    folded = _fold_repeated(layout, versions.filter(is_repeated))
    return pl.concat([single, folded.select(single.columns)])


def _fold_repeated(layout: Layout, versions: pl.DataFrame) -> pl.DataFrame:
    # With each id's versions side by side, oldest first, folding is a forward fill.
    versions = versions.sort("newest", "rank")
    row = pl.int_range(pl.len(), dtype=pl.UInt32)
    post = pl.col("newest")
    is_first, is_last = post.ne_missing(post.shift()), post == pl.col("rank")
    is_stored = pl.col("revision").is_not_null()

    def carried(column: str, resets: pl.Expr | bool = False) -> pl.Expr:
        speaks = is_first | layout.speaks_of(column) | resets
        return pl.col(column).gather(pl.when(speaks).then(row).forward_fill())

    author = carried(layout.author)
    resets = {layout.author_name: author.ne_missing(author.shift())}
    if layout is ANSWER:
        resets["accepted_at"] = ~carried("accepted")
    columns = layout.schema.names()
    so_far = versions.with_columns(carried(name, resets.get(name, False)) for name in columns)

    last_row = versions.select(pl.when(is_last).then(row).backward_fill()).to_series()
    final = so_far[last_row]
    differs = {name: pl.col(name).ne_missing(final[name]) for name in columns}
    overruled = pl.any_horizontal(differs[name] & layout.speaks_of(name) for name in columns)
    verdicts = (
        versions.select(
            "revision",
            post=last_row,
            is_updated=is_stored & pl.any_horizontal(differs.values()),
            is_outdated=overruled & final["revision"].is_not_null(),
        )
        .group_by("post", maintain_order=True)
        .agg(pl.col("revision").max(), pl.col("is_updated", "is_outdated").any())
    )
    return so_far[verdicts["post"]].with_columns(verdicts).with_columns(is_new=~is_stored)
