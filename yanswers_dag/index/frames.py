"""Feeds whole tables to the index."""

from functools import partial
from operator import call

import numpy as np
import polars as pl

from yanswers_dag.index.parallel import map_ahead
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import BODY, CATEGORY, MAX_TAGS, TAG, TITLE, keys_of
from yanswers_dag.index.tokenised import ANSWER, QUESTION, Tokenised

# Text is held a batch at a time, and threads share out its pieces.
_POSTS_A_BATCH, _POSTS_A_PIECE = 40_000, 10_000


def tokenise_tables(questions: pl.LazyFrame, answers: pl.LazyFrame) -> Tokenised:
    questions = questions.drop("asker_name", "closed", "pinned", "revision", strict=False)
    answers = answers.drop("user_name", "revision", strict=False)

    pieces = (
        partial(tokenise, piece)
        for table, tokenise in ((questions, _of_questions), (answers, _of_answers))
        for batch in table.collect_batches(chunk_size=_POSTS_A_BATCH)
        for piece in batch.iter_slices(_POSTS_A_PIECE)
    )
    return Tokenised.joined(map_ahead(call, pieces))


def _seconds(times: pl.Series) -> np.ndarray:
    return times.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6


def _of_questions(table: pl.DataFrame) -> Tokenised:
    rows, tags = np.zeros(len(table), QUESTION), table["tags"].list.head(MAX_TAGS)
    rows["key"], rows["author"] = keys_of(table["question_id"]), keys_of(table["asker_id"])
    rows["at"], rows["restricted"] = _seconds(table["asked_at"]), table["restricted"].to_numpy()
    rows["title"] = keys_of(table["title"].str.strip_chars().str.to_lowercase())
    shown = table.select(pl.col("question_id", "title", "url").fill_null(""))
    rows["shown"] = shown.select(pl.all().str.len_bytes()).to_numpy()
    utf8 = shown.select(pl.concat_str(pl.all()).str.join().cast(pl.Binary)).item()

    pieces = table.select(pl.concat_list("category", tags, "title", "body").explode()).to_series()
    counts = np.ones((len(table), 4), int)
    counts[:, 1] = tags.list.len().to_numpy()
    kinds = np.repeat(np.tile([CATEGORY, TAG, TITLE, BODY], len(table)), counts.ravel())
    return Tokenised.of_questions(rows, pieces.str.to_lowercase(), kinds, utf8)


def _of_answers(table: pl.DataFrame) -> Tokenised:
    rows, bodies = np.zeros(len(table), ANSWER), table["body"]
    rows["key"], rows["author"] = keys_of(table["answer_id"]), keys_of(table["user_id"])
    rows["thread"], rows["chars"] = keys_of(table["question_id"]), bodies.str.len_chars().to_numpy()
    rows["at"], rows["accepted_at"] = _seconds(table["answered_at"]), _seconds(table["accepted_at"])
    places, targets = table.select("links").with_row_index().explode("links").drop_nulls()
    accepted, links = table["accepted"].to_numpy(), (places.to_numpy(), targets)
    return Tokenised.of_answers(rows, accepted, bodies.str.to_lowercase(), links)


def name_people(index: PostIndex, people: pl.LazyFrame) -> None:
    """Gives the index the ids and present names of those of the people who have posts in it."""
    named = people.select("user_id", "name").sort("user_id").collect()
    named = named.filter(index.person_rows.find(keys_of(named["user_id"])) >= 0)
    index.name_people(named["user_id"], named["name"])


def authors_of(questions: pl.LazyFrame, answers: pl.LazyFrame) -> pl.LazyFrame:
    """People for `name_people`, where there is no table of them."""
    askers = questions.select(user_id="asker_id", name="asker_name")
    return pl.concat([askers, answers.select("user_id", name="user_name")]).unique("user_id")
