"""Authors who are nobody to ask: bots, and the stand-ins that sites show for deleted accounts."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from yanswers_dag.sources.placeholder_names import BOT, GONE
from yanswers_dag.sources.thread import LeftOut
from yanswers_dag.tables import PEOPLE, Batch


def without_placeholders(batch: Batch, bots: Collection[str]) -> Batch:
    """A bot's reply is no answer. Any other post of a placeholder is by an unknown user."""
    questions = _with_status(batch.questions, "asker_id", "asker_name", bots)
    answers = _with_status(batch.answers, "user_id", "user_name", bots)
    # A home may hold these ids from an earlier reading, so it is told what they are.
    accounts = pl.concat(
        [questions.select("status", user_id="asker_id"), answers.select("status", "user_id")]
    ).drop_nulls()
    by_people = answers.filter(pl.col("status").ne_missing("bot"))
    return replace(
        batch,
        questions=_unnamed(questions, "asker_id", "asker_name"),
        answers=_unnamed(by_people, "user_id", "user_name"),
        people=pl.concat([PEOPLE.to_frame(), batch.people, accounts.unique()], how="diagonal"),
        skipped=batch.skipped + Counter({str(LeftOut.BOT): len(answers) - len(by_people)}),
    )


def _with_status(posts: pl.DataFrame, user: str, name: str, bots: Collection[str]) -> pl.DataFrame:
    either = pl.col(user, name)
    listed = either.str.to_lowercase().is_in([bot.lower() for bot in bots]) if bots else False
    is_bot = pl.any_horizontal(either.str.contains(BOT), listed)
    is_gone = pl.any_horizontal(either.str.contains(GONE))
    status = pl.when(is_bot).then(pl.lit("bot")).when(is_gone).then(pl.lit("deleted"))
    return posts.with_columns(status=status)


def _unnamed(posts: pl.DataFrame, *columns: str) -> pl.DataFrame:
    is_person = pl.col("status").is_null()
    return posts.with_columns(pl.when(is_person).then(name) for name in columns).drop("status")
