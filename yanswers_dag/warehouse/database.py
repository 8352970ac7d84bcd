"""The DuckDB file: the raw crawl as tables, and the statistics that the `sql` folder defines."""

import glob
import logging
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from yanswers_dag.community.answers import first_replies
from yanswers_dag.community.graph import expertise
from yanswers_dag.community.threads import staff_ids, threads
from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.threads import ThreadSettings
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.schemas import KINDS
from yanswers_dag.warehouse.checks import CHECKS, run_check
from yanswers_dag.warehouse.previews import preview
from yanswers_dag.warehouse.queries import query

log = logging.getLogger(__name__)
FILE_NAME = "yanswers.duckdb"
TABLES = (
    "questions",
    "answers",
    "people",
    "first_replies",
    "threads",
    "user_stats",
    "user_category_stats",
    "category_stats",
)
_IN_PUBLIC = "question_id NOT IN (SELECT question_id FROM questions WHERE restricted)"
_PUBLIC = dict.fromkeys(("questions", "answers", "first_replies", "threads"), _IN_PUBLIC)
# Past its share of memory DuckDB works on disk, which is slower, so the share grows with the posts.
_LEAST_MEMORY_BYTES = 256 << 20
_MEMORY_BYTES_PER_THREAD = 128 << 20
_MEMORY_BYTES_PER_POST = 150


def _open(path: Path, *, read_only: bool) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(path, read_only=read_only)
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return database


def connect(build: Build) -> duckdb.DuckDBPyConnection:
    """Reads the build's own copy, which no user holds open."""
    return _open(build.path / FILE_NAME, read_only=True)


def write_warehouse(folder: Path, raw: RawCrawl, settings: ThreadSettings) -> Summary:
    """Returns a preview of each table, and under `checks` the faults that each check found."""
    log.info("Writing the tables and their statistics")
    try:
        with _open(folder / FILE_NAME, read_only=False) as database:
            _limit_memory(database, raw)
            # Polars' work comes first, while DuckDB has not yet filled its share of memory.
            _add_community(database, raw, settings)
            _copy_posts(database, raw)
            _add_statistics(database)
            # Closing would do this too, but would keep quiet about a full disk.
            database.execute("CHECKPOINT")
            checks = {name: run_check(database, name).faults for name in CHECKS}
            shown = {t: preview(database.table(t), _PUBLIC.get(t, "true")) for t in TABLES}
            return {**shown, "checks": checks}
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise YanswersError(f"The tables could not be written in {folder}: {error}") from None


def _limit_memory(database: duckdb.DuckDBPyConnection, raw: RawCrawl) -> None:
    posts = sum(category.questions + category.answers for category in raw.categories.values())
    limit = (
        _LEAST_MEMORY_BYTES
        + _MEMORY_BYTES_PER_THREAD * pl.thread_pool_size()
        + _MEMORY_BYTES_PER_POST * posts
    )
    database.execute("SET threads = ?", [pl.thread_pool_size()])
    database.execute("SET memory_limit = ?", [f"{limit} bytes"])
    database.execute("SET preserve_insertion_order = false")


def _copy_posts(database: duckdb.DuckDBPyConnection, raw: RawCrawl) -> None:
    for kind in KINDS:
        database.from_arrow(kind.schema.to_frame().to_arrow()).create(kind.table)
        if paths := [glob.escape(str(path)) for path in raw.paths(kind.table)]:
            posts = database.read_parquet(paths, hive_partitioning=False)
            posts.select(*kind.schema).insert_into(kind.table)


def _add_community(
    database: duckdb.DuckDBPyConnection, raw: RawCrawl, settings: ThreadSettings
) -> None:
    posts, people = (raw.questions(), raw.answers()), raw.people()
    columns = "answer_id", "question_id", "user_id", "answered_at", "accepted"
    answered = first_replies(*posts).select(columns).collect().lazy()
    tables = {
        "people": people,
        "first_replies": answered,
        "threads": threads(*posts, settings, staff_ids(people), answered=answered),
    }
    for name, rows in tables.items():
        database.from_arrow(rows.collect().to_arrow()).create(name)


def _add_statistics(database: duckdb.DuckDBPyConnection) -> None:
    database.execute(query("user_category_stats"))
    database.execute(query("category_stats"))
    database.execute(query("posters"))
    people = len(database.table("posters"))
    links = database.sql(query("links")).fetchnumpy()
    authority, rank = expertise(np.asarray(links["asker"]), np.asarray(links["answerer"]), people)
    scores = {"person": np.arange(people), "hits_authority": authority, "expertise_rank": rank}
    database.register("graph_scores", pl.DataFrame(scores).to_arrow())
    database.execute(query("user_stats"))
