"""What the sections hand to the page: a chart, or the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Chart:
    key: str
    title: str
    drawing: Figure
    # What this community's data shows.
    caption: str
    # How to read it, and how it was made.
    note: str = ""
    # A list under the caption.
    points: Sequence[str] = ()
    # The figure of the paper that it repeats.
    paper: int | None = None


@dataclass(frozen=True)
class Gap:
    """Stands in for charts that the data cannot support."""

    title: str
    reason: str
