"""JSON objects as the rows of a table. A nested field has a dotted name, such as `owner.id`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import polars as pl
from pydantic_core import to_json

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.parsers.json_records import NOT_AN_OBJECT, json_records
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import FileTable, column_key, in_batches, text_frame

Keys = tuple[str, ...]
Fields = dict[str, Any]

LIST_COLUMNS = ("tags", "links")
# Nested names are looked for in the first records, and in any that brings a new outer name.
_FIRST_RECORDS = 1000
_MAX_NAMES, _MAX_DOTS = 5000, 3


class JsonTable(FileTable):
    def __init__(self, file: InputFile) -> None:
        """Reads the whole file: a field such as `private` may be written only where it is true."""
        # Every field, and whether it holds a list of objects.
        self._fields: dict[Keys, bool] = {}
        outer: set[str] = set()
        for number, (_, _, record) in enumerate(json_records(file)):
            if record and (number < _FIRST_RECORDS or not outer.issuperset(record)):
                self._note_fields(record, ())
                outer.update(record if len(outer) < _MAX_NAMES else ())
        self._spellings: dict[str, list[Keys]] = {}
        for keys in sorted(self._fields, key=len):
            self._spellings.setdefault(column_key("".join(keys)), []).append(keys)
        super().__init__(file, [".".join(spellings[0]) for spellings in self._spellings.values()])

    def _note_fields(self, record: Fields, above: Keys) -> None:
        for key, value in record.items():
            if len(self._fields) >= _MAX_NAMES:
                return
            self._fields.setdefault(keys := (*above, key), False)
            if type(value) in (dict, list) and len(keys) <= _MAX_DOTS:
                for item in value[:_FIRST_RECORDS] if type(value) is list else [value]:
                    if type(item) is dict:
                        self._fields[keys] |= item is not value
                        self._note_fields(item, keys)

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        for rows in in_batches(self._rows(columns)):
            yield text_frame(columns, rows)

    def _rows(self, columns: Mapping[str, str]) -> Iterator[tuple[int, list]]:
        wanted = {c: self._spellings.get(column_key(name), []) for c, name in columns.items()}
        getters = [(column, _getter(spellings)) for column, spellings in wanted.items()]
        # A name that passes through a list, such as `messages.id`, gives a row for each item.
        single = [keys for c in wanted if c not in LIST_COLUMNS for keys in wanted[c]]
        lists = sorted({k[:n] for k in single for n in range(1, len(k)) if self._fields[k[:n]]})
        for size, line, record in json_records(self.file):
            for fields in _spread(record or {}, lists) if lists else (record or {},):
                row = [line, NOT_AN_OBJECT if record is None else None]
                for column, get in getters:
                    value = get(fields)
                    if value is not None and type(value) is not str:
                        value = self._as_text(value, column, columns[column], row)
                    row.append(value)
                yield size, row
                size = 0

    def _as_text(self, value: Any, column: str, name: str, row: list) -> str | None:
        if type(value) not in (dict, list):
            return str(value)
        if not value:
            return None
        if type(value) is list and column not in LIST_COLUMNS:
            row[1] = f"{name} holds a list"
            return None
        if type(value) is list and not any(type(item) in (dict, list) for item in value):
            return to_json(value).decode()
        inner = [n for n in self.header if n.casefold().startswith(f"{name.casefold()}.")]
        raise YanswersError(
            f"{self.file.name}, line {row[0]}: {name} holds an object. In yanswers.toml, map "
            f"{column} to one of its fields: {', '.join(inner[:12]) or 'it has none'}."
        )


def _getter(spellings: list[Keys]) -> Callable[[Fields], Any]:
    if [len(keys) for keys in spellings] == [1]:
        return methodcaller("get", spellings[0][0])
    return partial(_first_value, spellings)


def _first_value(spellings: list[Keys], record: Fields) -> Any:
    for keys in spellings:
        value: Any = record
        for key in keys:
            if type(value) is list:
                value = [item.get(key) if type(item) is dict else item for item in value]
            else:
                value = value.get(key) if type(value) is dict else None
        if value is not None:
            return value
    return None


def _spread(record: Fields, lists: Sequence[Keys]) -> Iterator[Fields]:
    """The record once for each item of these lists, with the item in the list's place."""
    if not lists:
        yield record
        return
    items = _first_value([lists[0]], record) or [None]
    for item in items if type(items) is list else [items]:
        yield from _spread(_with_value(record, lists[0], item), lists[1:])


def _with_value(record: Any, keys: Keys, value: Any) -> Any:
    if not keys:
        return value
    record = record if type(record) is dict else {}
    return record | {keys[0]: _with_value(record.get(keys[0]), keys[1:], value)}
