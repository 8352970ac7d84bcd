"""Turns a file's columns into ids, times, flags and tags, and says where one cannot be."""

import json
import re

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import DateOrder
from yanswers_dag.sources.files.cleaning.times import YEAR_LAST, to_times
from yanswers_dag.sources.files.parsers.table import FILE, LINE

# What R, pandas, spreadsheets and databases write for no value. A tag may be `null` or `nan`.
_NEVER_TAGS = ["", "NA", "N/A", "#N/A", "NULL", "\\N"]
_MISSING = [*_NEVER_TAGS, "<NA>", "NaN", "nan", "NaT", "null", "None", "n/a"]
_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0", "0.0"], False
)
_COMBINING = "[\u0300-\u036f\u3099\u309a\u1160-\u11ff]"
_TAG_SEPARATOR = "\x1f"


class ValueParser:
    """For one file. Each method takes a frame that has line numbers, and a column's name."""

    def __init__(self, name: str, date_order: DateOrder | None = None, unit: str = "line") -> None:
        self.name = name
        self.unit = unit
        self._date_order = date_order

    def place(self, frame: pl.DataFrame, faulty: pl.Series) -> str:
        row = frame.filter(faulty).row(0, named=True)
        return f"{row.get(FILE, self.name)}, {self.unit} {row[LINE]}"

    def text(self, frame: pl.DataFrame, column: str) -> pl.Series:
        """Trimmed, with plain spaces, and with each accented letter in one form."""
        text = self._strings(frame, column)
        if text.str.contains("[\0\xa0]").any():
            text = text.str.replace_many({"\0": "", "\xa0": " "})
        text = text.str.strip_chars()
        # Normalising is slow, and few texts need it. Nor is it worth searching those in ASCII.
        others = text.set((text.str.len_chars() == text.str.len_bytes()).fill_null(True), None)
        has_marks = others.str.contains(_COMBINING).fill_null(False)
        if not has_marks.any():
            return text
        return text.set(~has_marks, None).str.normalize("NFC").fill_null(text)

    def optional(self, frame: pl.DataFrame, column: str) -> pl.Series:
        """As `text`, and null for `NA` and its like."""
        text = self.text(frame, column)
        return text.set(text.is_in(_MISSING).fill_null(False), None)

    def ids(self, frame: pl.DataFrame, column: str) -> pl.Series:
        """`7.0` is `7`, and `007` stays `007`."""
        ids = self.optional(frame, column)
        if ids.str.starts_with("{").any():
            remedy = "is an object, not an id. Export the id in it as a column of its own."
            self._refuse(frame, column, ids.str.contains(r"^\{.*[:=]"), remedy)
        if not ids.str.contains_any([".", "+"]).any():
            return ids
        rounded = ids.str.contains(r"^\d(\.\d+)?[eE]\+[1-9]\d$")
        remedy = "has lost digits, as long numbers do in a spreadsheet. Export the ids as text."
        self._refuse(frame, column, rounded, remedy)
        exact = ids.str.extract(r"^(\d(?:\.\d+)?[eE]\+0?\d)$")  # R writes 100000 as 1e+05.
        ids = exact.cast(pl.Float64).cast(pl.String).fill_null(ids)
        return ids.str.replace(r"^(-?\d+)\.0+$", "$1")

    def flags(self, frame: pl.DataFrame, column: str) -> pl.Series:
        if frame[column].dtype == pl.Boolean:
            return frame[column]
        words = self.optional(frame, column).str.to_lowercase()
        remedy = (
            "is neither true nor false. Write true, yes or 1, or false, no or 0. To leave the "
            f'column unread, map {column.split()[0]} = "" in yanswers.toml.'
        )
        self._refuse(frame, column, ~words.is_in(list(_FLAGS)), remedy)
        return words.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)

    def times(self, frame: pl.DataFrame, column: str) -> pl.Series:
        """Null where a value is missing or is no time."""
        if frame[column].dtype in (pl.Datetime, pl.Date) or frame[column].dtype.is_numeric():
            return to_times(frame[column])
        text = self.optional(frame, column)
        return to_times(text, self._order_of_dates(frame, text))

    def tags(self, frame: pl.DataFrame, column: str) -> pl.Series:
        tags = frame[column]
        if tags.null_count() == len(tags):
            return pl.Series(column, dtype=pl.List(pl.String)).clear(len(tags))
        if tags.dtype not in (pl.List, pl.Array):
            text = self.text(frame, column)
            self._refuse(frame, column, text.str.contains(r"^\[\s*[\[{]"), "is no list of text.")
            joined = {t: _TAG_SEPARATOR.join(_split_tags(t)) for t in text.drop_nulls().unique()}
            tags = text.replace(joined).str.split(_TAG_SEPARATOR)
        elif (kind := tags.explode().dtype).is_nested() or kind == pl.Binary:
            raise YanswersError(f"{self.name}: {column} holds {tags.dtype}, not lists of text.")
        tag = pl.element().str.strip_chars().str.normalize("NFC")
        return tags.cast(pl.List(pl.String)).list.eval(tag.filter(tag != ""))

    def _strings(self, frame: pl.DataFrame, column: str) -> pl.Series:
        try:
            if not frame[column].dtype.is_nested():
                return frame[column].cast(pl.String)
        except pl.exceptions.PolarsError:
            pass
        raise YanswersError(
            f"{self.name}: {column} holds {frame[column].dtype}, not text. A field of an object "
            'is mapped by its dotted name, such as "owner.id".'
        )

    def _order_of_dates(self, frame: pl.DataFrame, text: pl.Series) -> DateOrder | None:
        """The setting, else what a day past the 12th shows. The rest of the file must agree."""
        if not text.str.contains(YEAR_LAST).any():
            return None
        parts = text.str.extract_groups(YEAR_LAST).struct
        first, second = (parts.field(n).cast(pl.Int8, strict=False) for n in ("first", "second"))
        shows: dict[DateOrder, pl.Series] = {
            "day-first": first.is_between(13, 31) & (second <= 12),
            "month-first": second.is_between(13, 31) & (first <= 12),
        }
        for order, rows in shows.items():
            if rows.any():
                self._date_order = self._date_order or order
            if order != self._date_order:
                remedy = f"is {order}, but date_order or another date says {self._date_order}."
                self._refuse(frame, text.name, rows, remedy)
        if not self._date_order:
            remedy = (
                'is ambiguous: the day or the month could be first. Set date_order = "day-first" '
                'or "month-first" under [files] in yanswers.toml.'
            )
            self._refuse(frame, text.name, first != second, remedy)
        return self._date_order or "day-first"

    def _refuse(self, frame: pl.DataFrame, column: str, faulty: pl.Series, why: str) -> None:
        if faulty.any():
            value = str(frame[column].filter(faulty)[0])[:60]
            raise YanswersError(f"{self.place(frame, faulty)}: {column} {value!r} {why}")


def _split_tags(text: str) -> list[str]:
    if text in _NEVER_TAGS:
        return []
    if text[0] == "<":
        return text[1:].removesuffix(">").replace("> <", "><").split("><")
    if text[0] + text[-1] in ("[]", "{}"):
        try:
            return [
                tag
                for tag in json.loads(text, parse_int=str, parse_float=str)
                if isinstance(tag, str)
            ]
        except (ValueError, RecursionError):  # As Python, NumPy, DuckDB or Postgres print a list.
            items = re.findall(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""", text[1:-1])
            return ["".join(item) for item in items]
    return text.split("|") if "|" in text else re.split("[,;]", text)
