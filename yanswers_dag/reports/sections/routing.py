"""How well the ranker names people, from `evaluation.json`'s `ranking`."""

from typing import Any

import pandas as pd

from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.figures import Chart, Gap

Ranking = dict[str, Any]

MODELS = {"ranker": draw.BLUE, "cascade": draw.ORANGE}
BASELINE_COLORS = ["#55616e", draw.GREEN, "#9a5fb4", "#b39114"]


def figures(ranking: Ranking | None) -> list[Chart | Gap]:
    if ranking is None:
        reason = "There are too few answered questions to set some aside for a test."
        return [Gap("The scores of the ranker and the simple rules", reason)]
    return [recall_by_pool(ranking), calibration(ranking)]


def method_name(method: str) -> str:
    return method[0].upper() + method[1:]


def scores(ranking: Ranking, answerer: str) -> pd.DataFrame:
    """A row for each method, best first; a cell holds `mean`, `low` and `high`."""
    rows = {name: of[answerer] for name, of in ranking["methods"].items() if of[answerer]}
    best_first = sorted(rows, key=lambda name: -rows[name]["hit@5"]["mean"])
    return pd.DataFrame([rows[name] for name in best_first], best_first)


def best_baseline(ranking: Ranking) -> str:
    return next(name for name in scores(ranking, "any").index if name not in MODELS)


def recall_by_pool(ranking: Ranking) -> Chart:
    curves = {
        name: pd.DataFrame(method["recall_curve"]).set_index("pool").recall
        for name, method in ranking["methods"].items()
    }
    baselines = [name for name in scores(ranking, "any").index if name not in MODELS]
    figure, axes = draw.plot(
        "People named (log scale)",
        "Share of answerers found (recall)",
        legend_rows=(len(curves) + 1) // 2,
        height=200,
    )
    for name, color in MODELS.items():
        axes.plot(curves[name], color=color, lw=2.8, zorder=3, label=method_name(name))
    for place, name in enumerate(baselines):
        lap, turn = divmod(place, len(BASELINE_COLORS))
        color, dashes = BASELINE_COLORS[turn], "--" if lap else "-"
        axes.plot(curves[name], dashes, color=color, lw=1, label=method_name(name))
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
        f"answer. The best simple rule at that size, “{rival}”, finds {found[rival]}, and the "
        f"paper's cascade finds {found['cascade']}."
    )
    note = (
        f"{say.percent(ranking['newcomer_share'])} of the answerers had never answered before, "
        "so no method could learn what they answer."
    )
    return Chart("recall-by-pool", "How many people it takes", figure, caption, note)


def calibration(ranking: Ranking) -> Chart | Gap:
    title = "Can the stated chances be trusted?"
    groups = pd.DataFrame(ranking["calibration"], columns=["predicted", "observed", "count"])
    groups = groups[groups["count"] > 0]
    if groups.empty:
        return Gap("The test of the stated chances", "The ranker stated none in this test.")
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
    surest = groups.loc[groups.predicted.idxmax()]
    caption = (
        f"In its {say.count(surest['count'], 'surest suggestion')} the ranker stated a chance of "
        f"{say.percent(surest.predicted)} on average, and {say.percent(surest.observed)} answered."
    )
    pools = [pool for pool in ranking["pools"] if pool["offered"]]
    if pools:
        pool = min(pools, key=lambda pool: abs(pool["chance"] - 0.5))
        caption += (
            f" Asked for enough people to give a {pool['chance']:.0%} chance of an answer, it "
            f"could offer them for {say.percent(pool['offered'])} of questions, named "
            f"{say.number(pool['mean_pool'])} on average, and was right "
            f"{say.percent(pool['held'])} of the time."
        )
    note = "Calibration: each dot is a group of suggestions with a similar stated chance."
    return Chart("calibration", title, figure, caption, note)
