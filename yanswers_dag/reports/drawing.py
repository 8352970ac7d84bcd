"""The look that every chart shares. One drawing serves both a phone and half a laptop screen."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from yanswers_dag.reports import wording
from yanswers_dag.reports.figures import Chart

BLUE, PALE_BLUE, ORANGE, GREEN = "#1f63b5", "#b9d0ec", "#d4620f", "#13866b"
GREY, MUTED, INK = "#9aa5b1", "#55616e", "#1c2733"
POINTS_PER_INCH = 72
WIDTH, PLOT_HEIGHT = 350, 170
LEFT, RIGHT, BELOW, ABOVE = 58, 14, 42, 10
LEGEND_ROW, BAR_ROW, PANEL_GAP = 16, 31, 14
BAR_HEIGHT = 0.3


@contextmanager
def report_style() -> Iterator[None]:
    """Charts are drawn and saved inside this, whatever the user's own matplotlib settings."""
    style = Path(__file__).with_name("report.mplstyle")
    with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        # matplotlib's font only measures the text. The browser has the missing glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def panels(
    titles: Sequence[str],
    x_label: str,
    y_label: str,
    *,
    legend_rows: int = 0,
    height: int = PLOT_HEIGHT,
    left: int = LEFT,
) -> tuple[Figure, list[Axes]]:
    """Plots side by side. Margins are fixed, as automatic layout would draw everything twice."""
    above = ABOVE + LEGEND_ROW * (legend_rows + any(titles))
    whole = BELOW + height + above
    figure = Figure(figsize=(WIDTH / POINTS_PER_INCH, whole / POINTS_PER_INCH))
    step = (WIDTH - left - RIGHT + PANEL_GAP) / len(titles)
    plots = []
    for place, title in enumerate(titles):
        box = (left + place * step) / WIDTH, BELOW / whole, (step - PANEL_GAP) / WIDTH
        plots.append(figure.add_axes((*box, height / whole), title=title))
        plots[-1].tick_params(labelleft=place == 0)
    middle = (left + WIDTH - RIGHT) / 2 / WIDTH, (BELOW + height / 2) / whole
    figure.text(middle[0], 6 / whole, x_label, ha="center", color=MUTED)
    figure.text(1 / WIDTH, middle[1], y_label, va="center", rotation=90, color=MUTED)
    return figure, plots


def plot(x_label: str, y_label: str, **layout: int) -> tuple[Figure, Axes]:
    figure, (axes,) = panels([""], x_label, y_label, **layout)
    return figure, axes


def legend(figure: Figure, columns: int) -> None:
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="upper center", bbox_to_anchor=(0.5, 1), ncols=columns)


def as_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{share * 100:.3g}%"))


def as_number(axis: Axis, *, whole: bool = True) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))


def as_log(axis: Axis, low: float, high: float) -> None:
    """A log scale that covers `low` to `high`, marked with plain round numbers."""
    decades = math.log10(high / low)
    margin = 10 ** max(decades * 0.05, 0.03)
    low, high = low / margin, high * margin
    steps = [1] if decades > 3 else [1, 3] if decades > 2 else [1, 2, 5]
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [tick for p in powers for step in steps if low <= (tick := step * 10.0**p) <= high]
    if len(ticks) < 3:
        even = MaxNLocator(5, steps=[1, 2, 5, 10], integer=low > 0.8 and high > 2).tick_values
        ticks = [tick for tick in even(low, high) if low <= tick <= high]
    side = "x" if axis is axis.axes.xaxis else "y"
    axis.axes.set(**{f"{side}scale": "log", f"{side}lim": (low, high)})
    axis.set_ticks(ticks, [_short(tick) for tick in ticks])
    axis.set_minor_locator(NullLocator())


def _short(value: float) -> str:
    return EngFormatter(sep="").format_data(value) if value >= 1000 else f"{value:g}"


def named_bars(
    names: Sequence[str],
    values: Sequence[float],
    figures: Sequence[str],
    x_label: str,
    y_label: str,
    color: str = BLUE,
) -> tuple[Figure, Axes]:
    """Each name sits above its bar, where a long one has room even on a phone."""
    figure, axes = plot(x_label, y_label, height=BAR_ROW * len(names), left=22)
    axes.barh(range(len(names)), values, height=BAR_HEIGHT, color=color)
    axes.set(ylim=(len(names) - 0.6, -0.7), xlim=(0, max(values) or 1), yticks=[])
    across = axes.get_yaxis_transform()
    for row, (name, text) in enumerate(zip(names, figures, strict=True)):
        axes.text(0, row - 0.27, wording.name(name, 48 - len(text)), transform=across)
        axes.text(1, row - 0.27, text, transform=across, ha="right", color=MUTED)
    return figure, axes


def to_svg(chart: Chart) -> str:
    """The chart as an element for an HTML page, with no id that another chart has."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": chart.key}):
        no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        chart.drawing.savefig(text, format="svg", metadata=no_metadata, transparent=True)
    svg = text.getvalue()
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def save_png(chart: Chart, path: Path, heading: str) -> None:
    """The chart as a picture that stands alone, and so has a heading."""
    width, height = chart.drawing.get_size_inches()
    title = chart.drawing.text(0, 1 + 0.1 / height, heading, weight="bold", va="bottom")
    frame = Bbox([[-0.15, -0.1], [width + 0.15, height + 0.45]])
    chart.drawing.savefig(path, dpi=120, bbox_inches=frame)
    title.remove()
