"""Reads `people.csv`: who has opted out, who is away, and who has a cap of their own."""

import difflib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.delimited import CsvTable, read_table
from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.sources.files.table import column_key
from yanswers_dag.sources.files.values import ValueParser

WISHES = ("opted_out", "away_until", "daily_cap")
COLUMNS = ("user_id", *WISHES)


@dataclass(frozen=True)
class Wishes:
    opted_out: bool = False
    away_until: datetime | None = None
    daily_cap: int | None = None

    def allow(self, now: datetime) -> bool:
        return not self.opted_out and (self.away_until is None or self.away_until <= now)


def strictest(rows: list[Wishes]) -> Wishes:
    return Wishes(
        any(row.opted_out for row in rows),
        max((row.away_until for row in rows if row.away_until), default=None),
        min((row.daily_cap for row in rows if row.daily_cap is not None), default=None),
    )


def read_people(path: Path, settings: FileSettings) -> dict[str, Wishes]:
    """Wishes by the id as written. Any doubt is an error, since it may hide an opt-out."""
    if not os.path.lexists(path):
        return {}
    _check_header(CsvTable(InputFile.at(path, settings.encoding), COLUMNS))
    frame = read_table(path, COLUMNS, encoding=settings.encoding)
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

    rows = zip(ids, map(Wishes, opted_out, away, caps), strict=True)
    return _by_person((user_id, wishes) for user_id, wishes in rows if user_id)


def _check_header(table: CsvTable) -> None:
    """Other columns are welcome, but one that is a slip for ours would be silently ignored."""
    remedy = f"Its columns are user_id and any of {', '.join(WISHES)}."
    if not table.has("user_id"):
        raise YanswersError(table.lacking(["user_id"], remedy))
    absent = {column_key(name): name for name in WISHES if not table.has(name)}
    if len(absent) == len(WISHES):
        raise YanswersError(table.lacking(WISHES, remedy))
    for name in table.header:
        given = column_key(name)
        parts_of = [key for key in absent if len(given) > 2 and given in key]
        for key in parts_of or difflib.get_close_matches(given, absent):
            raise YanswersError(
                table.lacking([absent[key]], f"If {name.strip()} means that, rename it.")
            )


def identify(
    listed: Mapping[str, Wishes], answerers: pl.DataFrame
) -> tuple[dict[str, Wishes], list[str]]:
    """Wishes by user id, and the entries that match nobody. A name will do in place of an id."""
    known = set(answerers["user_id"])
    ids_by_name = defaultdict(list)
    for user_id, name in answerers.select("user_id", "user_name").drop_nulls().iter_rows():
        ids_by_name[name.casefold()].append(user_id)
    meant = {
        entry: [entry] if entry in known else ids_by_name[entry.removeprefix("@").casefold()]
        for entry in listed
    }
    wishes = _by_person(
        (user_id, listed[entry]) for entry in listed for user_id in meant[entry] or [entry]
    )
    return wishes, [entry for entry in listed if not meant[entry]]


def _by_person(rows: Iterable[tuple[str, Wishes]]) -> dict[str, Wishes]:
    grouped = defaultdict(list)
    for user_id, wishes in rows:
        grouped[user_id].append(wishes)
    return {user_id: strictest(wishes) for user_id, wishes in grouped.items()}
