"""Plans invitations to the waiting questions. It writes nothing."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING

import polars as pl

from yanswers_dag.community.activity import Activity
from yanswers_dag.community.roster import wishes_of
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.channels import reachable_by_channel
from yanswers_dag.invitations.plan import Invitation, Planner
from yanswers_dag.invitations.record import Record
from yanswers_dag.invitations.trial import is_held_back
from yanswers_dag.invitations.waiting import HomePosts
from yanswers_dag.posts import Question
from yanswers_dag.settings import Settings
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.store.raw import RawCrawl

if TYPE_CHECKING:
    from yanswers_dag.router import Router, Suggestion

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
    home: Home,
    settings: Settings,
    as_of: datetime | None,
    build: Build | None,
    only: tuple[str, str] | None = None,
) -> Plan:
    """`only` is a question and a person that an admin has chosen, in place of the planner's."""
    # Never the end of old data, as a route is: nobody should hear of a question long past.
    now = as_of or datetime.now(UTC)
    rules, posts, record = settings.invitations, HomePosts(home), Record(home)
    wishes, notes = wishes_of(home)
    is_recent = pl.col("asked_at") >= now - timedelta(days=rules.max_age_days)
    waiting = posts.waiting(pl.col("question_id") == only[0] if only else is_recent, as_of)
    excluded = record.dismissed() | record.withdrawn()
    waiting = [question for question in waiting if question.question_id not in excluded]
    if not waiting:
        if only:
            raise YanswersError(f"Question {only[0]} is not public and waiting, or was dismissed.")
        notes += _note_on_old_data(home, posts, is_recent)
        return Plan([], {}, Invited(now, 0, 0, [], notes))

    reachable = reachable_by_channel(home, settings)
    planner = Planner(rules, Activity(posts.questions, posts.answers), wishes, reachable)
    planner.add(record.attempts())
    due = waiting if only else planner.rounds.due(waiting, now)
    draws = _draws(due, record.draws(), planner, rules.hold_back)
    if early := len(waiting) - len(due):
        hours = planner.rounds.due_after(now) / timedelta(hours=1)
        notes.append(
            f"Not due yet: {early}. A question is due once it has waited {hours:.1f} hours."
        )
    due = [question for question in due if not draws.get(question.question_id)]

    # Most scheduled runs have no seat to fill, and need no model.
    router = cache(lambda: load_router(home, build).fitted_before(now))

    def suggest(questions: list[Question], least: float) -> "list[list[Suggestion]]":
        if not questions:
            return []
        return router().route_all(questions, k=None, at=now, explain=False, min_probability=least)

    if not only:
        invitations = planner.plan(due, suggest, now)
    elif due:
        invitations = [planner.choose(due[0], only[1], suggest, now)]
    else:
        raise YanswersError(f"Question {only[0]} is held back, to measure what inviting adds.")
    invitations = with_reasons(invitations, router(), now) if invitations else []
    served = {one.question.question_id for one in invitations}
    if left_out := sum(
        not planner.rounds.invited[q.question_id] and q.question_id not in served for q in due
    ):
        notes.append(f"Nobody is free for {left_out} of the questions. The next run tries again.")
    lines = [_line(invitation) for invitation in invitations]
    return Plan(invitations, draws, Invited(now, len(waiting), sum(draws.values()), lines, notes))


def _draws(
    due: list[Question], earlier: dict[str, bool], planner: Planner, share: float
) -> dict[str, bool]:
    """A first draw stands, and a question that already has invitations takes no part."""
    return {
        id_: earlier.get(id_, is_held_back(id_, share))
        for id_ in (question.question_id for question in due)
        if id_ in earlier or (share and not planner.rounds.invited[id_])
    }


def load_router(home: Home, build: Build | None = None) -> "Router":
    """Of that build, or else of the home's latest."""
    from yanswers_dag.router import Router

    router = Router.load(home, build)
    if router.community != RawCrawl(home).community:
        raise YanswersError(
            f"The model in {home.path} is of another community. Rebuild it: {home.command('run')}"
        )
    return router


def with_reasons(invitations: list[Invitation], router: "Router", at: datetime) -> list[Invitation]:
    """Reasons take time, so they are worked out only for the questions that got someone."""
    questions = {one.question.question_id: one.question for one in invitations}
    # Halved, so that no difference in rounding can drop the least likely of them.
    least = min(one.person.probability for one in invitations) / 2
    ranked = router.route_all(questions.values(), k=None, at=at, min_probability=least)
    explained = {
        (question_id, person.user_id): person
        for question_id, people in zip(questions, ranked, strict=True)
        for person in people
    }
    # Someone who has opted out since the first ranking is missing now, and is left out.
    return [
        replace(one, person=person)
        for one in invitations
        if (person := explained.get((one.question.question_id, one.person.user_id)))
    ]


def _note_on_old_data(home: Home, posts: HomePosts, is_recent: pl.Expr) -> list[str]:
    newest, any_recent = (
        posts.questions.select(pl.max("asked_at"), recent=is_recent.any()).collect().row(0)
    )
    if any_recent or newest is None:
        return []
    return [
        f"The newest question is from {newest:%Y-%m-%d}. To see the plan as it would have been "
        f"then: {home.command(f'invite --as-of {newest:%Y-%m-%dT%H:%M}')}"
    ]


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
