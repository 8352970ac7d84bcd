"""Numbers, times and names as a reader would say them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime

from yanswers_dag.plurals import count

MINUTE, HOUR, DAY = 60, 3600, 86400
MONTH, YEAR = 30 * DAY, 365 * DAY
UNITS = {"year": YEAR, "month": MONTH, "day": DAY, "hour": HOUR, "minute": MINUTE}
# Control characters, overrides of the writing direction, and what XML does not allow.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def number(value: float) -> str:
    return f"{value:,.0f}"


def people(value: float) -> str:
    return count(value, "person", "people")


def categories(value: float) -> str:
    return count(value, "category", "categories")


def percent(share: float) -> str:
    """Whole percents, but never 0% for some or 100% for nearly all."""
    if 0 < share < 0.095:
        return f"{share * 100:.2g}%" if share >= 0.0001 else "under 0.01%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.0%}"


def duration(seconds: float) -> str:
    for unit, length in UNITS.items():
        if (amount := seconds / length) >= 2:
            return f"{amount:.2g} {unit}s" if amount < 10 else count(amount, unit)
    return count(seconds, "second")


def wait(seconds: float | None) -> str:
    """A median wait. It is nought only where the data has dates and no times."""
    return "no answers" if seconds is None else duration(seconds) if seconds else "same day"


def date(moment: datetime) -> str:
    return f"{moment.day} {moment:%B %Y}"


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def columns(text: str) -> float:
    """Roughly how wide the text is, in small Latin letters."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 1.5 if c.isupper() or c in "mw" else 1
        for c in text
    )


def name(text: str, width: int = 80) -> str:
    """A user's text on one line, at most `width` columns wide, that cannot disturb its neighbours.

    It is not escaped here: Jinja and matplotlib do that.
    """
    shown = UNPRINTABLE.sub("\ufffd", " ".join(text.split()))
    if columns(shown) > width:
        # Cut in the middle, since "Parent / Child" categories differ at the end.
        keep = width // 2
        while columns(cut := f"{shown[:keep]}…{shown[-keep:]}") > width:
            keep -= 1
        shown = cut
    if any(unicodedata.bidirectional(c) in ("R", "AL") for c in shown):
        return f"\u2068{shown}\u2069"  # Or the numbers beside it would run right to left too.
    return shown or "(blank)"


def quoted(text: str) -> str:
    return f"“{name(text)}”"
