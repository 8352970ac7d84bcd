"""A community's habits: its core, its rising answerers, its usual wait and people's quiet hours."""

from bisect import bisect
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property

import numpy as np
import polars as pl

from yanswers_dag.community.answers import CORE_DAYS, core, first_replies

# The usual wait is the time within which this share of first answers come.
USUAL_SHARE = 0.9
# An answer that comes later than this is a chance visit, and says nothing of the usual wait.
LONGEST_WAIT = timedelta(days=7)
RISING_DAYS = 30
# Quiet hours are runs of six hours that hold next to none of a person's posts of the last year.
QUIET_DAYS, QUIET_RUN, QUIET_SHARE, QUIET_FEWEST_POSTS = 365, 6, 0.02, 20


@dataclass(frozen=True)
class Habits:
    core: frozenset[str]
    # Those outside the core with more answers in the last 30 days than in the 60 before.
    rising: frozenset[str]
    usual_wait: timedelta
    # For those whose posts show them: whether each hour of the day, in UTC, is quiet.
    quiet_hours: dict[str, np.ndarray]

    def is_quiet(self, user_id: str, at: datetime) -> bool:
        hours = self.quiet_hours.get(user_id)
        return hours is not None and bool(hours[at.astimezone(UTC).hour])


class Activity:
    """Who posted when. What it says as of a moment does not depend on later posts."""

    def __init__(self, questions: pl.LazyFrame, answers: pl.LazyFrame) -> None:
        # An answer that is older than its question was moved there, and not before it was asked.
        columns = "user_id", "question_id", "asked_at", pl.max_horizontal("answered_at", "asked_at")
        self.answers = first_replies(questions, answers).select(columns).collect()
        self._posts = pl.concat(
            [
                questions.select(user_id="asker_id", at="asked_at"),
                answers.select("user_id", at="answered_at"),
            ]
        ).collect()
        self._habits_on, self._core_on = cache(self._habits), cache(self._core)
        self._answers_by = cache(self._read_answers_by)

    @property
    def ends_at(self) -> datetime:
        return self._posts.select(pl.max("at")).item()

    def habits(self, at: datetime) -> Habits:
        """As they stood when that day began, so that all of a day's runs agree."""
        return self._habits_on(_day_of(at))

    def core(self, at: datetime) -> frozenset[str]:
        return self._core_on(_day_of(at))

    def answered_at(self, user_id: str, question_id: str) -> datetime | None:
        return self._answers_by(user_id)[0].get(question_id)

    def last_answered_at(self, user_id: str, by: datetime) -> datetime | None:
        times = self._answers_by(user_id)[1]
        return times[earlier - 1] if (earlier := bisect(times, by)) else None

    def _core(self, day: datetime) -> frozenset[str]:
        return frozenset(core(self.answers.lazy(), day))

    @cached_property
    def _by_person(self) -> pl.DataFrame:
        return self.answers.group_by("user_id").agg("question_id", "answered_at")

    def _read_answers_by(self, user_id: str) -> tuple[dict[str, datetime], list[datetime]]:
        theirs = self._by_person.filter(user_id=user_id).rows()
        _, question_ids, times = theirs[0] if theirs else (user_id, [], [])
        return dict(zip(question_ids, times, strict=True)), sorted(times)

    def _habits(self, day: datetime) -> Habits:
        def within(days: int, column: str = "answered_at") -> pl.Expr:
            return pl.col(column).is_between(day - timedelta(days=days), day)

        lately = self.answers.filter(within(CORE_DAYS))
        busiest = self.core(day)
        rising = (
            lately.drop_nulls("user_id")
            .group_by("user_id")
            .agg(recent=within(RISING_DAYS).sum(), total=pl.len())
            .filter(pl.col("recent") >= 2, 2 * pl.col("recent") > pl.col("total"))
        )
        waits = (
            lately.filter(within(CORE_DAYS, "asked_at"))
            .group_by("question_id")
            .agg(wait=(pl.col("answered_at") - pl.col("asked_at")).min())
            .filter(pl.col("wait") <= LONGEST_WAIT)
        )
        return Habits(
            busiest,
            frozenset(rising["user_id"]) - busiest,
            waits.select(pl.col("wait").quantile(USUAL_SHARE)).item() or timedelta(0),
            _quiet_hours(self._posts.filter(within(QUIET_DAYS, "at")).drop_nulls()),
        )


def _day_of(at: datetime) -> datetime:
    return at.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def _quiet_hours(posts: pl.DataFrame) -> dict[str, np.ndarray]:
    posts = posts.select("user_id", hour=pl.col("at").dt.hour())
    # A source that gives only dates has one hour, or two if its clocks change.
    if posts["hour"].n_unique() <= 2:
        return {}
    people = posts.group_by("user_id").agg("hour", posts=pl.len())
    people = people.filter(pl.col("posts") >= QUIET_FEWEST_POSTS)
    rows, hour = people.with_row_index().select("index", "hour").explode("hour").to_numpy().T
    counts = np.bincount(24 * rows + hour, minlength=24 * len(people)).reshape(-1, 24)
    in_run_from = np.sum([np.roll(counts, -hours, axis=1) for hours in range(QUIET_RUN)], axis=0)
    starts = in_run_from <= QUIET_SHARE * counts.sum(axis=1, keepdims=True)
    in_a_run = np.any([np.roll(starts, hours, axis=1) for hours in range(QUIET_RUN)], axis=0)
    return dict(zip(people["user_id"], in_a_run, strict=True))
