"""What the invitations led to, for the report."""

from dataclasses import dataclass

import polars as pl

from yanswers_dag.home import Home
from yanswers_dag.invitations.record import Attempt, Record, Status
from yanswers_dag.invitations.waiting import answers_by_others
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import TIME


@dataclass(frozen=True)
class Load:
    user_id: str
    name: str | None
    invitations: int
    answered: int


@dataclass(frozen=True)
class Group:
    questions: int
    answered: int


@dataclass(frozen=True)
class Trial:
    """The two sides of the hold-back draw, and how many of each got an answer from anyone."""

    invited: Group
    held_back: Group


@dataclass(frozen=True)
class Outcomes:
    # Those that arrived or may have; `uncertain` counts the latter.
    invitations: int
    uncertain: int
    # Invitations after which the person invited answered that question.
    answered: int
    # The questions with an invitation, and how many got an answer from anyone but the asker.
    questions: Group
    # Everyone invited, the most invited first.
    load: list[Load]
    trial: Trial | None


def outcomes(home: Home) -> Outcomes | None:
    """None if nothing was ever sent."""
    record = Record(home)
    invitations = [attempt for attempt in record.attempts() if attempt.status.may_have_arrived]
    if not invitations:
        return None
    draws = record.draws()
    invited_to = {invitation.question_id for invitation in invitations}
    raw = RawCrawl(home)
    questions = raw.questions().filter(pl.col("question_id").is_in([*invited_to, *draws]))
    answers = answers_by_others(questions, raw.answers())
    replies = answers.select("question_id", "user_id", "answered_at").collect()
    answered = set(replies["question_id"])

    def group(question_ids: set[str]) -> Group:
        return Group(len(question_ids), len(question_ids & answered))

    # Questions count on the side they were drawn for, even if nobody was free to be invited.
    held_back = {question_id for question_id, held in draws.items() if held}
    load = _load(invitations, replies)
    return Outcomes(
        invitations=len(invitations),
        uncertain=sum(invitation.status is Status.UNCERTAIN for invitation in invitations),
        answered=sum(person.answered for person in load),
        questions=group(invited_to),
        load=load,
        trial=Trial(group(draws.keys() - held_back), group(held_back)) if held_back else None,
    )


def _load(invitations: list[Attempt], replies: pl.DataFrame) -> list[Load]:
    pair = ["question_id", "user_id"]
    people = (
        pl.DataFrame(
            [(i.question_id, i.user_id, i.name, i.invited_at) for i in invitations],
            {"question_id": pl.String, "user_id": pl.String, "name": pl.String, "invited_at": TIME},
            orient="row",
        )
        .join(replies.group_by(pair).agg(pl.max("answered_at")), on=pair, how="left")
        .group_by("user_id")
        .agg(
            pl.col("name").sort_by("invited_at").last(),
            invitations=pl.len(),
            answered=(pl.col("answered_at") >= pl.col("invited_at")).sum(),
        )
        .sort("invitations", "user_id", descending=[True, False])
    )
    return [Load(**person) for person in people.iter_rows(named=True)]
