"""Who only asks, and how few do most of the answering."""

import math

import numpy as np
import pandas as pd

from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.community import Community, Totals
from yanswers_dag.reports.figures import Chart, Gap


def figures(community: Community) -> list[Chart | Gap]:
    return [roles(community.totals), workload(community.workloads.answers)]


def roles(totals: Totals) -> Chart | Gap:
    title = "Who only asks"
    if not totals.askers:
        return Gap(title, "This data does not say who asked any question.")
    sizes = [totals.only_ask, totals.ask_and_answer, totals.only_answer]
    figure, axes = draw.plot("What they do", "People")
    names = ["Only ask", "Do both", "Only answer"]
    bars = axes.bar(names, sizes, 0.6, color=[draw.ORANGE, draw.BLUE, draw.BLUE])
    axes.bar_label(bars, [say.number(size) for size in sizes], padding=3)
    axes.set_ylim(0, max(sizes) * 1.15)
    draw.as_number(axes.yaxis)
    caption = (
        f"Of the {say.people(totals.askers)} who asked, {totals.only_ask:,} "
        f"({say.percent(totals.only_ask / totals.askers)}) never answered anyone else."
    )
    note = "The paper calls them free riders. Deleted and unknown users are not counted."
    return Chart("roles", title, figure, caption, note)


def workload(answers: pd.Series) -> Chart | Gap:
    """`answers` is each answerer's count, the busiest first."""
    title, everyone = "How much the busiest do", len(answers)
    if everyone < 2:
        return Gap(title, "Fewer than two known people have answered.")
    done = answers.cumsum().to_numpy() / answers.sum()
    busiest = math.ceil(everyone / 100)
    figure, axes = draw.plot("Answerers, busiest first (log scale)", "Share of answers")
    ranks = np.unique(np.geomspace(1, everyone, 100).round().astype(int))
    axes.plot(ranks, done[ranks - 1], color=draw.BLUE)
    spot = busiest, done[busiest - 1]
    label = "Busiest 1%" if everyone >= 100 else "Busiest person"
    axes.plot(*spot, "o", color=draw.INK, ms=7)
    axes.annotate(label, spot, (8, -12 if spot[1] > 0.15 else 14), textcoords="offset points")
    axes.set_ylim(0, 1.02)
    draw.as_log(axes.xaxis, 1, everyone)
    draw.as_percent(axes.yaxis)
    who = f"1% of answerers ({say.people(busiest)})"
    who = who if everyone >= 100 else f"of the {everyone} answerers"
    half = int(np.searchsorted(done, 0.5)) + 1
    caption = (
        f"The busiest {who} wrote {say.percent(spot[1])} of the answers. "
        f"Half of all answers come from {say.people(half)}."
    )
    note = f"{say.percent((answers == 1).mean())} of answerers answered only once."
    return Chart("workload", title, figure, caption, note)
