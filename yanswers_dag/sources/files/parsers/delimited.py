"""CSV as people save it: any usual separator, and a header that need not be the first line."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import MAX_POST_BYTES, post_too_large
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import (
    FAULT,
    LINE,
    FileTable,
    column_key,
    in_batches,
    text_frame,
)

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
_HEADER_CHARACTERS = 100_000
_STRAY_QUOTE = re.compile(r'(?<![^\t]) *"[^\t\n]*')
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d|1\d{9}")


class CsvTable(FileTable):
    def __init__(self, file: InputFile, known_columns: Collection[str]) -> None:
        """The header is the first line to name the most of `known_columns`."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_POST_BYTES))
        known = {column_key(name) for name in known_columns}
        best, header = (-1, False), []
        self._header_line, self._separator = 0, ","
        with closing(file.lines()) as lines:
            for number, line in enumerate(islice(lines, HEADER_WITHIN_LINES), 1):
                for separator in SEPARATORS:
                    text = [line[:_HEADER_CHARACTERS].rstrip("\n")]
                    names = next(csv.reader(text, delimiter=separator, skipinitialspace=True))
                    score = len(known.intersection(map(column_key, names))), len(names) > 1
                    if names and score > best:
                        best, header = score, names
                        self._header_line, self._separator = number, separator
        super().__init__(file, header)

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        for rows in in_batches(self._rows([self.position(name) for name in columns.values()])):
            yield text_frame(columns, rows)

    def _rows(self, positions: list[int | None]) -> Iterator[tuple[int, tuple]]:
        width = len(self.header)
        # Each row is extended by its line, its fault and a null for the columns that are absent.
        pick = itemgetter(width, width + 1, *(width + 2 if p is None else p for p in positions))
        reader = self._reader()
        line = self._header_line + 1
        try:
            for fields in reader:
                if (text := "".join(fields)) and not text.isspace():
                    if "\n" in text and self._has_swallowed_rows(fields):
                        raise csv.Error
                    if len(fields) == width:
                        yield len(text), pick([*fields, line, None, None])
                    else:
                        yield len(text), _uneven_row(line, fields, width, positions)
                line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            place = f"{self.file.name}, line {line}"
            if "field limit" in str(error):
                raise post_too_large(f"{place} (or a quote there is never closed)") from None
            raise YanswersError(
                f"{place}: a quote is not closed where its field ends, so the rows after it cannot "
                'be told apart. Is the file cut short? A quote inside a field is written "".'
            ) from None

    def _reader(self) -> Any:
        lines = self._lines_after_header()
        if self._separator == "\t" and self._has_a_row_on_each_line():
            lines = (_STRAY_QUOTE.sub(_quoted, line) if '"' in line else line for line in lines)
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)

    def _lines_after_header(self) -> Iterator[str]:
        return islice(self.file.lines(), self._header_line, None)

    def _has_a_row_on_each_line(self) -> bool:
        """Most programs write tab-separated text without quoting, so that a quote is only text."""
        tabs, lines = len(self.header) - 1, self._lines_after_header()
        return all(line.count("\t") == tabs or line.isspace() for line in lines)

    def _has_swallowed_rows(self, fields: list[str]) -> bool:
        """Between two stray quotes lie lines with dates in the same columns as the row's."""
        first, second = self._separator.join(fields).split("\n", 2)[:2]
        if second.count(self._separator) < len(self.header) // 2:
            return False
        one, other = (
            [at for at, field in enumerate(line.split(self._separator)) if _DATE.match(field)]
            for line in (first, second)
        )
        return bool(one) and one == other


def _quoted(field: re.Match[str]) -> str:
    is_well_quoted = re.fullmatch(r' *"(?:[^"]|"")*+"', field[0])
    return field[0] if is_well_quoted else '"{}"'.format(field[0].replace('"', '""'))


def _uneven_row(line: int, fields: list[str], width: int, positions: list[int | None]) -> tuple:
    """Empty fields at the end may be left out or added. Any others have shifted the row."""
    shifted = "".join(fields[width:]).strip()
    fault = "more fields than the header has (a separator outside quotes?)" if shifted else None
    return line, fault, *(None if p is None or p >= len(fields) else fields[p] for p in positions)


def read_table(
    path: Path,
    known_columns: Collection[str],
    *,
    required: Collection[str] = (),
    encoding: str = "utf-8",
) -> pl.DataFrame:
    """A whole small CSV file: `line`, then each known column as trimmed text, null where empty.

    Any row that cannot be read is an error.
    """
    table = CsvTable(InputFile.at(path, encoding), known_columns)
    if missing := [name for name in required if not table.has(name)]:
        raise YanswersError(table.lacking(missing))
    frames = table.frames({name: name for name in known_columns})
    frame = pl.concat([text_frame(known_columns, []), *frames])
    for line, fault in frame.select(LINE, FAULT).drop_nulls().iter_rows():
        raise YanswersError(f"{path}, line {line}: {fault}.")
    return frame.select(LINE, pl.col(*known_columns).str.strip_chars().replace("", None))
