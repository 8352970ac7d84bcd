"""Reads `people.csv`: who has opted out, who is away, their own caps and addresses."""

import difflib
import os
import re
from pathlib import Path

import polars as pl

from yanswers_dag.community.wishes import Wishes, strictest
from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.parsers.delimited import CsvTable, read_table
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import column_key

WISHES = ("opted_out", "away_until", "daily_cap")
COLUMNS = ("user_id", *WISHES, "email")
_TOTAL = r"(?i)^(grand |sub)?totals?:?$"
_ADDRESS = re.compile(r"[^\s,;'\"]+@[^\s,;'\"]+")


def read_people(path: Path, settings: FileSettings) -> dict[str, Wishes]:
    """Wishes by the id as written. Any doubt is an error, since it may hide an opt-out."""
    if not os.path.lexists(path):
        return {}
    try:
        return _read(path, settings)
    except YanswersError as error:
        fault = str(error).removeprefix(str(path))
        raise YanswersError(str(error).removesuffix(fault) + without_addresses(fault)) from None


def without_addresses(text: str) -> str:
    """For messages that quote a cell, which may be an address in the wrong column."""
    return _ADDRESS.sub("[address]", text)


def _read(path: Path, settings: FileSettings) -> dict[str, Wishes]:
    _check_header(CsvTable(InputFile.at(path, settings.encoding), COLUMNS))
    frame = read_table(path, COLUMNS, encoding=settings.encoding)
    # A spreadsheet's sums are numbers, so "Total,yes" is someone of that name.
    has_word = pl.col("opted_out").str.contains(r"\pL").fill_null(False)
    frame = frame.filter(~pl.col("user_id").str.contains(_TOTAL).fill_null(False) | has_word)
    values = ValueParser(str(path), settings.date_order)

    def filled(column: str) -> pl.Series:
        return values.optional(frame, column).is_not_null()

    def refuse(column: str, faulty: pl.Series, why: str) -> None:
        if faulty.any():
            value = (frame[column].filter(faulty)[0] or "")[:60]
            raise YanswersError(f"{values.place(frame, faulty)}: {column} {value!r} {why}")

    ids = values.ids(frame, "user_id")
    has_wish = filled("opted_out") | filled("away_until") | filled("daily_cap")
    refuse("user_id", ids.is_null() & has_wish, "is missing.")
    away = values.times(frame, "away_until")
    refuse("away_until", away.is_null() & filled("away_until"), "is not a date. Write 2027-03-25.")
    caps = frame["daily_cap"].str.extract(r"^([0-9]{1,9})(?:[.,]00?)?$").cast(pl.Int64)
    refuse("daily_cap", caps.is_null() & filled("daily_cap"), "is not a count such as 0 or 5.")
    # A date alone means the whole of that day.
    away = away.dt.offset_by("1d").zip_with(away == away.dt.truncate("1d"), away)
    opted_out = values.flags(frame, "opted_out").fill_null(False)

    rows = zip(ids, opted_out, away, caps, values.optional(frame, "email"), strict=True)
    return strictest(
        (user_id, Wishes(is_out, until, cap, email=email))
        for user_id, is_out, until, cap, email in rows
        if user_id
    )


def _check_header(table: CsvTable) -> None:
    """Other columns are welcome, but one that is a slip for ours would be silently ignored."""
    remedy = f"Its columns are user_id and any of {', '.join(COLUMNS[1:])}."
    if not table.has("user_id"):
        raise YanswersError(table.lacking(["user_id"], remedy))
    absent = {column_key(name): name for name in WISHES if not table.has(name)}
    if len(absent) == len(WISHES) and not table.has("email"):
        raise YanswersError(table.lacking(WISHES, remedy))
    for name in table.header:
        given = column_key(name)
        parts_of = [key for key in absent if len(given) > 2 and given in key]
        for key in parts_of or difflib.get_close_matches(given, absent):
            raise YanswersError(
                table.lacking([absent[key]], f"If {name.strip()} means that, rename it.")
            )
