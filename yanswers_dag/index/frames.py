"""Feeds whole tables to the index."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from yanswers_dag.index.kernel import THREADS
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import MAX_ANSWER_CHARS, keys_of
from yanswers_dag.index.tokenised import Tokenised

# Text is held a batch at a time, and threads share out its pieces.
_POSTS_A_BATCH, _POSTS_A_PIECE = 40_000, 5_000


def _seconds(times: pl.Series) -> np.ndarray:
    return times.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6


def tokenise_tables(questions: pl.LazyFrame, answers: pl.LazyFrame) -> Tokenised:
    questions = questions.select(
        "question_id", "asked_at", "asker_id", "category", "tags", "title", "body", "restricted"
    )
    answers = answers.select(
        "answer_id",
        "answered_at",
        "user_id",
        "question_id",
        "accepted",
        "accepted_at",
        chars=pl.col("body").str.len_chars(),
        body=pl.col("body").str.head(MAX_ANSWER_CHARS),
    )
    with ThreadPoolExecutor(THREADS) as pool:
        return Tokenised.joined(
            piece
            for table, tokenise in ((questions, _of_questions), (answers, _of_answers))
            for batch in table.collect_batches(chunk_size=_POSTS_A_BATCH)
            for piece in pool.map(tokenise, batch.iter_slices(_POSTS_A_PIECE))
        )


def _of_questions(piece: pl.DataFrame) -> Tokenised:
    ids, at, *rest = piece.get_columns()
    return Tokenised.of_questions(
        ids.to_list(), _seconds(at), *(column.to_list() for column in rest)
    )


def _of_answers(piece: pl.DataFrame) -> Tokenised:
    ids, at, users, threads, accepted, accepted_at, chars, bodies = piece.get_columns()
    return Tokenised.of_answers(
        ids.to_list(),
        _seconds(at),
        users.to_list(),
        threads.to_list(),
        accepted.to_numpy(),
        _seconds(accepted_at),
        chars.to_numpy(),
        bodies.to_list(),
    )


def name_people(index: PostIndex, questions: pl.LazyFrame, answers: pl.LazyFrame) -> None:
    """Everyone is known by the name on their latest post that has one."""
    posts = pl.concat(
        [
            questions.select(id="asker_id", name="asker_name", at="asked_at"),
            answers.select(id="user_id", name="user_name", at="answered_at"),
        ]
    ).filter(pl.col("id") != "")
    uses = posts.group_by("id", "name").agg(pl.col("at").max())
    people = (
        uses.sort(pl.col("name").is_not_null(), "at", "name").unique("id", keep="last").collect()
    )
    index.name_people(people["id"].to_list(), people["name"].to_list())
    _catalogue(index, questions, answers)


def use_present_names(index: PostIndex, people: pl.LazyFrame) -> None:
    """An account may have been renamed since its latest post."""
    named = people.select("user_id", "name").drop_nulls().sort("user_id").collect()
    named = named.filter(index.person_rows.find(keys_of(named["user_id"].to_list())) >= 0)
    index.name_people(named["user_id"].to_list(), named["name"].to_list())


def _catalogue(index: PostIndex, questions: pl.LazyFrame, answers: pl.LazyFrame) -> None:
    texts = pl.col("question_id", "title", "url").fill_null("")
    shown = questions.sort("asked_at", "question_id").select(texts).collect()
    ids, titles, urls = (column.to_list() for column in shown)
    index.catalogue.add_questions(index.question_rows.find(keys_of(ids)), ids, titles, urls)
    replies = answers.select("answer_id", pl.col("body").fill_null(""), "links")
    for piece in replies.collect_batches(chunk_size=_POSTS_A_PIECE):
        ids, bodies, targets = (column.to_list() for column in piece)
        index.catalogue.add_answers(index.answer_rows.find(keys_of(ids)), bodies, targets)
