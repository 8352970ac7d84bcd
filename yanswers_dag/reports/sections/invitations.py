"""What the invitations led to, and who bore them."""

import math

import numpy as np

from yanswers_dag.invitations.outcomes import Outcomes, Trial
from yanswers_dag.reports import drawing as draw
from yanswers_dag.reports import wording as say
from yanswers_dag.reports.figures import Chart, Gap

NAMED_PEOPLE = 8


def figures(outcomes: Outcomes) -> list[Chart | Gap]:
    return [load(outcomes), effect(outcomes.trial)]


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


def effect(trial: Trial | None) -> Chart | Gap:
    title = "What inviting adds"
    if trial is None or not (trial.invited.questions and trial.held_back.questions):
        reason = (
            "Some of those invited would have answered anyway. To tell how many, it takes "
            "questions held back at random, to compare with the rest: set hold_back under "
            "[invitations] in yanswers.toml."
        )
        return Gap(title, reason)
    groups = [trial.invited, trial.held_back]
    shares = [group.answered / group.questions for group in groups]
    figure, axes = draw.plot("Waiting questions, split at random", "Share that got an answer")
    bars = axes.bar(["With invitations", "Held back"], shares, 0.5, color=[draw.BLUE, draw.GREY])
    axes.bar_label(bars, [f"{g.answered:,} of {g.questions:,}" for g in groups], padding=3)
    axes.set_ylim(0, max(*shares, 0.05) * 1.15)
    draw.as_percent(axes.yaxis)
    low, high = difference(trial)
    if low > 0:
        finding = "Inviting helps."
    elif high < 0:
        finding = "Questions did worse with invitations."
    else:
        finding = "No clear effect so far: the difference could be chance."
    caption = (
        f"{finding} With invitations, {say.percent(shares[0])} of waiting questions got an "
        f"answer, against {say.percent(shares[1])} of those held back."
    )
    note = (
        f"With 95% confidence, the effect lies between {low * 100:+.0f} and {high * 100:+.0f} "
        "answered questions in every 100."
    )
    return Chart("invitation-effect", title, figure, caption, note)


def difference(trial: Trial) -> tuple[float, float]:
    """Agresti and Caffo's 95% interval for the gain in share answered: sound for small groups."""
    groups = trial.invited, trial.held_back
    sizes = np.array([group.questions + 2 for group in groups])
    shares = np.array([group.answered + 1 for group in groups]) / sizes
    gain, margin = shares[0] - shares[1], 1.96 * math.sqrt((shares * (1 - shares) / sizes).sum())
    return max(gain - margin, -1), min(gain + margin, 1)
