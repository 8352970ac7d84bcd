"""Plain posts in the order in which a live site would have shown them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import polars as pl

from yanswers_dag.index.tokenised import ACCEPT_DELAY, seconds
from yanswers_dag.models.scorer import Tables
from yanswers_dag.posts import Answer, Post, Question
from yanswers_dag.tables import ANSWERS, QUESTIONS, Batch

ASKED, ANSWERED, ACCEPTED = range(3)


class Event(NamedTuple):
    at: float
    kind: int
    post: Post


def with_posts(questions: pl.LazyFrame, answers: pl.LazyFrame, posts: list[Post]) -> Tables:
    """The tables with these posts added, or put in place of those with the same ids."""
    asked = [post for post in posts if isinstance(post, Question)]
    new = Batch.of(asked, [post for post in posts if isinstance(post, Answer)])
    questions = pl.concat([questions.select(new.questions.columns), new.questions.lazy()])
    answers = pl.concat([answers.select(new.answers.columns), new.answers.lazy()])
    return questions.unique("question_id", keep="last"), answers.unique("answer_id", keep="last")


def with_known_times(questions: pl.LazyFrame, answers: pl.LazyFrame) -> Tables:
    """Dates everything as the index does, and hides `closed`, whose time no source gives."""
    answered_at = pl.max_horizontal("answered_at", "asked_at")
    accepted_at = pl.coalesce(
        "accepted_at", pl.col("answered_at") + timedelta(seconds=ACCEPT_DELAY)
    )
    answers = answers.join(questions.select("question_id", "asked_at"), on="question_id")
    answers = answers.with_columns(
        answered_at=answered_at,
        accepted_at=pl.when("accepted").then(pl.max_horizontal(accepted_at, answered_at)),
    )
    return (
        questions.select(QUESTIONS.names())
        .with_columns(closed=False)
        .sort("asked_at", "question_id"),
        answers.select(ANSWERS.names()).sort("answered_at", "answer_id"),
    )


def tables_before(questions: pl.LazyFrame, answers: pl.LazyFrame, until: float) -> Tables:
    """The tables as they stood before that moment, held in memory."""
    questions, answers = with_known_times(questions, answers)
    accepted = _is_before("accepted_at", until).fill_null(False)
    answers = answers.filter(_is_before("answered_at", until)).with_columns(
        accepted=accepted, accepted_at=pl.when(accepted).then("accepted_at")
    )
    return questions.filter(
        _is_before("asked_at", until)
    ).collect().lazy(), answers.collect().lazy()


def events_from(questions: pl.LazyFrame, answers: pl.LazyFrame, start: float) -> list[Event]:
    """All that happened from that moment on, in order."""
    questions, answers = with_known_times(questions, answers)
    asked = questions.filter(~_is_before("asked_at", start)).collect()
    answered = answers.filter(
        ~_is_before("answered_at", start) | ~_is_before("accepted_at", start)
    ).collect()
    events = [
        event
        for kind, table in ((Question, asked), (Answer, answered))
        for row in table.iter_rows(named=True)
        for event in events_of(kind(**row))
        if event.at >= start
    ]
    return sorted(events, key=lambda event: event[:2])


def events_of(post: Post) -> Iterator[Event]:
    if isinstance(post, Question):
        yield Event(seconds(post.asked_at), ASKED, post)
        return
    at = seconds(post.answered_at)
    yield Event(at, ANSWERED, replace(post, accepted=False, accepted_at=None))
    if post.accepted:
        at = seconds(post.accepted_at) if post.accepted_at else at + ACCEPT_DELAY
        yield Event(at, ACCEPTED, replace(post, accepted_at=datetime.fromtimestamp(at, UTC)))


def posts_in_order(questions: pl.LazyFrame, answers: pl.LazyFrame) -> list[Post]:
    return [event.post for event in events_from(questions, answers, -float("inf"))]


def _is_before(column: str, moment: float) -> pl.Expr:
    """In whole microseconds, since Polars' division may round otherwise than the index's."""
    moment = min(max(moment, -1e12), 1e12)
    micros = round(moment * 1e6)
    return pl.col(column).dt.epoch("us") < micros + (micros / 1e6 < moment)
