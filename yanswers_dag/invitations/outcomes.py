"""What the invitations led to, for the report."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import timedelta

import polars as pl

from yanswers_dag.community.activity import Activity
from yanswers_dag.community.barred import barred_ids
from yanswers_dag.community.threads import threads
from yanswers_dag.home import Home
from yanswers_dag.invitations.record import Attempt, Record, Status
from yanswers_dag.invitations.trial import LONGEST_WAIT, Group, Trial
from yanswers_dag.invitations.waiting import arrived_invitations
from yanswers_dag.settings.threads import ThreadSettings
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import TIME

# Someone who has since opted out, or been suspended, still counts in the totals.
NOT_NAMED = "(not named)"


@dataclass(frozen=True)
class Invitee:
    user_id: str
    name: str | None
    invitations: int
    answered: int


@dataclass(frozen=True)
class Outcomes:
    # Those that arrived or may have; `uncertain` counts the latter.
    invitations: int
    uncertain: int
    # Invitations after which the person invited answered that question.
    answered: int
    # The questions with an invitation, and how they fared.
    questions: Group
    # Everyone invited, the most invited first.
    load: list[Invitee]
    # None until both sides of the hold-back draw have a question.
    trial: Trial | None


def outcomes(home: Home) -> Outcomes | None:
    """None if nothing was ever sent."""
    if not (invitations := arrived_invitations(home)):
        return None
    draws, raw = Record(home).draws(), RawCrawl(home)
    invited_to = {invitation.question_id for invitation in invitations}
    activity = Activity(raw.questions(), raw.answers())
    fates = _fates(raw, activity, [*invited_to, *draws])

    def group(question_ids: Collection[str]) -> Group:
        rows = fates.filter(pl.col("question_id").is_in(list(question_ids)))
        answered = rows["first_answered_at"].count()
        return Group(rows.height, answered, int(rows["by_core"].sum()), tuple(rows["wait"]))

    # Questions count on the side they were drawn for, even if nobody was free to be invited.
    sides = [group([id_ for id_, held in draws.items() if held == side]) for side in (False, True)]
    trial = None
    if all(side.questions for side in sides):
        asked = fates.filter(pl.col("question_id").is_in(list(draws)))["asked_at"]
        weeks = max(asked[-1] - asked[0], timedelta(days=1)) / timedelta(weeks=1)
        trial = Trial(sides[0], sides[1], len(asked) / weeks)
    barred = barred_ids(home)
    load = [
        replace(person, name=NOT_NAMED) if person.user_id in barred else person
        for person in _load(invitations, activity.answers)
    ]
    return Outcomes(
        invitations=len(invitations),
        uncertain=sum(invitation.status is Status.UNCERTAIN for invitation in invitations),
        answered=sum(person.answered for person in load),
        questions=group(invited_to),
        load=load,
        trial=trial,
    )


def _fates(raw: RawCrawl, activity: Activity, question_ids: list[str]) -> pl.DataFrame:
    """Oldest first: each question's wait in seconds, and whether one of the core ended it."""
    chosen, ended = pl.col("question_id").is_in(question_ids), pl.col("first_answered_at")
    first = raw.answers().select("question_id", "user_id", first_answered_at="answered_at")
    wait = pl.coalesce(ended, pl.lit(activity.ends_at)) - pl.col("asked_at")
    rows = (
        threads(raw.questions(), raw.answers(), ThreadSettings(), among=chosen)
        .join(raw.questions().select("question_id", "asked_at"), on="question_id")
        .join(first, on=["question_id", "first_answered_at"], how="left")
        .sort("asked_at", "question_id", "user_id")
        .unique("question_id", keep="first", maintain_order=True)
        .with_columns(wait=wait.clip(timedelta(0), LONGEST_WAIT).dt.total_seconds())
        .collect()
    )
    by_core = [
        bool(at) and user_id in activity.core(at)
        for user_id, at in rows.select("user_id", ended).iter_rows()
    ]
    return rows.with_columns(by_core=pl.Series(by_core, dtype=pl.Boolean))


def _load(invitations: list[Attempt], answers: pl.DataFrame) -> list[Invitee]:
    pair = ["question_id", "user_id"]
    people = (
        pl.DataFrame(
            [(i.question_id, i.user_id, i.name, i.invited_at) for i in invitations],
            {"question_id": pl.String, "user_id": pl.String, "name": pl.String, "invited_at": TIME},
            orient="row",
        )
        .join(answers.select(*pair, "answered_at"), on=pair, how="left")
        .group_by("user_id")
        .agg(
            pl.col("name").sort_by("invited_at").last(),
            invitations=pl.len(),
            answered=(pl.col("answered_at") >= pl.col("invited_at")).sum(),
        )
        .sort("invitations", "user_id", descending=[True, False])
    )
    return [Invitee(**person) for person in people.iter_rows(named=True)]
