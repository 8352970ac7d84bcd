"""Checks, just before a message leaves, that its questions are public and still waiting."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import polars as pl

from yanswers_dag.community.threads import ThreadStatus, threads
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.waiting import HomePosts
from yanswers_dag.posts import Question
from yanswers_dag.settings import Settings
from yanswers_dag.sources.sites.confirm import Confirmation, confirm
from yanswers_dag.sources.sites.site import Site
from yanswers_dag.sources.thread_batch import batch_of
from yanswers_dag.store.raw import RawCrawl

# Stack Exchange asks that no request be repeated sooner.
REUSE_SECONDS = 60
# A post dated further ahead than this is a slip, and says nothing of how recent the data is.
CLOCK_SLACK = timedelta(hours=1)
ANSWERS_TO_TRY = 3


@dataclass(frozen=True)
class Withdrawn:
    """The site shows that the question is not to be sent."""

    because: str


@dataclass(frozen=True)
class Unconfirmed:
    reason: str


Verdict = Question | Withdrawn | Unconfirmed


class Confirmer:
    """For one run's questions. A confirmed question comes back with the text that it has now."""

    def __init__(
        self, home: Home, settings: Settings, site: Site | None, questions: Sequence[Question]
    ) -> None:
        self._settings, self._site = settings, site
        self._planned = {question.question_id: question for question in questions}
        self._verdicts: dict[str, Verdict] = {}
        self._read_at = -float("inf")
        if not site and questions:
            stale = _staleness(home, settings.invitations.max_data_age_hours)
            self._verdicts = {id_: stale or question for id_, question in self._planned.items()}

    def check(self, question_ids: list[str]) -> dict[str, Verdict]:
        if site := self._site:
            # A site that gives many threads at once has a small quota, and is asked for them all.
            in_bulk = site.threads_per_read > 1
            if not in_bulk or time.monotonic() > self._read_at + REUSE_SECONDS:
                found = confirm(site, self._planned if in_bulk else question_ids)
                self._verdicts |= {id_: self._judge(site, id_, one) for id_, one in found.items()}
                self._read_at = time.monotonic()
        return {id_: self._verdicts[id_] for id_ in question_ids}

    def _judge(self, site: Site, question_id: str, found: Confirmation) -> Verdict:
        if found.state == "unconfirmed":
            return Unconfirmed(found.reason)
        if found.state != "open" or not found.thread:
            return Withdrawn(found.state)
        batch = batch_of([found.thread], site.html_bodies)
        category = self._planned[question_id].category
        questions = batch.questions.with_columns(category=pl.lit(category, pl.String))
        state = threads(questions.lazy(), batch.answers.lazy(), self._settings.threads)
        if (status := state.collect()["status"].item()) != ThreadStatus.WAITING:
            return Withdrawn(status)
        return replace(found.thread.question, category=category, body=questions["body"].item())


def _staleness(home: Home, max_hours: float) -> Unconfirmed | None:
    """With no site to ask, the newest post is the only proof of when the data was taken."""
    now = datetime.now(UTC)
    newest = HomePosts(home).latest_times(1, until=now + CLOCK_SLACK).item()
    if now - newest <= timedelta(hours=max_hours):
        return None
    return Unconfirmed(
        f"This home has no live site to ask, and its newest post is from {newest:%Y-%m-%d %H:%M} "
        f"UTC, over {max_hours:g} hours ago. Bring in newer posts, or raise max_data_age_hours "
        "under [invitations]."
    )


def current_name(home: Home, site: Site, user_id: str) -> str | None:
    """A site shows today's name on old posts, so this finds someone who has been renamed."""
    theirs = RawCrawl(home).answers().filter(user_id=user_id).select("question_id", "answered_at")
    latest = theirs.sort("answered_at", descending=True).head(ANSWERS_TO_TRY).collect()
    for question_id in latest["question_id"]:
        found = confirm(site, [question_id])[question_id]
        if found.state == "unconfirmed":
            raise YanswersError(found.reason)
        if found.thread and user_id in found.thread.people:
            return found.thread.people[user_id].name
    return None
