"""Values by key, kept on disk, so that joining a dump's tables takes no more memory as it grows."""

import json
import sqlite3

import polars as pl

from yanswers_dag.errors import YanswersError


class Lookup:
    def __init__(self) -> None:
        # A database with no name is a temporary file that even a killed process leaves no trace of.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("PRAGMA journal_mode = OFF")
        self._database.execute("CREATE TABLE pairs (key TEXT, value TEXT)")
        self._database.execute("CREATE INDEX by_key ON pairs (key)")
        self.is_empty = True

    def add(self, keys: pl.Series, values: pl.Series) -> None:
        self.is_empty &= keys.is_empty()
        pairs = zip(keys.to_list(), values.to_list(), strict=True)
        try:
            self._database.executemany("INSERT INTO pairs VALUES (?, ?)", pairs)
        except sqlite3.OperationalError as error:
            raise YanswersError(f"Cannot write to the temporary folder (TMPDIR): {error}") from None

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

    def close(self) -> None:
        self._database.close()
