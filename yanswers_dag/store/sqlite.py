"""The small SQLite files that hold what cannot be rebuilt: posted posts and invitations."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from yanswers_dag.errors import YanswersError

SECONDS_TO_WAIT_FOR_A_WRITER = 30


@contextmanager
def transaction(
    path: Path, schema: Sequence[str], *, write: bool, upgrades: Sequence[Sequence[str]] = ()
) -> Iterator[sqlite3.Connection]:
    """One transaction, on disk once the block ends. Reading a missing file creates none.

    `schema` makes format 1, and each list of statements in `upgrades` makes the next format.
    """
    formats = [schema, *upgrades]
    if write:
        path.parent.mkdir(parents=True, exist_ok=True)
    target = path if write or _holds_anything(path) else ":memory:"
    try:
        with closing(sqlite3.connect(target, SECONDS_TO_WAIT_FOR_A_WRITER)) as database, database:
            database.execute("PRAGMA synchronous = EXTRA")
            # What is deleted or replaced is overwritten, so an erased post leaves no trace.
            database.execute("PRAGMA secure_delete = ON")
            is_outdated = _format_of(database) < len(formats)
            database.execute("BEGIN IMMEDIATE" if write or is_outdated else "BEGIN")
            if (version := _format_of(database)) > len(formats):
                raise YanswersError(
                    f"{path} has format {version}, and this yanswers reads up to "
                    f"{len(formats)}. Upgrade yanswers."
                )
            for number, statements in enumerate(formats[version:], version + 1):
                for statement in (*statements, f"PRAGMA user_version = {number}"):
                    database.execute(statement)
            yield database
    except sqlite3.Error as error:
        raise YanswersError(f"{path}: {error}") from None


def compact(path: Path) -> None:
    """Clears the free pages, in which 0.2.0 left old copies of rows."""
    with closing(sqlite3.connect(path, SECONDS_TO_WAIT_FOR_A_WRITER)) as database:
        database.execute("VACUUM")


def _format_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _holds_anything(path: Path) -> bool:
    # A file is empty until its first writer commits, and a reader must not race to set it up.
    return path.exists() and path.stat().st_size > 0
