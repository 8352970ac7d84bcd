"""How well the ranker names people, from `evaluation.json`'s `ranking`."""

from typing import Any

import numpy as np
import pandas as pd

from yanswers_dag.models.registry import BASELINES, DEFAULT
from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.figures import Chart, Gap

Ranking = dict[str, Any]

MODELS = {"ranker": draw.BLUE, "cascade": draw.ORANGE}
BY_TAGS = "active in these tags"
FEWEST_IN_GROUP, SURE = 30, 0.1
BASELINE_COLORS = [draw.MUTED, draw.GREEN, "#9a5fb4", "#b39114"]


def figures(ranking: Ranking | None) -> list[Chart | Gap]:
    if ranking is None:
        reason = "There are too few answered questions to set some aside for a test."
        return [Gap("The scores of the ranker and the simple rules", reason)]
    return [recall_by_pool(ranking), calibration(ranking)]


def method_name(method: str, ranking: Ranking) -> str:
    if method == BY_TAGS and ranking["labels"] == "categories":
        return "Active in this category"
    return method[0].upper() + method[1:]


def scores(ranking: Ranking, answerer: str) -> pd.DataFrame:
    rows = {name: of[answerer] for name, of in ranking["methods"].items() if of[answerer]}
    return best_first(ranking, rows)


def best_first(ranking: Ranking, methods: dict[str, Any]) -> pd.DataFrame:
    """A row for each method that applies here; a cell holds `mean`, `low` and `high`."""
    names = [name for name in methods if name != BY_TAGS or ranking["labels"]]
    names.sort(key=lambda name: -methods[name]["hit@5"]["mean"])
    return pd.DataFrame([methods[name] for name in names], names)


def baselines_best_first(ranking: Ranking) -> list[str]:
    return [name for name in scores(ranking, "any").index if name in BASELINES]


def tasks(ranking: Ranking) -> list[dict[str, Any]]:
    """Each task in words, with its table and the ranker's and the best simple rule's rows."""
    described = []
    for name, task in ranking["tasks"].items():
        table = best_first(ranking, task["methods"])
        rule = next(method for method in table.index if method in BASELINES)
        waited = f"Still unanswered after {say.duration(task['wait_hours'] * say.HOUR)}"
        title = {"new": "Just asked", "relief": "Without the five busiest people"}.get(name, waited)
        ours, simple = (table.loc[method, "hit@5"] for method in (DEFAULT, rule))
        described.append(task | {"title": title, "table": table, "ours": ours, "simple": simple})
    return described


def recall_by_pool(ranking: Ranking) -> Chart:
    curves = {
        name: pd.DataFrame(ranking["methods"][name]["recall_curve"]).set_index("pool").recall
        for name in scores(ranking, "any").index
    }
    labels = {name: method_name(name, ranking) for name in curves}
    baselines = baselines_best_first(ranking)
    figure, axes = draw.plot(
        "People named (log scale)",
        "Share of answerers found (recall)",
        legend_rows=(len(curves) + 1) // 2,
        height=200,
    )
    for name, color in MODELS.items():
        axes.plot(curves[name], color=color, lw=2.8, zorder=3, label=labels[name])
    for place, name in enumerate(name for name in curves if name not in MODELS):
        lap, turn = divmod(place, len(BASELINE_COLORS))
        color, dashes = BASELINE_COLORS[turn], ("-", "--", ":")[lap % 3]
        axes.plot(curves[name], dashes, color=color, lw=1, label=labels[name])
    pools = curves["ranker"].index
    axes.set_ylim(0)
    draw.as_log(axes.xaxis, pools.min(), pools.max())
    draw.as_percent(axes.yaxis)
    draw.legend(figure, 2)
    pool = pools[pools <= 10].max()
    found = {name: say.percent(curve[pool]) for name, curve in curves.items()}
    rival = max(baselines, key=lambda name: curves[name][pool])
    caption = (
        f"Naming {say.people(pool)}, the ranker finds {found['ranker']} of those who went on to "
        f"answer. The best simple rule at that size, “{labels[rival]}”, finds {found[rival]}, "
        f"and the paper's cascade finds {found['cascade']}."
    )
    note = (
        f"{say.percent(ranking['newcomer_share'])} of the answers came from someone who had never "
        "answered before, whom no method could know."
    )
    return Chart("recall-by-pool", "How many people it takes", figure, caption, note)


def calibration(ranking: Ranking) -> Chart | Gap:
    title = "Can the stated chances be trusted?"
    groups = pd.DataFrame(ranking["calibration"], columns=["predicted", "observed", "count"])
    groups = groups[groups["count"] >= FEWEST_IN_GROUP]
    if groups.empty:
        return Gap("The test of the stated chances", "The test holds too few suggestions.")
    figure, axes = draw.plot(
        "Chance that the ranker stated", "Share who did answer", legend_rows=1, height=264
    )
    top = max(groups.predicted.max(), groups.observed.max(), 0.01) * 1.08
    axes.plot([0, top], [0, top], "--", color=draw.GREY, lw=1.2, label="A perfect forecast")
    axes.plot(groups.predicted, groups.observed, "o-", color=draw.BLUE, ms=7, label="Ranker")
    axes.set(xlim=(0, top), ylim=(0, top))
    draw.as_percent(axes.xaxis)
    draw.as_percent(axes.yaxis)
    draw.legend(figure, 2)
    surest = groups[groups.predicted >= min(SURE, groups.predicted.max())]
    stated, seen = np.average(surest[["predicted", "observed"]], 0, surest["count"])
    caption = (
        f"The ranker states each person's chance of answering. In its {surest['count'].sum():,} "
        f"surest suggestions it said {say.percent(stated)} on average, and {say.percent(seen)} "
        "did answer."
    )
    if ranking["pools"]:
        pool = min(ranking["pools"], key=lambda pool: abs(pool["chance"] - 0.5))
        caption += (
            f" Asked for a list with a {pool['chance']:.0%} chance of holding an answerer, it "
            f"named {say.people(pool['mean_pool'])} on average, and {say.percent(pool['held'])} "
            "of the lists held one."
        )
        if pool["offered"] < 1:
            caption += f" It had no such list for {say.percent(1 - pool['offered'])} of questions."
    note = (
        f"Calibration: each dot is {FEWEST_IN_GROUP} or more suggestions with a similar stated "
        "chance, for questions that got an answer."
    )
    return Chart("calibration", title, figure, caption, note)
