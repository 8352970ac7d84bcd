"""Which questions are waiting for an answer."""

from datetime import datetime, timedelta

import polars as pl

from yanswers_dag.posts import Question
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag.tables import QUESTIONS


def answers_by_others(questions: pl.LazyFrame, answers: pl.LazyFrame) -> pl.LazyFrame:
    """All answers but the askers' own. An unknown user is taken to be someone else."""
    askers = questions.select("question_id", "asker_id")
    by_asker = (pl.col("user_id") == pl.col("asker_id")).fill_null(False)
    return answers.join(askers, on="question_id").filter(~by_asker)


def waiting_questions(
    questions: pl.LazyFrame, answers: pl.LazyFrame, now: datetime, settings: InvitationSettings
) -> list[Question]:
    """The waiting questions that may be sent, oldest first."""
    oldest = now - timedelta(days=settings.max_age_days)
    newest = now - timedelta(minutes=settings.min_age_minutes)
    # One flag shuts the whole category: a post that came by another way may lack its own.
    restricted = questions.filter("restricted").select("category")
    recent = questions.filter(pl.col("asked_at").is_between(oldest, newest), ~pl.col("closed"))
    answered = answers_by_others(recent, answers.filter(pl.col("answered_at") <= now))
    waiting = (
        recent.join(restricted, on="category", how="anti")
        .join(answered, on="question_id", how="anti")
        .select(QUESTIONS.names())
        .sort("asked_at", "question_id")
    )
    return [Question(**row) for row in waiting.collect().iter_rows(named=True)]
