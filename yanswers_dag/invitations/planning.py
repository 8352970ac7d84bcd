"""Plans invitations to the waiting questions. It writes nothing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from yanswers_dag.community.roster import wishes_of
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.plan import Invitation, Planner, is_held_back
from yanswers_dag.invitations.record import Record
from yanswers_dag.invitations.waiting import waiting_questions
from yanswers_dag.raw.posted import current_posts
from yanswers_dag.settings import Settings
from yanswers_dag.store.builds import Summary
from yanswers_dag.store.raw import RawCrawl

PLANNED = "planned"


@dataclass(frozen=True)
class Line:
    """One invitation, as it is shown."""

    question_id: str
    title: str | None
    url: str | None
    user_id: str
    name: str | None
    probability: float
    reasons: list[str]
    round: int
    status: str


@dataclass(frozen=True)
class Invited:
    as_of: datetime
    waiting: int
    held_back: int
    invitations: list[Line]
    notes: list[str]
    # Why some of what should have been sent was not, or may not have been.
    fault: str | None = None

    @property
    def summary(self) -> Summary:
        return {
            "as_of": self.as_of.isoformat(timespec="seconds"),
            "waiting": self.waiting,
            "held_back": self.held_back,
            "people": len({line.user_id for line in self.invitations}),
            **Counter(line.status for line in self.invitations),
            "notes": " ".join(self.notes),
        }


@dataclass(frozen=True)
class Plan:
    invitations: list[Invitation]
    # Whether each waiting question that takes part in the hold-back draw is held back.
    draws: dict[str, bool]
    shown: Invited


def make_plan(
    home: Home, settings: Settings, as_of: datetime | None, *, reachable: Callable[[str], bool]
) -> Plan:
    # Never the end of old data, as a route is: nobody should hear of a question long past.
    now = as_of or datetime.now(UTC)
    rules, record = settings.invitations, Record(home)
    questions, answers = current_posts(home)
    wishes, notes = wishes_of(home)
    waiting = waiting_questions(questions, answers, now, rules)
    excluded = record.dismissed() | record.withdrawn()
    waiting = [question for question in waiting if question.question_id not in excluded]
    planner = Planner(rules, record.attempts(), wishes, now)

    earlier_draws, draws = record.draws(), {}
    for question_id in (question.question_id for question in waiting):
        if question_id in earlier_draws:
            draws[question_id] = earlier_draws[question_id]
        elif rules.hold_back and not planner.has_invitations(question_id):
            draws[question_id] = is_held_back(question_id, rules.hold_back)
    due = [
        question
        for question in waiting
        if not draws.get(question.question_id) and planner.free_seats(question.question_id)[1]
    ]

    invitations = []
    if due:  # Most scheduled runs have nothing to do, and need no model.
        from yanswers_dag.router import Router

        router = Router.load(home)
        if router.community != RawCrawl(home).community:
            raise YanswersError(
                f"The model in {home.path} is of another community. "
                f"Rebuild it: {home.command('run')}"
            )
        invitations = planner.plan(
            due, lambda q: (s for s in router.route(q, k=None, at=now) if reachable(s.user_id))
        )
        notes += ["This community is made up."] if router.made_up else []
        if left_out := len(due) - len({one.question.question_id for one in invitations}):
            notes.append(
                f"Nobody is free for {left_out} of the questions. The next run tries again."
            )
    elif not waiting:
        newest = questions.select(pl.max("asked_at")).collect().item()
        if newest and newest < now - timedelta(days=rules.max_age_days):
            then = newest + timedelta(minutes=rules.min_age_minutes + 1)
            notes.append(
                f"The newest question is from {newest:%Y-%m-%d}. To see the plan as it would have "
                f"been then: {home.command(f'invite --as-of {then:%Y-%m-%dT%H:%M}')}"
            )
    lines = [_line(invitation) for invitation in invitations]
    return Plan(invitations, draws, Invited(now, len(waiting), sum(draws.values()), lines, notes))


def _line(invitation: Invitation) -> Line:
    question, person = invitation.question, invitation.person
    return Line(
        question.question_id,
        question.title,
        question.url,
        person.user_id,
        invitation.name,
        person.probability,
        person.reasons,
        invitation.round,
        PLANNED,
    )
