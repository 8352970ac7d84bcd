"""Reads one Delta table of the raw crawl, at one version."""

from collections.abc import Collection, Iterable
from pathlib import Path

import polars as pl

from yanswers_dag.home import Home
from yanswers_dag.store.delta_log import DeltaLog
from yanswers_dag.store.schemas import SCHEMAS, among

_FEW_VALUES = 2_000


class StoredTable:
    def __init__(self, home: Home, name: str, version: int | None) -> None:
        self.schema, self._folder = SCHEMAS[name], home.raw / name
        self._log = DeltaLog(home, name, version)
        # By path within the table's folder.
        self.files = dict(self._log.files)

    def paths(self, categories: Collection[str] | None = None) -> list[Path]:
        return [
            self._folder / name
            for name, file in sorted(self.files.items())
            if categories is None or file.category in categories
        ]

    def scan(self, paths: Iterable[Path | str] | None = None) -> pl.LazyFrame:
        """The rows, and the path of each row's `file`."""
        if not (chosen := list(map(str, self.paths() if paths is None else paths))):
            return pl.LazyFrame(schema={**self.schema, "file": pl.String})
        return pl.scan_parquet(
            chosen,
            schema=self.schema,
            glob=False,
            hive_partitioning=False,
            include_file_paths="file",
        )

    def find(
        self, column: str, values: pl.Series, paths: Iterable[str] | None = None
    ) -> pl.LazyFrame:
        """The rows that have one of these values."""
        if values.is_empty() or not self.files:
            return self.scan([])
        # A filter skips the text of other rows, but builds its set of values again for each file.
        if len(values) <= _FEW_VALUES:
            return self.scan(paths).filter(among(column, values))
        return self.scan(paths).join(values.to_frame(column).lazy(), on=column, how="semi")
