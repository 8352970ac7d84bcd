"""Parquet, in the types that it was written with."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import accumulate, chain, pairwise
from pathlib import Path

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pyarrow.parquet as pq

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import (
    BATCH_BYTES,
    BATCH_ROWS,
    FREE_PARQUET_BYTES,
    check_expansion,
)
from yanswers_dag.sources.files.parsers.streams import GZIP, InputFile
from yanswers_dag.sources.files.parsers.table import FAULT, LINE, FileTable, column_key

# Columns take far less memory than the same rows as Python objects.
_BATCHES_AT_ONCE = 4


class ParquetTable(FileTable):
    unit = "row"

    def __init__(self, file: InputFile, stack: ExitStack) -> None:
        """`stack` keeps the copy of a file that is in a zip: Parquet is not read front to back."""
        if isinstance(file.parts[0], Path):
            self._path = file.parts[0]
        else:
            self._path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
            with self._path.open("wb") as copy:
                copy.writelines(file.blocks())
        with self._path.open("rb") as raw:
            if raw.read(2) == GZIP:
                raise YanswersError(f"{file.name}: it is gzipped Parquet. Unpack it first.")
        self._scan = pl.scan_parquet(self._path, glob=False, hive_partitioning=False)
        with _explained(file):
            footer = pq.read_metadata(self._path)
            self._columns = dict(_fields(self._scan.collect_schema()))
            super().__init__(file, list(self._columns))
        self._groups = [footer.row_group(i) for i in range(footer.num_row_groups)]
        self._check_size(sum(group.total_byte_size for group in self._groups))

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        positions = {name: self.position(written) for name, written in columns.items()}
        present = {
            name: self._columns[self.header[at]] for name, at in positions.items() if at is not None
        }
        absent = {n: pl.lit(None, pl.String) for n in [*columns, FAULT] if n not in present}
        start = size = 0
        for frame in self._slices(self._scan.select(**present)):
            size += _unpacked_size(frame)  # The footer counts a repeated value only once.
            self._check_size(size)
            yield frame.with_columns(**absent).with_row_index(LINE, start + 1)
            start += frame.height

    def _slices(self, wanted: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        """Each is decoded while the one before it is being used."""
        edges = pairwise(accumulate(self._slice_lengths(), initial=0))
        with ThreadPoolExecutor(1) as pool:
            reads = (pool.submit(wanted[start:end].collect) for start, end in edges)
            for read, _next in pairwise(chain(reads, [Future()])):
                with _explained(self.file):
                    frame = read.result()
                yield frame

    def _slice_lengths(self) -> Iterator[int]:
        """Whole row groups where they are small enough, so that no page is decoded twice."""
        waiting = load = 0
        for group in self._groups:
            batches = max(group.num_rows / BATCH_ROWS, group.total_byte_size / BATCH_BYTES)
            waiting, load = waiting + group.num_rows, load + batches
            if load >= 1:
                step = math.ceil(waiting / math.ceil(load / _BATCHES_AT_ONCE)) or 1
                yield from (min(step, waiting - done) for done in range(0, waiting, step))
                waiting = load = 0
        if waiting:
            yield waiting

    def _check_size(self, unpacked: int) -> None:
        check_expansion(self.file.name, self._path.stat().st_size, unpacked, FREE_PARQUET_BYTES)


def _fields(schema: pl.Schema) -> Iterator[tuple[str, pl.Expr]]:
    """Each column, and each field of a struct under a dotted name."""
    plain = set(map(column_key, schema))
    for at, (name, kind) in enumerate(schema.items()):
        yield name, pl.nth(at)
        for field in kind.fields if isinstance(kind, pl.Struct) else ():
            if column_key(name + field.name) not in plain:
                yield f"{name}.{field.name}", pl.nth(at).struct.field(field.name)


def _unpacked_size(frame: pl.DataFrame) -> int:
    coded = frame.select((cs.categorical() | cs.enum()).cat.len_bytes().cast(pl.Int64).sum())
    return int(frame.estimated_size()) + sum(column.item() for column in coded)


@contextmanager
def _explained(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        pa.ArrowException,
        OSError,
        UnicodeError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise YanswersError(f"{file.name}: it is damaged or cut short ({cause}).") from None
