"""Moves a raw crawl of format 1, which was Parquet files under a manifest, into Delta tables.

The old files are only read until the new manifest replaces the old one. So a run that is killed
leaves a whole raw crawl of one format or the other, and the next one finishes the job.
"""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from yanswers_dag.home import Home
from yanswers_dag.store.commit import Commit, locked
from yanswers_dag.store.manifest import FORMAT, FORMAT_1_FILES, beyond_repair, manifest_json
from yanswers_dag.store.people import fold_people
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
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            list(pool.map(partial(_copy_part, commit, kind), old["parts"]))
        table.compact(table.scan([]).collect())
        if index := [_read(commit.home, name).lazy() for name in old["index"][kind.table]]:
            seen = pl.concat(index).unique("id", keep="last").rename({"id": kind.id}).collect()
            stated, deleted = pl.col("stated").cast(pl.Int32), pl.col("part").is_null()
            rows = seen.select(kind.sighting_key, "seen_at", stated, deleted=deleted)
            commit.tables["sightings"].upsert(rows)
            posts = table.scan().join(seen.lazy().select(kind.id, "seen_at"), on=kind.id)
            signed = posts.group_by(user_id=kind.author, name=kind.author_name, named_at="seen_at")
            names.append(signed.agg(at=pl.max(kind.time)).drop_nulls("user_id").collect())
    if names:  # Everyone who has posted, under the name on the post that was seen last.
        versions = [SCHEMAS["people"].to_frame(), pl.concat(names).sort("at", "name")]
        commit.tables["people"].upsert(fold_people(pl.concat(versions, how="diagonal")))
    commit.count_posts({part["category"] for part in old["parts"]})


def _copy_part(commit: Commit, kind: PostKind, part: dict[str, Any]) -> None:
    old = _read(commit.home, Path(kind.table, part["file"]))
    posts = kind.conform(old).with_columns(old["revision"], category=pl.lit(part["category"]))
    commit.tables[kind.table].append(posts)


def _read(home: Home, name: Path | str) -> pl.DataFrame:
    try:
        return pl.read_parquet(home.raw / name, glob=False, hive_partitioning=False)
    except (FileNotFoundError, pl.exceptions.ComputeError):
        raise beyond_repair(home, f"{home.raw / name} is missing or damaged") from None
