"""The small SQLite files that hold what cannot be rebuilt: posted posts and invitations."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from yanswers_dag.errors import YanswersError

FORMAT_VERSION = 1
SECONDS_TO_WAIT_FOR_A_WRITER = 30


@contextmanager
def transaction(path: Path, schema: Sequence[str], *, write: bool) -> Iterator[sqlite3.Connection]:
    """One transaction, on disk once the block ends. Reading a missing file creates none."""
    if write:
        path.parent.mkdir(parents=True, exist_ok=True)
    target = path if write or _holds_anything(path) else ":memory:"
    try:
        with closing(sqlite3.connect(target, SECONDS_TO_WAIT_FOR_A_WRITER)) as database, database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise YanswersError(
                    f"{path} has format {version}, and this yanswers reads up to "
                    f"{FORMAT_VERSION}. Upgrade yanswers."
                )
            if version == 0:
                for statement in schema:
                    database.execute(statement)
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield database
    except sqlite3.Error as error:
        raise YanswersError(f"{path}: {error}") from None


def _holds_anything(path: Path) -> bool:
    # A file is empty until its first writer commits, and a reader must not race to set it up.
    return path.exists() and path.stat().st_size > 0
