"""Writes the next `yanswers.duckdb`. The present one may be in use, so only copies are opened."""

import glob
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.warehouse.publish import write_log
from yanswers_dag.warehouse.queries import query

log = logging.getLogger(__name__)


def copy_with_other_objects(tables: Path, earlier: list[Path], draft: Path, home: Home) -> None:
    """`tables`, and every table, view or macro that only an earlier file has."""
    shutil.copyfile(tables, draft)
    for path in earlier:
        with TemporaryDirectory(dir=home.builds) as scratch:
            copy = Path(scratch) / "earlier.duckdb"
            if _copied(path, copy, home):
                with _writing(draft) as database:
                    database.execute(f"ATTACH {duckdb.ConstantExpression(str(copy))} AS earlier")
                    for (statement,) in database.sql(query("drop_replaced")).fetchall():
                        database.execute(statement)
                    database.execute("COPY FROM DATABASE earlier TO draft")


def copy_with_table(parquet: Path, draft: Path, home: Home) -> None:
    """The present file, with one table replaced."""
    if home.warehouse.exists():
        _copied(home.warehouse, draft, home)
    with _writing(draft) as database:
        database.execute(
            f"CREATE OR REPLACE TABLE draft.{parquet.stem} AS "
            "FROM read_parquet(?, hive_partitioning = false)",
            [glob.escape(str(parquet))],
        )


def _copied(path: Path, copy: Path, home: Home) -> bool:
    """Whether it could be read. The copy includes what the write-ahead log adds to it."""
    # A program that still has a replaced file open logs to the same name, so the log may not fit.
    for has_log in (True, False) if write_log(home.warehouse).exists() else (False,):
        shutil.copyfile(path, copy)
        if has_log:
            shutil.copyfile(write_log(home.warehouse), write_log(copy))
        try:
            with suppress(duckdb.Error), duckdb.connect(copy) as database:
                database.execute("CHECKPOINT")
                return True
        finally:
            write_log(copy).unlink(missing_ok=True)
    kept = copy.replace(home.warehouse.with_suffix(".unreadable"))
    log.warning("%s could not be read, and is made anew. The old one is %s.", path, kept)
    return False


@contextmanager
def _writing(draft: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            database.execute(f"ATTACH {duckdb.ConstantExpression(str(draft))} AS draft")
            yield database
            database.execute("CHECKPOINT draft")  # Closing would keep quiet about a full disk.
    except duckdb.Error as error:
        raise YanswersError(f"The tables could not be written in {draft.parent}: {error}") from None
    finally:
        write_log(draft).unlink(missing_ok=True)
