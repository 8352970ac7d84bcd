"""JSON Lines: one object a line, whose keys and types may differ from line to line."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import polars as pl
from pydantic_core import from_json, to_json

from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.sources.files.table import Table, column_key, in_batches, text_frame

KEYS_WITHIN_LINES = 1000


class JsonLinesTable(Table):
    def __init__(self, file: InputFile) -> None:
        records = (_record(line) or {} for line in islice(file.lines(), KEYS_WITHIN_LINES))
        names = {column_key(name): name for record in records for name in record}
        super().__init__(file, list(names.values()))

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        for rows in in_batches(self._rows([column_key(name) for name in columns.values()])):
            yield text_frame(columns, rows)

    def _rows(self, keys: list[str]) -> Iterator[tuple[int, list]]:
        spelling: tuple[str, ...] | None = None
        for number, line in enumerate(self.file.lines(), 1):
            if line.isspace():
                continue
            record = _record(line)
            fault = "not a JSON object" if record is None else None
            record = record or {}
            if spelling != (spelling := tuple(record)):
                written = {column_key(name): name for name in record}
                names = [written.get(key, key) for key in keys]
            texts = [
                value if value is None or type(value) is str else to_json(value).decode()
                for value in map(record.get, names)
            ]
            yield len(line), [number, fault, *texts]


def _record(line: str) -> dict[str, Any] | None:
    try:
        value = from_json(line)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
