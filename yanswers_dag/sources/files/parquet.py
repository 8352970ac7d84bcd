"""Parquet, in the types that it was written with."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import BATCH_ROWS, FREE_PARQUET_BYTES, check_expansion
from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.sources.files.table import FAULT, LINE, Table


class ParquetTable(Table):
    unit = "row"

    def __init__(self, file: InputFile) -> None:
        self._path = Path(file.name)
        self._scan = pl.scan_parquet(self._path, glob=False, hive_partitioning=False)
        with _explained(file):
            super().__init__(file, self._scan.collect_schema().names())
            footer = pq.read_metadata(self._path)
        groups = map(footer.row_group, range(footer.num_row_groups))
        self._check_size(sum(group.total_byte_size for group in groups))

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        positions = {name: self.position(written) for name, written in columns.items()}
        wanted = self._scan.select(
            (pl.lit(None, pl.String) if at is None else pl.nth(at)).alias(name)
            for name, at in (positions | {FAULT: None}).items()
        )
        size = 0
        with _explained(self.file):
            for frame in wanted.with_row_index(LINE, 1).collect_batches(chunk_size=BATCH_ROWS):
                # The footer counts a repeated value once.
                size += int(frame.estimated_size())
                self._check_size(size)
                yield frame

    def _check_size(self, unpacked: int) -> None:
        packed = self._path.stat().st_size
        check_expansion(self.file.name, packed, unpacked, FREE_PARQUET_BYTES)


@contextmanager
def _explained(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        pa.ArrowException,
        OSError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise YanswersError(f"{file.name}: it is damaged or cut short ({cause}).") from None
