"""What a reader must come back to waits on disk, so that memory does not grow with the source."""

import json
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import polars as pl

from yanswers_dag.errors import YanswersError


class Spill:
    """Frames, to be read again in the same order."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._sizes: list[int] = []

    def add(self, frame: pl.DataFrame) -> None:
        self._sizes.append(self._file.write(frame.write_ipc(None).getvalue()))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        self._file.seek(0)
        return (pl.read_ipc(self._file.read(size)) for size in self._sizes)

    def close(self) -> None:
        self._file.close()


class Lookup:
    """Texts by key."""

    def __init__(self) -> None:
        # A database with no name is a temporary file that even a killed process leaves no trace of.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("PRAGMA journal_mode = OFF")
        self._database.execute("CREATE TABLE pairs (key TEXT, value TEXT)")
        self._database.execute("CREATE INDEX by_key ON pairs (key)")
        self.is_empty = True

    def add(self, keys: pl.Series, values: pl.Series) -> None:
        self.add_pairs(zip(keys.to_list(), values.to_list(), strict=True))

    def add_pairs(self, pairs: Iterable[tuple[str, str | None]]) -> None:
        try:
            added = self._database.executemany("INSERT INTO pairs VALUES (?, ?)", pairs).rowcount
        except sqlite3.OperationalError as error:
            raise YanswersError(f"Cannot write to the temporary folder (TMPDIR): {error}") from None
        self.is_empty &= added < 1

    def find(self, keys: pl.Series) -> pl.Series:
        """For each key, the list of its values in the order they were added, or null."""
        if self.is_empty:
            return pl.Series(dtype=pl.List(pl.String)).clear(len(keys))
        wanted = keys.drop_nulls().unique().sort().to_list()
        rows = self._database.execute(
            "SELECT pairs.key, pairs.value FROM json_each(?) AS wanted "
            "CROSS JOIN pairs ON pairs.key = wanted.value",
            [json.dumps(wanted)],
        ).fetchall()
        found = pl.DataFrame(rows, {"key": pl.String, "value": pl.String}, orient="row")
        lists = found.group_by("key").agg("value")
        return keys.to_frame("key").join(lists, "key", "left", maintain_order="left")["value"]

    def is_last(self, keys: pl.Series, values: pl.Series) -> pl.Series:
        """Whether each value is the last one added for its key. Null for an unknown key."""
        found = self.find(keys)
        return found.list.last().eq_missing(values).set(found.is_null(), None)

    def groups(self) -> Iterator[list[str]]:
        """The values of each key, in the order they were added."""
        rows = self._database.execute("SELECT key, value FROM pairs ORDER BY key, rowid")
        return ([value for _, value in group] for _, group in groupby(rows, itemgetter(0)))

    def close(self) -> None:
        self._database.close()
