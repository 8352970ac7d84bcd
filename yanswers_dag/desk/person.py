"""What one person knows, how much they do, when they are about and what they were sent."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from yanswers_dag.community.wishes import Wishes
from yanswers_dag.desk.load import Load
from yanswers_dag.errors import YanswersError
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import DAY, HOUR
from yanswers_dag.invitations.record import Attempt
from yanswers_dag.posts import Post, author_of
from yanswers_dag.retrieval.threads import is_visible
from yanswers_dag.store.keys import name_key

LATEST_SHOWN, NAMESAKES_SHOWN = 5, 5


class UnknownPerson(YanswersError):
    pass


@dataclass(frozen=True)
class Mention:
    """A thread that someone answered or was invited to. A restricted one has no title or link."""

    question_id: str
    title: str | None
    url: str | None
    at: datetime
    answered: bool


@dataclass(frozen=True)
class Profile:
    user_id: str
    name: str
    url: str | None
    status: str
    opted_out: bool
    away_until: datetime | None
    last_seen_at: datetime | None
    questions: int
    answers: int
    # In the last 90 days: their answers, and their share of everyone's.
    recent_answers: int
    recent_share: float
    in_core: bool
    subjects: dict[str, int]  # Their answers on each of the topics that they answer most.
    hours: list[int]  # Their posts in each hour of the day, in UTC, in their last year here.
    latest_answers: list[Mention]
    invitations: list[Mention]  # The latest first.


def find_person(people: pl.DataFrame, posted: Iterable[Post], id_or_name: str) -> dict:
    """Their row of the raw crawl's people. An id goes before a name, and that before an old one.

    The authors of the posts that were `posted` since the last merge are found too.
    """
    schema = {"user_id": pl.String, "name": pl.String}
    authors = pl.DataFrame(list(map(author_of, posted)), schema, orient="row")
    newcomers = authors.filter(pl.col("user_id") != "").join(people, on="user_id", how="anti")
    newcomers = newcomers.group_by("user_id").agg(pl.col("name").drop_nulls().last())
    people = pl.concat([people, newcomers.with_columns(status=pl.lit("active"))], how="diagonal")
    given = id_or_name.strip()
    if (by_id := people.filter(user_id=given)).height:
        return by_id.row(0, named=True)
    name = name_key(given)
    for matches in (
        pl.coalesce("name", "user_id") == given,
        pl.coalesce("name", "user_id").str.to_lowercase() == name,
        pl.col("earlier_names").list.eval(pl.element().str.to_lowercase()).list.contains(name),
    ):
        found = people.filter(matches)
        if found.height == 1:
            return found.row(0, named=True)
        if found.height:
            ids = ", ".join(found["user_id"].sort()[:NAMESAKES_SHOWN])
            raise UnknownPerson(f"{found.height} people have the name “{given}”. Use an id: {ids}")
    raise UnknownPerson(f"Nobody has the id or name “{given}”.")


def profile_of(
    account: dict,
    index: PostIndex,
    load: Load,
    subjects: dict[str, int],
    wishes: Wishes,
    invitations: list[Attempt],
) -> Profile:
    person = int(index.person_rows.find(keys_of([account["user_id"]]))[0])
    replies = index.answers.store[index.answers_by[person]]
    answers = replies[replies["place"] != NOT_COUNTED]
    asked = index.questions.store["at"][index.questions_by[person]]
    times = np.append(asked, replies["at"])
    last_year = times[times > times.max(initial=0) - 365 * DAY]
    latest = answers[is_visible(index, answers["thread"])][::-1][:LATEST_SHOWN]

    def mention(thread: int, question_id: str, at: datetime) -> Mention:
        is_public = thread >= 0 and is_visible(index, np.array([thread]))[0]
        stored_id, title, url = index.catalogue[thread] if is_public else (question_id, "", "")
        return Mention(stored_id, title or None, url or None, at, thread in answers["thread"])

    invited_to = index.question_rows.find(keys_of([each.question_id for each in invitations]))
    is_away = wishes.away_until and wishes.away_until > datetime.now(UTC)
    return Profile(
        user_id=account["user_id"],
        name=account["name"] or account["user_id"],
        url=account["url"],
        status=account["status"],
        opted_out=wishes.opted_out,
        away_until=wishes.away_until if is_away else None,
        last_seen_at=datetime.fromtimestamp(times.max(), UTC) if len(times) else None,
        questions=len(asked),
        answers=len(answers),
        recent_answers=load.answers_of(person),
        recent_share=load.answers_of(person) / max(int(load.answers.sum()), 1),
        in_core=person in load.core,
        subjects=subjects,
        hours=np.bincount((last_year // HOUR % 24).astype(int), minlength=24).tolist(),
        latest_answers=[
            mention(int(each["thread"]), "", datetime.fromtimestamp(each["at"], UTC))
            for each in latest
        ],
        invitations=[
            mention(thread, each.question_id, each.invited_at)
            for thread, each in zip(invited_to.tolist(), invitations, strict=True)
        ][::-1],
    )
