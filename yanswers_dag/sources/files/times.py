"""Times as exports write them. One without a zone is UTC."""

from datetime import UTC, datetime

import polars as pl

from yanswers_dag.sources.files.settings import DateOrder
from yanswers_dag.tables import TIME

# Outside these lie the stand-ins for "never" (0, 0001-01-01, 9999-12-31) and numbers that only
# look like epoch seconds (20210304, a spreadsheet's day count).
EARLIEST = datetime(1972, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)

YEAR_LAST = r"^(?<first>\d{1,2})[/.-](?<second>\d{1,2})[/.-](?<year>\d{4}|\d{2})\b,?(?<clock>.*)"
_CLOCKS = [
    " %H:%M:%S%.f",
    " %H:%M:%S%.f%#z",
    "",
    " %H:%M",
    " %H:%M%#z",
    " %I:%M:%S %p",
    " %I:%M %p",
]


def to_times(values: pl.Series, order: DateOrder | None = None) -> pl.Series:
    """Null where a value is no time. Dates with the year last are read only given their order."""
    if values.dtype == pl.Datetime or values.dtype == pl.Date:
        times = values.cast(TIME, strict=False)
    elif values.dtype.is_numeric():
        times = _from_epoch(values)
    else:
        text = values.cast(pl.String)
        times = _from_iso(text)
        if times.null_count() > text.null_count():
            times = times.fill_null(_from_epoch(text))
        if times.null_count() > text.null_count():
            times = times.fill_null(_from_iso(_year_first(text, order)))
    return times.set(~times.is_between(EARLIEST, LATEST).fill_null(True), None)


def _from_iso(text: pl.Series) -> pl.Series:
    text = text.str.strip_suffix("Z").str.strip_suffix(" UTC").str.strip_suffix(" GMT")
    text = text.str.replace("T", " ", literal=True)
    times = text.clear(len(text)).cast(TIME)
    for clock in _CLOCKS:
        if times.null_count() == text.null_count():
            break
        parsed = text.str.to_datetime(f"%Y-%m-%d{clock}", strict=False, cache=False)
        times = times.fill_null(parsed.cast(TIME))
    return times


def _from_epoch(values: pl.Series) -> pl.Series:
    """Seconds, or the milli-, micro- or nanoseconds that only such a large number can be."""
    number = pl.lit(values.cast(pl.Float64, strict=False))
    microseconds = pl.coalesce(
        pl.when(number < 1e11 * 1000**i).then(number * 1e6 / 1000**i) for i in range(4)
    )
    times = microseconds.round().cast(pl.Int64, strict=False).cast(TIME)
    return pl.select(times.alias(values.name)).to_series()


def _year_first(text: pl.Series, order: DateOrder | None) -> pl.Series:
    if order:
        month_and_day = "${second}-${first}" if order == "day-first" else "${first}-${second}"
        text = text.str.replace(YEAR_LAST, f"${{year}}-{month_and_day}${{clock}}")
        text = text.str.replace(r"^([7-9]\d-)", "19$1").str.replace(r"^(\d\d-)", "20$1")
    return text.str.replace(r"^(\d{4})[/.](\d{1,2})[/.]", "$1-$2-")
