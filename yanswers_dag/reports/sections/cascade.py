"""The paper's own experiment, figures 11 and 12, from `evaluation.json`'s `cascade`."""

from typing import Any

import pandas as pd

from yanswers_dag.evaluation.split import PAPER_SETTINGS
from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.figures import Chart, Gap

PAPER_CLUSTERS = 50
DEPTH_LINES = [(draw.BLUE, "o-"), (draw.ORANGE, "s-"), (draw.GREEN, "^-")]


def trials(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        row | {"first_level": row["clusters"][0], "depth": len(row["clusters"])} for row in rows
    )


def figures(trials: pd.DataFrame) -> list[Chart | Gap]:
    if trials.empty:
        reason = "There are too few answered questions to set some aside for a test."
        return [Gap("The cascade's precision and recall", reason)]
    tried = set(trials.setting)
    # Two panels fit a phone. The main split takes the place of a setting that is missing.
    settings = sorted(tried, key=lambda name: (name not in PAPER_SETTINGS, name))[:2]
    shown = [trials[trials.setting == name] for name in settings]
    charts: list[Chart | Gap] = [precision(shown), recall(shown)]
    if missing := [name for name in PAPER_SETTINGS if name not in tried]:
        title = f"The paper's setting{'s' * (len(missing) > 1)} {say.listed(missing)}"
        needs = say.listed(f"{sum(PAPER_SETTINGS[name]):,} for {name}" for name in missing)
        charts.append(Gap(title, f"There are too few questions: it takes {needs}."))
    return charts


def precision(settings: list[pd.DataFrame]) -> Chart:
    figure = _lines(settings, "precision", "Share of the pool who answered")
    every = pd.concat(settings)
    low, high = every.loc[every.precision.idxmin()], every.loc[every.precision.idxmax()]
    caption = (
        f"Precision runs from {say.percent(low.precision)}, with pools of "
        f"{say.people(low.mean_pool)}, to {say.percent(high.precision)}, with pools of "
        f"{say.number(high.mean_pool)}. The paper reports under 10%."
    )
    note = " ".join(
        f"{_title(trial.setting)} learns from {trial.train_questions:,} questions and is tested "
        f"on {trial.test_questions:,} later ones."
        for trial in every.drop_duplicates("setting").itertuples()
    )
    return Chart("cascade-precision", "The cascade's precision", figure, caption, note, paper=11)


def recall(settings: list[pd.DataFrame]) -> Chart:
    figure = _lines(settings, "recall", "Share of answerers in the pool")
    caption = f"With one level of {PAPER_CLUSTERS} clusters, the paper reports 85–92%. Here:"
    every = pd.concat(settings)
    points = []
    for trial in every[(every.first_level == PAPER_CLUSTERS) & (every.depth == 1)].itertuples():
        points.append(
            f"{_title(trial.setting)} gives {say.percent(trial.recall)}, from pools of "
            f"{say.people(trial.mean_pool)}."
        )
        if pd.notna(trial.ranker_pool):
            points[-1] += f" The ranker finds as many with {say.number(trial.ranker_pool)}."
    return Chart("cascade-recall", "The cascade's recall", figure, caption, "", points, paper=12)


def _title(setting: str) -> str:
    return f"Setting {setting}" if setting in PAPER_SETTINGS else f"The {setting} split"


def _lines(settings: list[pd.DataFrame], measure: str, y_label: str) -> draw.Figure:
    titles = [_title(trials.setting.iloc[0]) for trials in settings]
    x_label = "Clusters at the first level (log scale)"
    figure, plots = draw.panels(titles, x_label, y_label, legend_rows=1, height=190)
    top = max(max(trials[measure].max() for trials in settings) * 1.08, 0.001)
    for axes, trials in zip(plots, settings, strict=True):
        for (depth, line), (color, style) in zip(
            trials.groupby("depth"), DEPTH_LINES, strict=False
        ):
            label = say.count(depth, "level")
            axes.plot(line.first_level, line[measure], style, color=color, ms=6, label=label)
        draw.as_log(axes.xaxis, trials.first_level.min(), trials.first_level.max())
        axes.set_ylim(0, min(top, 1.02))
        draw.as_percent(axes.yaxis)
    draw.legend(figure, len(DEPTH_LINES))
    return figure
