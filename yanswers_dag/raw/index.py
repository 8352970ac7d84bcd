"""For every id ever stored: its part (null once deleted) and when a source last showed it.

This is kept apart from the posts, because seeing a post again unchanged must be remembered, or an
older export could undo it, yet must not rewrite its category.
"""

from datetime import datetime

import polars as pl

from yanswers_dag.home import Home
from yanswers_dag.raw.commit import Commit
from yanswers_dag.store.layout import Layout, scan_files
from yanswers_dag.store.manifest import Manifest
from yanswers_dag.tables import TIME

ENTRIES = pl.Schema(
    # `stated` marks the columns whose blanks are meant: see `Layout.mask`.
    {"id": pl.String(), "part": pl.Int32(), "seen_at": TIME, "stated": pl.UInt16()}
)
_GROWTH = 8


def _scan(home: Home, names: list[str]) -> pl.LazyFrame:
    return scan_files([home.raw / name for name in names], ENTRIES)


def _newest(entries: pl.DataFrame) -> pl.DataFrame:
    return entries.filter(pl.col("id").is_last_distinct())


def look_up(
    home: Home, manifest: Manifest, layout: Layout, column: str, values: pl.Series
) -> pl.DataFrame:
    """The newest entry of each id, among the entries whose `column` has one of the values."""
    names = list(manifest.index[layout.table])
    if not names:
        return ENTRIES.to_frame()
    wanted = values.to_frame(column).lazy()
    found = _scan(home, names).join(wanted, on=column, how="semi", maintain_order="left").collect()
    return _newest(found) if len(names) > 1 else found


def last_seen(commit: Commit, until: datetime) -> datetime | None:
    """How new the newest source was, among those that were not dated after `until`."""
    names = [name for files in commit.manifest.index.values() for name in files]
    seen_at = pl.col("seen_at")
    entries = _scan(commit.home, names)
    return entries.select(seen_at.filter(seen_at <= until).max()).collect().item()


def record(commit: Commit, layout: Layout, entries: pl.DataFrame) -> None:
    """Each file is much smaller than the one before it, so a small merge rewrites little."""
    if entries.is_empty():
        return
    files = commit.manifest.index[layout.table]
    while files and files[last := list(files)[-1]] < _GROWTH * entries.height:
        entries = _newest(pl.concat([_scan(commit.home, [last]).collect(), entries]))
        del files[last]
    name = f"index/{commit.new_file_name(layout.table)}"
    commit.write(name, entries)
    files[name] = entries.height
