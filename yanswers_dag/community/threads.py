"""Where each thread stands: the one definition of waiting, for tables, reports and invitations."""

from collections.abc import Collection
from datetime import datetime, timedelta
from enum import StrEnum

import polars as pl

from yanswers_dag.community import phrases
from yanswers_dag.community.answers import first_replies
from yanswers_dag.community.questions import is_question
from yanswers_dag.settings.threads import ThreadSettings

# Someone who has given this many answers is a regular, and announces things as staff do.
REGULAR_ANSWERS = 20
# A longer reply has more to say than "same here", and a longer follow-up is read this far.
SHORT_REPLY = 500
ACCEPTED_AFTER = timedelta(days=2)


class ThreadStatus(StrEnum):
    """A thread has the first of these that fits it."""

    NOT_A_QUESTION = "not a question"
    SOLVED = "solved"  # A reply is accepted, or the asker's last word is that it is solved.
    CLOSED = "closed"
    WAITING = "waiting"  # Nobody has replied but the asker, and others with the same question.
    STALLED = "stalled"  # The asker came back without a solution, and nobody has replied since.
    ANSWERED = "answered"


def posts_as_of(
    questions: pl.LazyFrame, answers: pl.LazyFrame, at: datetime
) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    """The posts up to `at`. No source says when a thread was closed, so that stays as it is."""
    return (
        questions.filter(pl.col("asked_at") <= at),
        answers.filter(pl.col("answered_at") <= at).with_columns(
            pl.col("accepted") & (_accepted_at() <= at)
        ),
    )


def staff_ids(people: pl.LazyFrame) -> list[str]:
    return people.filter("staff").select("user_id").collect().to_series().to_list()


def _accepted_at() -> pl.Expr:
    return pl.coalesce("accepted_at", pl.col("answered_at") + ACCEPTED_AFTER)


def threads(
    questions: pl.LazyFrame,
    answers: pl.LazyFrame,
    settings: ThreadSettings,
    staff: Collection[str] = (),
    at: datetime | None = None,
    *,
    among: pl.Expr | None = None,
    answered: pl.LazyFrame | None = None,
) -> pl.LazyFrame:
    """One row for each question, or for those `among` picks, as of `at`.

    Without `at` every post counts, even one dated ahead of this machine's clock. A caller that
    has the `first_replies` of all the posts up to `at` can save time by giving them as `answered`.
    """
    if at is not None:
        questions, answers = posts_as_of(questions, answers, at)
    chosen = questions if among is None else questions.filter(among)
    if answered is None:
        theirs = answers.join(chosen, left_on="user_id", right_on="asker_id", how="semi")
        by_askers, to_chosen = first_replies(questions, theirs), first_replies(chosen, answers)
    else:
        by_askers = to_chosen = answered
    by_insider = pl.col("asker_id").is_in(list(staff)) | (pl.col("regular_at") < pl.col("asked_at"))
    asked = chosen.join(_regulars(by_askers), on="asker_id", how="left").select(
        "question_id",
        "asked_at",
        "closed",
        is_question=is_question(settings, by_insider.fill_null(False)),
    )
    counts = to_chosen.group_by("question_id").agg(answers=pl.len())
    status = pl.col("status")
    return (
        asked.join(_replies(chosen, answers), on="question_id", how="left")
        .join(counts, on="question_id", how="left")
        .with_columns(status=_status())
        .select(
            "question_id",
            "is_question",
            "status",
            pl.col("replies", "answers").fill_null(0).cast(pl.Int64),
            "first_answered_at",
            "wait_ended_at",
            waiting_since=pl.when(status == ThreadStatus.WAITING.value)
            .then("asked_at")
            .when(status == ThreadStatus.STALLED.value)
            .then("came_back_at"),
        )
    )


def _status() -> pl.Expr:
    came_back = pl.col("came_back_at")
    said_solved = pl.col("said_solved_at") >= came_back.fill_null(pl.col("said_solved_at"))
    conditions = {
        ThreadStatus.NOT_A_QUESTION: ~pl.col("is_question"),
        ThreadStatus.SOLVED: pl.col("accepted") | said_solved,
        ThreadStatus.CLOSED: pl.col("closed"),
        ThreadStatus.WAITING: pl.col("wait_ended_at").is_null(),
        ThreadStatus.STALLED: came_back > pl.max_horizontal("last_helped_at", "said_solved_at"),
        ThreadStatus.ANSWERED: pl.lit(True),
    }
    return pl.coalesce(pl.when(fits).then(pl.lit(name.value)) for name, fits in conditions.items())


def _replies(questions: pl.LazyFrame, answers: pl.LazyFrame) -> pl.LazyFrame:
    """For each thread that has replies, when the ones that matter were written."""
    body, text, at = pl.col("body"), pl.col("text"), pl.col("answered_at")
    by_asker = (pl.col("user_id") == pl.col("asker_id")).fill_null(False)
    is_read = by_asker | (body.str.len_chars() <= SHORT_REPLY)
    # A pattern skips a null, so each is given only the replies that it can say something of.
    askers, others = pl.when(by_asker).then(text), pl.when(~by_asker).then(text)
    echoes = others.str.contains(phrases.ECHOES) & ~others.str.contains(phrases.ADVISES)
    unsolved = askers.str.contains(phrases.UNSOLVED)
    return (
        # Left to choose a side, Polars would first read all the answers' text into memory.
        answers.join(
            questions.select("question_id", "asker_id"), on="question_id", build_side="force_right"
        )
        .with_columns(
            text=phrases.plain(pl.when(is_read).then(body.str.head(SHORT_REPLY))).fill_null("")
        )
        .select(
            "question_id",
            "accepted",
            accepted_at=pl.when("accepted").then(_accepted_at()),
            helped_at=pl.when(~echoes).then(at),
            came_back_at=pl.when(unsolved).then(at),
            said_solved_at=pl.when(~unsolved & askers.str.contains(phrases.SOLVED)).then(at),
        )
        .group_by("question_id")
        .agg(
            pl.col("accepted").any(),
            pl.max("came_back_at", "said_solved_at"),
            replies=pl.len(),
            first_answered_at=pl.min("helped_at"),
            last_helped_at=pl.max("helped_at"),
            wait_ended_at=pl.min_horizontal("helped_at", "said_solved_at", "accepted_at").min(),
        )
    )


def _regulars(answered: pl.LazyFrame) -> pl.LazyFrame:
    """When each of the authors of these answers became a regular, if they did."""
    regulars = answered.filter(pl.len().over("user_id") >= REGULAR_ANSWERS)
    return regulars.group_by(asker_id="user_id").agg(
        regular_at=pl.col("answered_at").sort().get(REGULAR_ANSWERS - 1)
    )
