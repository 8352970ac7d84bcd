"""Keeps `yanswers.duckdb` up to date with the builds, and keeps what users made in it.

The file is replaced by one rename, so whoever has the last one open stops nothing.
"""

import fcntl
import json
import os
import uuid
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import drafts_of, replacing, write_text
from yanswers_dag.store.builds import Build
from yanswers_dag.store.stamps import stamp_of


def publish_tables(home: Home, build: Build) -> None:
    def write(draft: Path) -> None:
        from yanswers_dag.warehouse.copying import copy_with_other_objects  # Loads DuckDB.

        earlier = [path for path in (*closed, home.warehouse) if path.exists()]
        newest_first = sorted(earlier, key=lambda path: -path.stat().st_mtime_ns)
        copy_with_other_objects(build.path / home.warehouse.name, newest_first, draft, home)

    with FileLock(home.builds / "publish.lock"):
        closed = [path for path in home.builds.glob("*.open") if not _is_open_to_write(path)]
        _publish(home, build, write, again=bool(closed))
        for path in closed:
            path.unlink()


def publish_parquet(home: Home, build: Build) -> None:
    """Adds the build's one Parquet file, as the table of that name."""

    def write(draft: Path) -> None:
        from yanswers_dag.warehouse.copying import copy_with_table  # Loads DuckDB.

        copy_with_table(next(build.path.glob("*.parquet")), draft, home)

    with FileLock(home.builds / "publish.lock"):
        _publish(home, build, write)


def _publish(home: Home, build: Build, write: Callable[[Path], None], again: bool = False) -> None:
    """Does nothing if the file holds this build already, and nobody has written to it since."""
    published, receipt = home.warehouse, home.builds / "published.json"
    for draft in drafts_of(published):
        draft.unlink()
    stored = json.loads(receipt.read_bytes()) if receipt.exists() else {}
    holds = stored["holds"] if stored.get("stamp") == _stamp(published) else {}
    name, folder = build.path.parts[-2:]
    if holds.get(name) == folder and not again:
        return
    with replacing(published) as draft:
        write(draft)
        if _is_open_to_write(published):
            # That program goes on writing to the old file, which a later run takes up.
            os.link(published, home.builds / f"{uuid.uuid4().hex}.open")
        write_log(published).unlink(missing_ok=True)  # It would not match the new file.
    write_text(receipt, json.dumps({"stamp": _stamp(published), "holds": holds | {name: folder}}))


def write_log(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _stamp(database: Path) -> list[list[int]]:
    """Without the time of the last change of status, which a copy of the home does not keep."""
    return [stamp_of(path)[:2] for path in (database, write_log(database))]


def _is_open_to_write(database: Path) -> bool:
    """DuckDB holds a write lock on such a file."""
    try:
        with database.open("rb") as file:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False
