"""Moves a raw crawl of format 1, which was Parquet files under a manifest, into Delta tables.

The old files are only read until the new manifest replaces the old one. So a run that is killed
leaves a whole raw crawl of one format or the other, and the next one finishes the job.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from yanswers_dag.home import Home
from yanswers_dag.store.commit import Commit, locked
from yanswers_dag.store.manifest import FORMAT, FORMAT_1_FILES, beyond_repair, manifest_json
from yanswers_dag.store.schemas import KINDS, SCHEMAS, PostKind

log = logging.getLogger(__name__)


def upgrade(home: Home) -> None:
    with locked(home):
        if (old := manifest_json(home))["format"] < FORMAT:
            log.info("Upgrading %s to format %s", home.raw, FORMAT)
            commit = Commit(home)
            try:
                _copy(commit, old)
                commit.finish()
            finally:
                for table in commit.tables.values():
                    table.discard()
        for folder in "questions", "answers", "index":  # The last marks the job as unfinished.
            for path in (home.raw / folder).glob(FORMAT_1_FILES):
                path.unlink()
        with suppress(OSError):
            (home.raw / "index").rmdir()


def _copy(commit: Commit, old: dict[str, Any]) -> None:
    names = []
    for kind in KINDS:
        table = commit.tables[kind.table]
        for posts in _posts(commit.home, kind, old["parts"]):
            table.append(posts)
        table.compact(table.scan([]).collect())
        index = [_read(commit.home, name) for name in old["index"][kind.table]]
        if not index:
            continue
        seen = pl.concat(index).unique("id", keep="last").rename({"id": kind.id})
        commit.tables["sightings"].upsert(
            seen.select(
                kind.sighting_key,
                "seen_at",
                pl.col("stated").cast(pl.Int32),
                deleted=pl.col("part").is_null(),
            )
        )
        authors = table.scan().select(
            kind.id, user_id=kind.author, name=kind.author_name, at=kind.time
        )
        names.append(authors.join(seen.lazy().select(kind.id, "seen_at"), on=kind.id).drop(kind.id))
    if names:
        commit.tables["people"].upsert(_people(pl.concat(names)))
    commit.count_posts({part["category"] for part in old["parts"]})


def _read(home: Home, name: Path | str) -> pl.DataFrame:
    try:
        return pl.read_parquet(home.raw / name, glob=False, hive_partitioning=False)
    except (FileNotFoundError, pl.exceptions.ComputeError):
        raise beyond_repair(home, f"{home.raw / name} is missing or damaged") from None


def _posts(home: Home, kind: PostKind, parts: list[dict[str, Any]]) -> Iterator[pl.DataFrame]:
    for part in parts:
        posts = _read(home, Path(kind.table, part["file"]))
        yield kind.conform(posts).with_columns(posts["revision"], category=pl.lit(part["category"]))


def _people(names: pl.LazyFrame) -> pl.DataFrame:
    """Everyone who has posted, under the name on the post that was seen last."""
    name = pl.col("name").drop_nulls()
    people = (
        names.drop_nulls("user_id")
        .sort("seen_at", "at", "name")
        .group_by("user_id")
        .agg(
            name.last(),
            earlier_names=name.filter(name != name.last()).unique().sort(),
            named_at=pl.col("seen_at").filter(pl.col("name").is_not_null()).max(),
        )
    )
    return pl.concat([SCHEMAS["people"].to_frame(), people.collect()], how="diagonal")
