"""What the settings would have sent over a past period. It writes nothing.

The planner is the real one, run every hour. Its models learn only from posts before the period,
and each run sees only the posts before it.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
import polars as pl

from yanswers_dag.community.activity import Activity
from yanswers_dag.community.roster import wishes_of
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.allowances import WEEK
from yanswers_dag.invitations.channels import reachable_by_channel
from yanswers_dag.invitations.plan import Invitation, Planner
from yanswers_dag.invitations.planning import load_router, with_reasons
from yanswers_dag.invitations.trial import is_held_back
from yanswers_dag.invitations.waiting import HomePosts, questions_in
from yanswers_dag.posts import Question
from yanswers_dag.router import Router, Suggestion
from yanswers_dag.settings import load_settings

log = logging.getLogger(__name__)

PERIOD = 8 * WEEK
BETWEEN_RUNS = timedelta(hours=1)
# A question with a free seat is ranked afresh this often, and not in every run.
BETWEEN_RANKINGS = timedelta(hours=6)
INVITATIONS_BETWEEN_LOGS = 2_000


@dataclass(frozen=True)
class Rehearsed:
    """An invitation that would have been sent."""

    at: datetime
    invitation: Invitation
    to_core: bool
    # Whether the person went on to answer it, although nobody asked them to.
    answered: bool
    ranked_at: datetime


@dataclass(frozen=True)
class Rehearsal:
    start: datetime
    end: datetime
    # Every thread of the period, and the questions among them that waited until they were due.
    threads: int
    due: int
    sent: list[Rehearsed]
    router: Router
    notes: list[str]

    def messages(self) -> list[list[Rehearsed]]:
        """A person's invitations of one run go in one message."""
        messages: dict[tuple[datetime, str], list[Rehearsed]] = {}
        for one in self.sent:
            messages.setdefault((one.at, one.invitation.person.user_id), []).append(one)
        return list(messages.values())

    def busiest_week(self) -> tuple[datetime, int]:
        """The start of the seven days with the most invitations, and their number."""
        return _busiest_week([one.at for one in self.sent])

    def most_for_one_person(self) -> int:
        """In any seven days."""
        times: dict[str, list[datetime]] = {}
        for one in self.sent:
            times.setdefault(one.invitation.person.user_id, []).append(one.at)
        return max(_busiest_week(theirs)[1] for theirs in times.values())

    def most_invited(self, people: int) -> list[tuple[str, int]]:
        counts = Counter(
            (one.invitation.person.user_id, one.invitation.person.name) for one in self.sent
        )
        return [(name, count) for (_, name), count in counts.most_common(people)]

    def with_reasons(self, message: list[Rehearsed]) -> list[Invitation]:
        return [
            explained
            for one in message
            for explained in with_reasons([one.invitation], self.router, one.ranked_at)
        ]


def rehearse(home: Home, start: datetime | None = None, end: datetime | None = None) -> Rehearsal:
    """Of the questions asked in the period: by default, the last eight weeks of the data."""
    posts, all_settings = HomePosts(home), load_settings(home)
    settings = all_settings.invitations
    end = min(end or posts.present(), datetime.now(UTC))
    start = start or end - PERIOD
    if start >= end:
        raise YanswersError(
            f"The period starts at {start:%Y-%m-%d %H:%M} UTC, which is not before its end at "
            f"{end:%Y-%m-%d %H:%M} UTC."
        )
    wishes, notes = wishes_of(home)
    activity = Activity(posts.questions, posts.answers)
    planner = Planner(settings, activity, wishes, reachable_by_channel(home, all_settings))
    router = load_router(home).fitted_before(start)
    # No source says when a thread was closed, so that is not looked at: it may have come later.
    threads = posts.threads(pl.col("asked_at").is_between(start, end))
    questions = threads.filter("is_question", ~pl.col("restricted"))
    log.info("Rehearsing on %s questions", f"{questions.height:,}")

    rankings: dict[str, tuple[datetime, list[Suggestion]]] = {}

    def suggest(asked: list[Question], least: float, now: datetime) -> list[list[Suggestion]]:
        unranked = [each for each in asked if each.question_id not in rankings]
        ranked = router.route_all(unranked, k=None, at=now, explain=False, min_probability=least)
        for question, people in zip(unranked, ranked, strict=True):
            rankings[question.question_id] = now, people
        return [rankings[each.question_id][1] for each in asked]

    sent, ever_due = [], set()
    for now, waiting in _runs(questions, end, timedelta(days=settings.max_age_days)):
        due = planner.rounds.due(waiting, now)
        due_ids = {question.question_id for question in due}
        ever_due |= due_ids
        for question_id, (ranked_at, _) in list(rankings.items()):
            if question_id not in due_ids or now >= ranked_at + BETWEEN_RANKINGS:
                del rankings[question_id]
        due = [each for each in due if not is_held_back(each.question_id, settings.hold_back)]
        for invitation in planner.plan(due, partial(suggest, now=now), now):
            planner.add([invitation.attempt(now)])
            user_id, question_id = invitation.person.user_id, invitation.question.question_id
            to_core = user_id in activity.core(now)
            answered = activity.answered_at(user_id, question_id) is not None
            sent.append(Rehearsed(now, invitation, to_core, answered, rankings[question_id][0]))
            if len(sent) % INVITATIONS_BETWEEN_LOGS == 0:
                log.info("Rehearsed up to %s", f"{now:%Y-%m-%d}")
    return Rehearsal(start, end, threads.height, len(ever_due), sent, router, notes)


def _runs(
    questions: pl.DataFrame, end: datetime, max_age: timedelta
) -> Iterator[tuple[datetime, list[Question]]]:
    """Each whole hour at which any of the questions is waiting, and those that are."""
    waits = pl.min_horizontal(
        "wait_ended_at", pl.col("asked_at") + max_age + BETWEEN_RUNS, end + BETWEEN_RUNS
    )
    hour = pl.col("hour")
    runs = (
        questions.with_row_index()
        .select(
            "index",
            hour=pl.datetime_ranges(
                pl.col("asked_at").dt.truncate(BETWEEN_RUNS), waits, BETWEEN_RUNS, closed="none"
            ),
        )
        .explode("hour")
        .filter(hour <= end)
        .group_by("hour")
        .agg("index")
        .sort("hour")
    )
    asked = questions_in(questions)
    for now, rows in runs.iter_rows():
        yield now.astimezone(UTC), [asked[row] for row in rows]


def _busiest_week(times: list[datetime]) -> tuple[datetime, int]:
    seconds = np.array([at.timestamp() for at in times])
    counts = seconds.searchsorted(seconds + WEEK.total_seconds()) - np.arange(len(times))
    return times[counts.argmax()], int(counts.max())
