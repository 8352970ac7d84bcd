"""How long askers wait: the paper's figures 5 to 7."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.community import Community
from yanswers_dag.reports.figures import Chart, Gap
from yanswers_dag.reports.wording import DAY, HOUR, MINUTE, MONTH, YEAR

SHORTEST, LONGEST = 30, 2 * YEAR
MARKS = {"1 min": MINUTE, "1 hour": HOUR, "1 day": DAY, "1 month": MONTH, "1 year": YEAR}
WAIT_LABEL = "Time since the question (log scale)"


def figures(community: Community) -> list[Chart | Gap]:
    first, best = community.delays.first_seconds, community.delays.best_seconds.dropna()
    title = "The waits for the first answer and for the best one"
    if first.empty:
        return [Gap(title, "No question has an answer from anyone but its asker.")]
    if community.totals.whole_days:
        reason = (
            "This data gives only the day of each post, and not the time. Of the answered "
            f"questions, {say.percent((first == 0).mean())} got an answer the same day and "
            f"{say.percent((first <= 7 * DAY).mean())} within a week."
        )
        return [Gap(title, reason)]
    return [first_wait(first), best_wait(community.delays), waits_so_far(first, best)]


def first_wait(first: pd.Series) -> Chart:
    caption = (
        f"Half of first answers come within {say.duration(first.median())}, "
        f"and nine in ten within {say.duration(first.quantile(0.9))}."
    )
    note = f"Based on {say.count(len(first), 'question')} answered by someone other than the asker."
    figure = _histogram(first, draw.BLUE)
    return Chart("first-wait", "The wait for a first answer", figure, caption, note, paper=5)


def best_wait(delays: pd.DataFrame) -> Chart | Gap:
    title, accepted = "The wait for the best answer", delays.dropna()
    if accepted.empty:
        return Gap(title, "This data has no accepted answer from anyone but the asker.")
    best = accepted.best_seconds
    caption = (
        f"Half of best answers come within {say.duration(best.median())}. The best answer is "
        f"also the first {say.percent((best == accepted.first_seconds).mean())} of the time."
    )
    note = f"The best answer is the accepted one. Based on {say.count(len(best), 'question')}."
    return Chart("best-wait", title, _histogram(best, draw.GREEN), caption, note, paper=6)


def waits_so_far(first: pd.Series, best: pd.Series) -> Chart:
    figure, axes = draw.plot(WAIT_LABEL, "Share that have arrived", legend_rows=1)
    moments = np.geomspace(SHORTEST, LONGEST, 100)
    for waits, color, label in (first, draw.BLUE, "First"), (best, draw.GREEN, "Best"):
        if not waits.empty:
            arrived = np.searchsorted(np.sort(waits), moments, "right") / len(waits)
            axes.plot(np.log(moments), arrived, color=color, label=f"{label} answers")
    _mark_scales(axes)
    axes.set_ylim(0, 1.02)
    draw.legend(figure, 2)

    def pace(waits: pd.Series) -> str:
        hour, day = (say.percent((waits <= limit).mean()) for limit in (HOUR, DAY))
        return f"{hour} come within an hour and {day} within a day."

    caption = f"Of first answers, {pace(first)}"
    if not best.empty:
        caption += f" Of best answers, {pace(best)}"
    note = "Questions that are still unanswered are not counted."
    return Chart("waiting", "How soon answers arrive", figure, caption, note, paper=7)


def _histogram(waits: pd.Series, color: str) -> draw.Figure:
    figure, axes = draw.plot(WAIT_LABEL, "Share of these questions")
    ends = np.log(SHORTEST), np.log(LONGEST)
    counts, edges = np.histogram(np.log(waits.clip(SHORTEST, LONGEST)), 30, ends)
    axes.stairs(counts / len(waits), edges, fill=True, color=color)
    median = np.log(np.clip(waits.median(), SHORTEST, LONGEST))
    top = counts.max() / len(waits) * 1.2
    axes.plot([median, median], [0, top], color=draw.INK, lw=1)
    on_left = median > np.mean(ends)
    axes.annotate(
        f"Half by {say.duration(waits.median())}",
        (median, top),
        (-4 if on_left else 4, 0),
        textcoords="offset points",
        ha="right" if on_left else "left",
        va="top",
    )
    axes.set_ylim(0, top)
    _mark_scales(axes)
    return figure


def _mark_scales(axes: Axes) -> None:
    axes.set_xticks(np.log(list(MARKS.values())), list(MARKS))
    axes.set_xlim(np.log(SHORTEST), np.log(LONGEST))
    draw.as_percent(axes.yaxis)
