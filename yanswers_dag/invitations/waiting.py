"""The questions that are waiting in a home: those to show, and those that may be sent."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import polars as pl

from yanswers_dag.community.ends import POSTS_NEEDED, end_of_activity
from yanswers_dag.community.threads import ThreadStatus, staff_ids, threads
from yanswers_dag.home import Home
from yanswers_dag.invitations.record import Attempt, Record
from yanswers_dag.posts import ARCHIVE_AGE, Question
from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.raw.posted import current_posts
from yanswers_dag.settings import load_settings
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import QUESTIONS

LISTED_DAYS = 30


@dataclass(frozen=True)
class WaitingThread:
    question: Question
    status: ThreadStatus  # Waiting or stalled.
    # When it was asked or, if it has stalled, when the asker came back.
    since: datetime
    invited: list[Attempt]
    dismissed: bool

    def hours(self, now: datetime) -> float:
        # A site's clock may be ahead of this one.
        return max((now - self.since) / timedelta(hours=1), 0)

    def record(self, now: datetime) -> dict[str, object]:
        question = self.question
        return {
            "question_id": question.question_id,
            "title": question.title,
            "url": question.url,
            "category": question.category,
            "status": self.status,
            "asked_at": question.asked_at,
            "waiting_since": self.since,
            "hours": round(self.hours(now), 1),
            "restricted": question.restricted,
            "dismissed": self.dismissed,
            "invited": [
                {"user_id": one.user_id, "name": one.name, "invited_at": one.invited_at}
                for one in self.invited
            ],
        }


@dataclass(frozen=True)
class WaitingList:
    as_of: datetime
    threads: list[WaitingThread]


class HomePosts:
    """A home's posts, with those that the service has taken in since the last merge."""

    def __init__(self, home: Home) -> None:
        self._raw, self._settings = RawCrawl(home).require_community(), load_settings(home).threads
        self.questions, self.answers = current_posts(home)
        self._forgotten = Forgotten(home)

    def latest_times(self, count: int, until: datetime) -> pl.Series:
        times = pl.concat(
            [self.questions.select(at="asked_at"), self.answers.select(at="answered_at")]
        )
        return times.filter(pl.col("at") <= until).top_k(count, by="at").collect()["at"]

    def present(self) -> datetime:
        """Now or, for an archive, the moment at which its data ends."""
        now = datetime.now(UTC)
        latest = self.latest_times(POSTS_NEEDED, until=now)
        end = datetime.fromtimestamp(end_of_activity(latest.dt.epoch("us").to_numpy() / 1e6), UTC)
        return end if len(latest) and end < now - ARCHIVE_AGE else now

    def threads(self, among: pl.Expr, at: datetime | None = None) -> pl.DataFrame:
        """Those questions, oldest first, each with its row of `threads`."""
        staff = staff_ids(self._raw.people())
        # A post that came by another way than its category's others may lack their flag. Where a
        # site confirms each question before it is sent, a few restricted ones shut out no others.
        share = pl.col("restricted").mean()
        shut = self.questions.group_by("category").agg(
            shut=share >= 0.5 if self._raw.sources else share > 0
        )
        rows = (
            threads(self.questions, self.answers, self._settings, staff, at, among=among)
            .join(self.questions.filter(among), on="question_id")
            .join(shut, on="category")
            .with_columns(restricted=pl.col("restricted") | pl.col("shut"))
            .sort("asked_at", "question_id")
            .collect()
        )
        # A message would quote a forgotten person's question as the site still shows it.
        erased = self._forgotten.listed("question_id", rows["question_id"])
        return rows.filter(~pl.col("question_id").is_in(erased.implode()))

    def waiting(self, among: pl.Expr, at: datetime | None) -> list[Question]:
        """Those of the questions that are public and waiting, oldest first."""
        found = self.threads(among, at)
        return questions_in(found.filter(~pl.col("restricted"), status=ThreadStatus.WAITING.value))


def questions_in(rows: pl.DataFrame) -> list[Question]:
    return [Question(**row) for row in rows.select(QUESTIONS.names()).iter_rows(named=True)]


def waiting_list(
    home: Home, as_of: datetime | None = None, days: float = LISTED_DAYS
) -> WaitingList:
    """The threads that began to wait, or stalled, in the last `days`. The longest wait is first."""
    posts = HomePosts(home)
    now = as_of or posts.present()
    start = now - timedelta(days=days)
    replied = posts.answers.filter(pl.col("answered_at") >= start).select("question_id").collect()
    among = (pl.col("asked_at") >= start) | pl.col("question_id").is_in(
        replied["question_id"].implode()
    )
    rows = posts.threads(among, as_of).filter(pl.col("waiting_since") >= start)
    rows = rows.sort("waiting_since", maintain_order=True)

    listed = zip(questions_in(rows), rows["status"], rows["waiting_since"], strict=True)
    found = [
        WaitingThread(q, ThreadStatus(status), since, [], False) for q, status, since in listed
    ]
    return WaitingList(now, with_record(home, found, as_of))


def arrived_invitations(home: Home) -> list[Attempt]:
    """Those that may have arrived, under today's names: an old one may now be a stranger's."""
    if not (sent := Record(home).arrived()):
        return []
    people = RawCrawl(home).people().select("user_id", "name").drop_nulls()
    invited = people.filter(pl.col("user_id").is_in(list({one.user_id for one in sent})))
    names = dict(invited.collect().iter_rows())
    return [replace(one, name=names.get(one.user_id, one.name)) for one in sent]


def with_record(
    home: Home, found: list[WaitingThread], as_of: datetime | None = None
) -> list[WaitingThread]:
    """The threads, with who has been invited to each and whether it is dismissed."""
    invited: dict[str, list[Attempt]] = {each.question.question_id: [] for each in found}
    for attempt in arrived_invitations(home):
        if as_of is None or attempt.invited_at <= as_of:
            invited.get(attempt.question_id, []).append(attempt)
    dismissed = Record(home).dismissed()
    return [
        WaitingThread(each.question, each.status, each.since, invited[id_], id_ in dismissed)
        for each, id_ in zip(found, invited, strict=True)
    ]
