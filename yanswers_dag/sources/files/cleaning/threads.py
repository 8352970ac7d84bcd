"""Threads of posts, where the first is the question and the others are its answers.

A reader gives frames of posts with `thread_id`, `post_id`, `posted_at`, `user_id`, `user_name` and
`opens`, beside any other columns of the two tables.
"""

from collections.abc import Sequence
from typing import Any

import polars as pl

from yanswers_dag.sources.files.cleaning.rows import with_fault
from yanswers_dag.sources.files.parsers.table import FAULT, FILE, LINE
from yanswers_dag.sources.thread import LeftOut

_TEXTS = "thread_id post_id posted_at user_id user_name category tags title body url links"
_POST = pl.Schema(
    dict.fromkeys([FILE, FAULT, "accepted_at", *_TEXTS.split()], pl.String())
    | dict.fromkeys(["opens", "bot", "closed", "pinned", "accepted"], pl.Boolean())
    | {LINE: pl.Int64()}
)
# One post, by the columns above. A field that is left out is null.
Post = dict[str, Any]


def posts_frame(posts: Sequence[Post]) -> pl.DataFrame:
    """For readers that make their posts one by one."""
    return pl.DataFrame(
        pl.Series(name, [post.get(name) for post in posts], kind) for name, kind in _POST.items()
    )


def split(posts: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The questions and the answers, ready for a `Cleaner`."""
    opens, by_bot = pl.col("opens").fill_null(False), pl.col("bot").fill_null(False)
    questions = posts.filter(opens).with_columns(
        question_id="thread_id",
        asked_at="posted_at",
        asker_id=pl.when(~by_bot).then("user_id"),
        asker_name=pl.when(~by_bot).then("user_name"),
    )
    answers = with_fault(posts.filter(~opens), by_bot, LeftOut.BOT).with_columns(
        answer_id="post_id", question_id="thread_id", answered_at="posted_at"
    )
    return questions, answers
