"""Times as exports write them. One without a zone is UTC."""

from collections.abc import Iterator
from datetime import UTC, datetime

import polars as pl

from yanswers_dag.settings.files import DateOrder
from yanswers_dag.tables import TIME

# Outside these lie the stand-ins for "never" (0, 0001-01-01, 9999-12-31) and numbers that only
# look like epoch seconds (20210304, a spreadsheet's day count).
EARLIEST = datetime(1972, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)

# 21-03-04 is left out: its year could be at either end.
YEAR_LAST = r"^(?<first>\d\d?)[/.-](?<second>\d\d?)(?<year>[/.-]\d{4}|[/.]\d\d)\b(?<clock>.*)"
_ISO_DATE = "%Y-%m-%d"
_NAMED_MONTH_DATES = ["%d %B %Y", "%B %d %Y", "%d-%B-%y", "%d-%B-%Y", "%d/%B/%y", "%d/%B/%Y"]
_CLOCKS = ["%H:%M:%S%.f", "%H:%M:%S%.f%#z", "", "%H:%M", "%H:%M%#z", "%I:%M:%S %p", "%I:%M %p"]
# In hours from UTC. BST, CST and IST are left out: each is the name of several zones.
_ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"JST": 9, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}


def to_times(values: pl.Series, order: DateOrder | None = None) -> pl.Series:
    """Null where a value is no time. Dates such as 03/04/2021 are read only given their order."""
    if values.dtype in (pl.Datetime, pl.Date):
        return _plausible(values.cast(TIME, strict=False))
    if values.dtype.is_numeric():
        return _from_epoch(values)
    text = values.str.strip_suffix("Z").str.strip_suffix(" UTC").str.strip_suffix(" GMT")
    times = text.clear(len(text)).cast(TIME)
    for attempt in _attempts(text, order):
        times = times.fill_null(attempt)
        if times.null_count() == text.null_count():
            break
    return times


def _attempts(text: pl.Series, order: DateOrder | None) -> Iterator[pl.Series]:
    """The commonest forms first. Most files need only one."""
    yield _from_epoch(text)
    yield from _with_each_clock(text.str.replace("T", " ", literal=True), _ISO_DATE)
    text = _without_words(text.str.replace_all(",", "", literal=True))
    yield from _with_each_clock(_year_first(text, order), _ISO_DATE)
    named = text.str.extract(r"^(.*\b[A-Za-z]{3,9}[ /-].*)")
    for date in _NAMED_MONTH_DATES if named.count() else ():
        yield from _with_each_clock(named, date)


def _without_words(text: pl.Series) -> pl.Series:
    """For times as mail writes them: `Thu Mar 14 02:07:59 2024`, or with `+0200 (CEST)`."""
    text = text.str.replace(r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]* +", "")
    text = text.str.replace(r"(\d{4}) \(.*\)$", "$1").str.replace(r"(\d)T(\d)", "$1 $2")
    text = text.str.replace(r"^([A-Za-z]+ +\d+) (\d+:.*) (\d{4})$", "$1 $3 $2")
    offsets = {f" {name}\n": f" {hours:+03}00" for name, hours in _ZONES.items()}
    return (text + "\n").str.replace_many(offsets).str.strip_suffix("\n")


def _with_each_clock(text: pl.Series, date: str) -> Iterator[pl.Series]:
    for clock in _CLOCKS:
        times = text.str.to_datetime(f"{date} {clock}".strip(), strict=False, cache=False)
        yield _plausible(times.cast(TIME))


def _plausible(times: pl.Series) -> pl.Series:
    return times.set(~times.is_between(EARLIEST, LATEST).fill_null(True), None)


def _from_epoch(values: pl.Series) -> pl.Series:
    """Seconds, or the milli-, micro- or nanoseconds that only such a large number can be."""
    number = pl.lit(values.cast(pl.Float64, strict=False))
    microseconds = pl.coalesce(
        pl.when(number < 1e11 * 1000**i).then(number * 1e6 / 1000**i) for i in range(4)
    )
    times = microseconds.round().cast(pl.Int64, strict=False).cast(TIME)
    return _plausible(pl.select(times.alias(values.name)).to_series())


def _year_first(text: pl.Series, order: DateOrder | None) -> pl.Series:
    if order:
        month_and_day = "${second}-${first}" if order == "day-first" else "${first}-${second}"
        text = text.str.replace(YEAR_LAST, f"${{year}}-{month_and_day}${{clock}}")
        # The year has brought its separator to the front.
        text = text.str.replace(r"^[/.]([7-9]\d-)", "19$1").str.replace(r"^[/.](\d\d-)", "20$1")
        text = text.str.strip_chars_start("/.-")
    return text.str.replace(r"^(\d{4})[/.](\d{1,2})[/.]", "$1-$2-")
