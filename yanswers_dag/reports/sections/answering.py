"""Which questions get answers: the paper's figures 2 to 4, and the trend."""

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.community import DAYS_IN, LONGEST_THREAD, Community
from yanswers_dag.reports.figures import Chart, Gap
from yanswers_dag.reports.power_law import FEWEST_IN_TAIL, RESAMPLES, PowerLaw, fit_power_law

NAMED_CATEGORIES = 10
FEWEST_IN_PERIOD = 10
# Clauset, Shalizi and Newman's own thresholds.
PLAUSIBLE_P, CONVINCING_TAIL = 0.1, 50


def figures(community: Community) -> list[Chart | Gap]:
    overall = [thread_lengths(community), trend(community)]
    categories = community.categories
    if len(categories) < 2:
        reason = f"It takes two categories to compare, and this report has {len(categories)}."
        return [*overall, Gap("Answers and unanswered questions by category", reason)]
    if not categories.unanswered.any():
        gap = Gap("Unanswered questions by category", "No category has any.")
        return [*overall, answers_by_category(categories), gap]
    return [
        *overall,
        answers_by_category(categories),
        unanswered_by_category(categories),
        unanswered_spread(categories),
    ]


def thread_lengths(community: Community) -> Chart | Gap:
    title, totals = "How many answers a question gets", community.totals
    if not totals.questions:
        return Gap(title, "None of the threads is a question.")
    lengths = range(LONGEST_THREAD + 1)
    questions = community.thread_lengths.set_index("answers").questions
    shares = questions.reindex(lengths, fill_value=0) / totals.questions
    figure, axes = draw.plot("Answers to the question", "Share of questions")
    axes.bar(lengths, shares, color=[draw.ORANGE] + [draw.BLUE] * LONGEST_THREAD)
    axes.set_xticks(lengths, [*map(str, lengths[:-1]), f"{LONGEST_THREAD}+"])
    draw.as_percent(axes.yaxis)
    caption = (
        f"A question gets {totals.answers / totals.questions:.1f} answers on average: "
        f"{say.percent(shares[0])} have none, {say.percent(shares[1])} have one "
        f"and {say.percent(shares.iloc[2:].sum())} have more."
    )
    note = "An answer is a person's first reply to someone else's question."
    if totals.closed_unanswered:
        note += f" The unanswered include {say.count(totals.closed_unanswered, 'closed question')}."
    return Chart("thread-lengths", title, figure, caption, note)


def trend(community: Community) -> Chart | Gap:
    title, unit = "Unanswered questions over time", community.period_unit
    periods = community.periods[community.periods.questions >= FEWEST_IN_PERIOD]
    if len(periods) < 3:
        reason = f"A trend takes at least three periods with {FEWEST_IN_PERIOD} questions each."
        return Gap(title, reason)
    figure, axes = draw.plot(f"{unit.capitalize()} asked", "Share still unanswered")
    shares = periods.unanswered / periods.questions
    unbroken = (periods.starts_at.diff().dt.days > 1.5 * DAYS_IN[unit]).cumsum()
    for _, run in shares.groupby(unbroken):
        axes.plot(periods.starts_at[run.index], run, "o-", color=draw.ORANGE, ms=4, clip_on=False)
    axes.set_ylim(0, max(shares.max() * 1.1, 0.05))
    draw.as_percent(axes.yaxis)
    dates = AutoDateLocator(minticks=2, maxticks=6)
    axes.xaxis.set_major_locator(dates)
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M"]
    starts = ["%Y", "%Y", *["%d %b"] * 4]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(dates, None, formats, None, starts, False))
    third = len(periods) // 3
    early, late = periods[:third], periods[-third:]
    before, after = (part.unanswered.sum() / part.questions.sum() for part in (early, late))
    span = say.count(third, unit).removeprefix("1 ")
    caption = (
        f"Of the questions from the first {span}, {say.percent(before)} are unanswered. "
        f"Of those from the last {span}, {say.percent(after)} are."
    )
    note = "The newest questions have had the least time to get an answer."
    if len(periods) < len(community.periods):
        note += f" {unit.capitalize()}s with under {FEWEST_IN_PERIOD} questions are left out."
    return Chart("trend", title, figure, caption, note)


def answers_by_category(categories: pd.DataFrame) -> Chart:
    shown = categories[:NAMED_CATEGORIES].sort_values("thread_length", ascending=False)
    lengths = [f"{length:.1f}" for length in shown.thread_length]
    figure, axes = draw.named_bars(
        shown.category, shown.thread_length, lengths, "Replies per thread", "Category"
    )
    draw.as_number(axes.xaxis, whole=False)
    among = f"the {len(shown)} {'largest ' if len(shown) < len(categories) else ''}categories"
    if lengths[0] == lengths[-1]:
        caption = f"In each of {among}, a thread gets about {lengths[0]} replies."
    else:
        caption = (
            f"Among {among}, a thread gets from {lengths[-1]} replies in "
            f"{say.quoted(shown.category.iloc[-1])} to {lengths[0]} in "
            f"{say.quoted(shown.category.iloc[0])}."
        )
    note = ""
    if len(shown) < len(categories):
        low, high = categories.thread_length.quantile([0.25, 0.75])
        note = f"The middle half of all {len(categories):,} get from {low:.1f} to {high:.1f}."
    title = "Replies per thread, by category"
    return Chart("answers-by-category", title, figure, caption, note, paper=2)


def unanswered_by_category(categories: pd.DataFrame) -> Chart:
    shown = categories[categories.unanswered > 0].nlargest(NAMED_CATEGORIES, "unanswered")
    texts = [
        f"{row.unanswered:,} ({say.percent(row.unanswered / row.questions)})"
        for row in shown.itertuples()
    ]
    figure, axes = draw.named_bars(
        shown.category, shown.unanswered, texts, "Unanswered questions", "Category", draw.ORANGE
    )
    draw.as_number(axes.xaxis)
    worst, everywhere = shown.iloc[0], categories.unanswered.sum()
    caption = (
        f"The most are in {say.quoted(worst.category)}, where "
        f"{worst.unanswered:,} of {say.count(worst.questions, 'question')} went unanswered."
    )
    if shown.unanswered.sum() < everywhere:
        held = say.percent(shown.unanswered.sum() / everywhere)
        caption += f" These {len(shown)} categories hold {held} of the unanswered questions."
    note = "In brackets: the share of the category's own questions."
    title = "Unanswered questions, by category"
    return Chart("unanswered-by-category", title, figure, caption, note, paper=3)


def unanswered_spread(categories: pd.DataFrame) -> Chart | Gap:
    title = "Do unanswered questions follow a power law?"
    counts = categories.unanswered[categories.unanswered > 0].to_numpy()
    law = fit_power_law(counts)
    if law is None:
        return Gap(
            "A power law for unanswered questions",
            f"A fit needs {FEWEST_IN_TAIL} categories with some, in at least three different "
            f"amounts. Here {say.categories(len(counts))} had any.",
        )
    values, repeats = np.unique(counts, return_counts=True)
    figure, axes = draw.plot(
        "Unanswered questions (log scale)", "Categories (log scale)", legend_rows=2
    )
    at_least = repeats[::-1].cumsum()[::-1]
    axes.plot(values, at_least, "o", color=draw.ORANGE, label="Categories with at least this many")
    tail = np.geomspace(law.start, values[-1], 30)
    label = f"Likeliest power law, exponent {law.exponent:.2f}"
    axes.plot(tail, law.tail * law.share_at_least(tail), color=draw.INK, lw=1.2, label=label)
    draw.as_log(axes.xaxis, values[0], values[-1])
    draw.as_log(axes.yaxis, 1, len(counts))
    draw.legend(figure, 1)
    note = (
        "Under a power law the dots lie on the line, and a few categories hold most of the "
        "unanswered questions. The line is fitted by maximum likelihood. Of "
        f"{RESAMPLES} samples drawn from it, {say.percent(law.p_value)} stray as far as the dots "
        f"do; under {PLAUSIBLE_P:.0%} rules it out."
    )
    return Chart("power-law", title, figure, verdict(law), note, paper=4)


def verdict(law: PowerLaw) -> str:
    tail = f"the {law.tail:,} categories with {law.start:,} or more unanswered questions"
    if law.p_value < PLAUSIBLE_P:
        return f"No. Even the closest power law does not fit {tail}."
    if law.tail < CONVINCING_TAIL:
        return f"Too few to tell. Many curves would fit {tail}, a power law among them."
    return f"Plausibly. A power law with exponent {law.exponent:.2f} fits {tail}."
