"""What kind of place each category is: the paper's figures 8 and 9."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.figures import Chart, Gap
from yanswers_dag.reports.kinds import FEWEST_QUESTIONS, describe_kinds, with_kinds

MARKS = {"factual": (draw.GREEN, "o"), "mixed": (draw.BLUE, "s"), "discussion": (draw.ORANGE, "^")}
MOST_DOTS, MOST_NAMES, NAME_WIDTH = 500, 6, 26
LONG_THREAD = 3
KINDS_NOTE = "The kinds are k-means clusters, named by comparing their centres."
THREAD_LABEL = "Replies per thread (log scale)"


def figures(categories: pd.DataFrame) -> list[Chart | Gap]:
    sorted_categories = with_kinds(categories)
    if sorted_categories is None:
        reason = (
            "Telling kinds apart takes three categories that differ, each with some answers and "
            f"{FEWEST_QUESTIONS} questions or more."
        )
        return [Gap("Factual, mixed and discussion categories", reason)]
    kinds = describe_kinds(sorted_categories)
    overlap = by_overlap(sorted_categories, kinds)
    if sorted_categories.post_length.any():
        return [by_length(sorted_categories, kinds), overlap]
    reason = "This data has no text of answers, so the kinds go by replies per thread alone."
    return [overlap, Gap("Categories by the length of their answers", reason)]


def by_length(categories: pd.DataFrame, kinds: pd.DataFrame) -> Chart:
    shown = categories[:MOST_DOTS]
    figure, axes = _dots(shown, "post_length", "Characters per reply (log scale)")
    draw.as_log(axes.yaxis, shown.post_length.min(), shown.post_length.max())
    _name_largest(axes, shown, "post_length")
    note = (
        "Factual categories tend to get a few long answers, and discussions many short ones. "
        f"{KINDS_NOTE} {_which(categories)}"
    )
    title = "Threads and answers, long and short"
    return Chart("kinds", title, figure, _summary(kinds), note, _centres(kinds), paper=8)


def by_overlap(categories: pd.DataFrame, kinds: pd.DataFrame) -> Chart | Gap:
    categories = categories.dropna(subset="overlap")
    if categories.empty:
        return Gap("Asker/replier overlap", "This data does not say who asked, or who answered.")
    shown = categories[:MOST_DOTS]
    figure, axes = _dots(shown, "overlap", "Asker/replier overlap")
    top = max(shown.overlap.max(), 0.1)
    axes.set_ylim(-0.04 * top, 1.1 * top)
    draw.as_number(axes.yaxis, whole=False)
    _name_largest(axes, shown, "overlap")
    typical = categories.overlap.median()
    who = "mostly different" if typical < 0.3 else "partly the same"
    who = who if typical < 0.6 else "mostly the same"
    caption = (
        f"In a typical category the overlap is {typical:.2f}: askers and answerers are {who} "
        "people."
    )
    note = (
        "Overlap is 0 where nobody both asks and answers, and 1 where everyone does both in the "
        f"same proportion. {_which(categories)}"
    )
    if categories.post_length.any():
        points = [
            f"{kind.capitalize()} categories average {overlap:.2f}."
            for kind, overlap in kinds.overlap.dropna().items()
        ]
    else:  # The other chart is not there to introduce the kinds.
        caption, note = f"{caption} {_summary(kinds)}", f"{note} {KINDS_NOTE}"
        points = _centres(kinds)
    title = "Are the askers also the answerers?"
    return Chart("overlap", title, figure, caption, note, points, paper=9)


def _summary(kinds: pd.DataFrame) -> str:
    if kinds.thread_length.max() < LONG_THREAD:
        return "Threads are short in every kind of category, so “discussion” is only by comparison."
    sizes = kinds.categories
    return f"The commonest kind is {sizes.idxmax()}: {sizes.max():,} of {sizes.sum():,} categories."


def _centres(kinds: pd.DataFrame) -> list[str]:
    return [
        f"{kind.Index.capitalize()}: {kind.thread_length:.1f} replies per thread"
        + (f", of {say.count(kind.post_length, 'character')} each" if kind.post_length else "")
        + f" ({say.categories(kind.categories)}, {'such as ' * (kind.categories > 1)}"
        + f"{say.quoted(kind.largest)})."
        for kind in kinds.itertuples()
    ]


def _which(categories: pd.DataFrame) -> str:
    if len(categories) > MOST_DOTS:
        return f"The dots are the {MOST_DOTS} largest of {len(categories):,} categories."
    return f"Each dot is a category with {FEWEST_QUESTIONS} questions or more."


def _dots(categories: pd.DataFrame, column: str, y_label: str) -> tuple[draw.Figure, Axes]:
    figure, axes = draw.plot(THREAD_LABEL, y_label, legend_rows=1, height=220)
    size = 8 if len(categories) < 40 else 5
    for kind, group in categories.groupby("kind", observed=True):
        color, marker = MARKS[kind]
        spots = group.thread_length, group[column]
        axes.plot(*spots, marker, color=color, ms=size, alpha=0.7, label=kind.capitalize())
    draw.as_log(axes.xaxis, categories.thread_length.min(), categories.thread_length.max())
    draw.legend(figure, len(MARKS))
    return figure, axes


def _name_largest(axes: Axes, categories: pd.DataFrame, column: str) -> None:
    """Names the largest categories of each kind, unless a name would cover another."""
    largest = categories.groupby("kind", observed=True).head(4)
    turn = largest.groupby("kind", observed=True).cumcount()
    to_points = axes.transData + axes.figure.dpi_scale_trans.inverted()
    taken: list[Bbox] = []
    for row in largest.iloc[turn.argsort(kind="stable")].itertuples():
        spot = row.thread_length, getattr(row, column)
        x, y = to_points.transform(spot) * draw.POINTS_PER_INCH
        name = say.name(row.category, NAME_WIDTH)
        width = 6 * say.columns(name) + 12
        side = 1 if x + width < draw.WIDTH else -1
        box = Bbox([[x - 4 * side, y - 8], [x + width * side, y + 8]])
        if len(taken) < MOST_NAMES and not box.count_overlaps(taken):
            taken.append(box)
            axes.plot(*spot, "o", ms=9, mfc="none", mec=draw.INK, mew=1)
            align = "left" if side > 0 else "right"
            axes.annotate(name, spot, (7 * side, -4), textcoords="offset points", ha=align, size=11)
