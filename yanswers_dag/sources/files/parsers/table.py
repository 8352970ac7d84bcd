"""What CSV, JSON, Parquet and XML tables have in common: named columns, read a frame at a time."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import BATCH_BYTES, BATCH_ROWS
from yanswers_dag.sources.files.parsers.streams import InputFile

# Beside its own columns, every frame says where each row is, and why it is unusable if it is.
LINE = "line"
FAULT = "fault"
# Added where a frame's rows may come from several files.
FILE = "file"

Row = TypeVar("Row")


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """The same for `owner_user_id`, `OwnerUserId` and `Owner user ID`."""
    return re.sub(r"[\W_]+", "", name.casefold())


class FileTable(ABC):
    # What a row's number counts.
    unit = "line"

    def __init__(self, file: InputFile, header: Sequence[str]) -> None:
        self.file = file
        self.header = header
        self._keys = [column_key(name) for name in header]

    def has(self, column: str) -> bool:
        return column_key(column) in self._keys

    def position(self, column: str) -> int | None:
        key = column_key(column)
        if self._keys.count(key) > 1:
            raise YanswersError(f"{self.file.name}: it has two columns named {column}.")
        return self._keys.index(key) if key in self._keys else None

    def lacking(self, columns: Iterable[str], remedy: str = "") -> str:
        found = ", ".join(name.strip()[:40] for name in self.header[:30] if name.strip())
        return (
            f"{self.file.name}: it has no column {', '.join(columns)} "
            f"(found: {found or 'none'}). {remedy}".strip()
        )

    @abstractmethod
    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        """`columns` maps each name wanted to the file's name for it. An absent one is null."""


def in_batches(sized_rows: Iterable[tuple[int, Row]]) -> Iterator[list[Row]]:
    """Groups rows, each given after its size, into lists of a bounded length and size."""
    rows: list[Row] = []
    total = 0
    for size, row in sized_rows:
        rows.append(row)
        total += size
        if total >= BATCH_BYTES or len(rows) >= BATCH_ROWS:
            yield rows
            rows, total = [], 0
    if rows:
        yield rows


def text_frame(names: Iterable[str], rows: Sequence[Sequence[object]]) -> pl.DataFrame:
    """From rows that each hold a line number, a fault and then one text for each name."""
    schema = {LINE: pl.Int64, FAULT: pl.String} | dict.fromkeys(names, pl.String)
    return pl.DataFrame(
        pl.Series(name, [row[i] for row in rows], kind)
        for i, (name, kind) in enumerate(schema.items())
    )
