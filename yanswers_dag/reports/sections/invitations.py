"""What the invitations led to, and who bore them."""

import numpy as np
from matplotlib.axes import Axes

from yanswers_dag.invitations.outcomes import Outcomes
from yanswers_dag.invitations.trial import GAIN_TO_DETECT, LONGEST_WAIT, Trial
from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.figures import Chart, Gap

NAMED_PEOPLE = 8
EFFECT = "What inviting adds"
UNCLEAR = "No clear effect so far: the difference could be chance."


def figures(outcomes: Outcomes) -> list[Chart | Gap]:
    if (trial := outcomes.trial) is None:
        reason = (
            "Some of those invited would have answered anyway. To tell how many, it takes "
            "questions held back at random, to compare with the rest: set hold_back under "
            "[invitations] in yanswers.toml."
        )
        return [load(outcomes), Gap(EFFECT, reason)]
    return [load(outcomes), effect(trial), effect_on_waits(trial), effect_on_core(trial)]


def load(outcomes: Outcomes) -> Chart:
    shown = outcomes.load[:NAMED_PEOPLE]
    sizes = [person.invitations for person in shown]
    figure, axes = draw.named_bars(
        [person.name or f"User {person.user_id}" for person in shown],
        sizes,
        [f"answered {person.answered:,} of {person.invitations:,}" for person in shown],
        "Invitations",
        "Person",
        draw.PALE_BLUE,
    )
    answered = [person.answered for person in shown]
    axes.barh(range(len(shown)), answered, height=draw.BAR_HEIGHT, color=draw.BLUE)
    draw.as_number(axes.xaxis)
    typical = np.median([person.invitations for person in outcomes.load])
    caption = (
        f"Invitations went to {say.people(len(outcomes.load))}. The typical one got {typical:g}, "
        f"and the most invited got {sizes[0]:,}."
    )
    if len(shown) < len(outcomes.load):
        share = say.percent(sum(sizes) / outcomes.invitations)
        caption += f" These {len(shown)} got {share} of them."
    note = "The dark part of a bar is the invitations that the person answered."
    return Chart("invitation-load", "How the load is spread", figure, caption, note)


def effect(trial: Trial) -> Chart:
    counts = [(side.answered, side.questions) for side in trial.sides]
    figure, (invited, held_back) = _shares(counts, "Share that got an answer")
    low, high = trial.answered_interval()
    finding = _finding(low, high, "Inviting helps.", "Questions did worse with invitations.")
    caption = (
        f"{finding} With invitations, {invited} of waiting questions got an answer, against "
        f"{held_back} of those held back."
    )
    gain, weeks = f"a gain of {GAIN_TO_DETECT * 100:.0f} in 100", trial.weeks_to_verdict()
    if finding == UNCLEAR and weeks:
        caption += (
            f" At this community's pace of {trial.questions_a_week:,.0f} a week, a verdict on "
            f"{gain} will take about {say.count(weeks, 'more week')}."
        )
    elif finding == UNCLEAR:
        caption += f" There have been enough questions for {gain} to show."
    note = (
        f"With 95% confidence, the effect lies between {low * 100:+.0f} and {high * 100:+.0f} "
        "answered questions in every 100."
    )
    return Chart("invitation-effect", EFFECT, figure, caption, note)


def effect_on_waits(trial: Trial) -> Chart | Gap:
    title = "Time to the first answer"
    if (interval := trial.wait_interval()) is None:
        return Gap(title, "Too few questions have been drawn to compare their waits.")
    waits = [side.mean_wait for side in trial.sides]
    labels = [say.duration(wait) for wait in waits]
    figure, _ = _bars([wait / say.HOUR for wait in waits], labels, "Average wait, in hours")
    finding = _finding(
        *interval, "Waits are longer with invitations.", "Inviting shortens the wait."
    )
    caption = (
        f"{finding} With invitations a question waited {labels[0]} on average, against "
        f"{labels[1]} if held back."
    )
    low, high = (end / say.HOUR for end in interval)
    note = (
        f"With 95% confidence, the effect lies between {low:+.0f} and {high:+.0f} hours. A wait "
        f"counts up to {LONGEST_WAIT.days} days, whether or not an answer came."
    )
    return Chart("invitation-waits", title, figure, caption, note)


def effect_on_core(trial: Trial) -> Chart | Gap:
    title = "The core's share of first answers"
    if not all(side.answered for side in trial.sides):
        return Gap(title, "To compare, both groups need a question that has been answered.")
    counts = [(side.by_core, side.answered) for side in trial.sides]
    figure, (invited, held_back) = _shares(counts, "Share first answered by the core")
    low, high = trial.core_interval()
    finding = _finding(low, high, "Inviting adds to the core's share.", "Inviting spares the core.")
    caption = (
        f"{finding} With invitations the core gave {invited} of the first answers, against "
        f"{held_back} for questions held back."
    )
    note = (
        f"With 95% confidence, the effect lies between {low * 100:+.0f} and {high * 100:+.0f} in "
        "every 100. The core are the fewest people who gave half of the last 90 days' answers."
    )
    return Chart("invitation-core", title, figure, caption, note)


def _finding(low: float, high: float, if_higher: str, if_lower: str) -> str:
    return if_higher if low > 0 else if_lower if high < 0 else UNCLEAR


def _shares(counts: list[tuple[int, int]], label: str) -> tuple[draw.Figure, list[str]]:
    shares = [part / whole for part, whole in counts]
    figure, axes = _bars(shares, [f"{part:,} of {whole:,}" for part, whole in counts], label)
    draw.as_percent(axes.yaxis)
    return figure, [say.percent(share) for share in shares]


def _bars(heights: list[float], texts: list[str], label: str) -> tuple[draw.Figure, Axes]:
    figure, axes = draw.plot("Waiting questions, split at random", label)
    bars = axes.bar(["With invitations", "Held back"], heights, 0.5, color=[draw.BLUE, draw.GREY])
    axes.bar_label(bars, texts, padding=3)
    axes.set_ylim(0, max(*heights, 0.05) * 1.15)
    return figure, axes
