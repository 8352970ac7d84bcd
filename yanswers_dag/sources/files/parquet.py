"""Parquet, in the types that it was written with."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import BATCH_ROWS
from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.sources.files.table import FAULT, LINE, Table


class ParquetTable(Table):
    unit = "row"

    def __init__(self, file: InputFile) -> None:
        self._scan = pl.scan_parquet(file.parts[0], glob=False, hive_partitioning=False)
        with _explained(file):
            super().__init__(file, self._scan.collect_schema().names())

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        positions = {name: self.position(written) for name, written in columns.items()}
        wanted = self._scan.select(
            (pl.lit(None, pl.String) if at is None else pl.nth(at)).alias(name)
            for name, at in (positions | {FAULT: None}).items()
        )
        with _explained(self.file):
            yield from wanted.with_row_index(LINE, 1).collect_batches(chunk_size=BATCH_ROWS)


@contextmanager
def _explained(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise YanswersError(f"{file.name}: it is damaged or cut short ({cause}).") from None
