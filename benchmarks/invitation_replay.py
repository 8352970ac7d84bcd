"""Replays a community's last weeks, to compare ways of sharing people out among its questions.

    python benchmarks/invitation_replay.py [SOURCE] [--days 56] [--every 15 --every 1440] [--cap 3]

The models learn only from posts before the replay, and a route sees only posts before its run.
Every way of sharing gets the same waiting questions, suggestions and rules. A question is a hit
if someone invited to it went on to answer it. Nobody was really invited, so a hit is a person who
answered unasked.
"""

import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import click
import numpy as np
import polars as pl

from yanswers_dag import Question, Router, YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.invitations.plan import Planner, ShareOut
from yanswers_dag.invitations.record import Attempt
from yanswers_dag.invitations.solver import Opening, share_out
from yanswers_dag.invitations.waiting import answers_by_others, waiting_questions
from yanswers_dag.raw.merge import merge
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import Batch
from yanswers_dag_tests.building import update_router

RULES = InvitationSettings()
MAX_AGE = timedelta(days=RULES.max_age_days)
FIRST_COME = "first come, first served"
NO_CAP = 10**9


def first_come(
    openings: Sequence[Opening], room: Mapping[str, int], _reserve: object
) -> list[list[str]]:
    """Each question in turn, oldest first, takes the likeliest people who still have room."""
    left, chosen = Counter(room), []
    for opening in openings:
        likeliest = sorted(opening.chances, key=opening.chances.__getitem__, reverse=True)
        chosen.append([user_id for user_id in likeliest if left[user_id] > 0][: opening.seats])
        left.subtract(chosen[-1])
    return chosen


@dataclass
class Policy:
    name: str
    share: ShareOut
    cap: int
    every: timedelta
    attempts: list[Attempt] = field(default_factory=list)
    # Older attempts bind neither a person nor a question.
    recent: deque[Attempt] = field(default_factory=deque)

    def run(self, waiting: list[Question], suggest: Callable, now: datetime) -> None:
        while self.recent and self.recent[0].invited_at < now - MAX_AGE:
            self.recent.popleft()
        planner = Planner(RULES.model_copy(update={"daily_cap": self.cap}), self.recent, {}, now)
        new = [invitation.attempt(now) for invitation in planner.plan(waiting, suggest, self.share)]
        self.attempts += new
        self.recent += new


def fit_before(home: Home, questions: pl.DataFrame, answers: pl.DataFrame, at: datetime) -> Router:
    """A router that holds every post, and whose models were fitted only on those before `at`."""
    history = Batch(
        questions=questions.filter(pl.col("asked_at") < at),
        answers=answers.filter(pl.col("answered_at") < at),
    )
    if history.questions.is_empty():
        raise click.ClickException("No question is older than the replay. Give fewer --days.")
    merge(home, [history])
    update_router(home)
    merge(home, [Batch(questions=questions, answers=answers)])
    update_router(home)  # It fits only when there are no models yet.
    return Router.load(home)


def replay(
    router: Router,
    questions: pl.DataFrame,
    answers: pl.DataFrame,
    period: tuple[datetime, datetime],
    policies: list[Policy],
) -> None:
    start, end = period
    # Older questions would all start waiting at once, and the models have learned from them.
    asked = questions.filter(pl.col("asked_at") >= start).lazy()
    answered = answers.filter(pl.col("answered_at") >= start - MAX_AGE).lazy()
    runs = {start + n * p.every for p in policies for n in range(1, (end - start) // p.every + 1)}
    for now in sorted(runs):
        waiting = waiting_questions(asked, answered, now, RULES)
        suggest = _suggester(router, now)
        for policy in policies:
            if not (now - start) % policy.every:
                policy.run(waiting, suggest, now)


def _suggester(router: Router, now: datetime) -> Callable[[Question], list]:
    """Routes a question once for all the policies that run at this moment."""
    routed: dict[str, list] = {}

    def suggest(question: Question) -> list:
        if question.question_id not in routed:
            routed[question.question_id] = router.route(question, k=None, at=now)
        return routed[question.question_id]

    return suggest


def table(policies: list[Policy], replies: pl.DataFrame) -> Iterator[str]:
    """Policies that run equally often, scored on the same questions."""
    answerers = set(replies.select("question_id", "user_id").iter_rows())
    invited_to = {attempt.question_id for policy in policies for attempt in policy.attempts}
    answered = sorted(invited_to & set(replies["question_id"]))
    yield f"{len(invited_to):,} questions waited, and {len(answered):,} were answered later.\n"
    if not answered:
        return

    def hits(policy: Policy) -> np.ndarray:
        hit = {a.question_id for a in policy.attempts if (a.question_id, a.user_id) in answerers}
        return np.array([question_id in hit for question_id in answered], float)

    yield (
        f"| Sharing | Daily cap | Invited an answerer | Points over {FIRST_COME} (95% interval) "
        "| Invitations | People | Most for one person in a day |\n|---|---|---|---|---|---|---|"
    )
    baseline = next(policy for policy in policies if policy.name == FIRST_COME)
    for policy in policies:
        gain = 100 * (hits(policy) - hits(baseline))
        margin = 1.96 * gain.std() / np.sqrt(len(gain))
        daily = Counter((a.user_id, a.invited_at.date()) for a in policy.attempts)
        cells = [
            policy.name,
            "none" if policy.cap == NO_CAP else policy.cap,
            f"{hits(policy).mean():.1%}",
            "" if policy is baseline else f"{gain.mean():+.1f} ± {margin:.1f}",
            f"{len(policy.attempts):,}",
            f"{len({user_id for user_id, _ in daily}):,}",
            max(daily.values(), default=0),
        ]
        yield f"| {' | '.join(map(str, cells))} |"


@click.command(help=__doc__)
@click.argument("source", default="demo")
@click.option("--days", default=56, type=click.IntRange(1), help="The length of the replay.")
@click.option(
    "--every",
    multiple=True,
    default=[15, 1440],
    type=click.IntRange(1),
    help="Minutes between runs.",
)
@click.option("--cap", default=RULES.daily_cap, type=click.IntRange(1), help="Questions a day.")
def main(source: str, days: int, every: tuple[int, ...], cap: int) -> None:
    ways = [
        ("solver", share_out, cap),
        (FIRST_COME, first_come, cap),
        ("no cap", share_out, NO_CAP),
    ]
    by_interval = {m: [Policy(*way, timedelta(minutes=m)) for way in ways] for m in every}
    with tempfile.TemporaryDirectory() as folder:
        whole, past = Home(Path(folder, "whole")), Home(Path(folder, "past"))
        try:
            ingest(whole, [source])
        except YanswersError as error:
            raise click.ClickException(str(error)) from None
        raw = RawCrawl(whole)
        # A source says which questions were closed in the end, but not when.
        questions = raw.questions().drop("revision").with_columns(closed=False).collect()
        answers = raw.answers().drop("revision").collect()
        # The last questions replayed still get a week in which to be answered.
        end = questions.select(pl.max("asked_at")).item() - MAX_AGE
        start = end - timedelta(days=days)
        router = fit_before(past, questions, answers, start)
        policies = [policy for group in by_interval.values() for policy in group]
        replay(router, questions, answers, (start, end), policies)

    replies = answers_by_others(questions.lazy(), answers.lazy()).collect()
    click.echo(f"{start:%Y-%m-%d} to {end:%Y-%m-%d}{', made-up data' if raw.made_up else ''}")
    for minutes, group in by_interval.items():
        click.echo(f"\nA run every {minutes} minutes: " + "\n".join(table(group, replies)))


if __name__ == "__main__":
    main()
