"""The text that a sentence encoder reads, for a whole table of questions."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from yanswers_dag.embeddings.encoder import passage
from yanswers_dag.index.text import keys_of

_QUESTIONS_AT_ONCE = 10_000


def passages_of(questions: pl.LazyFrame) -> Iterator[tuple[np.ndarray, list[str]]]:
    """In pieces: the questions' keys, and the text of each that an encoder reads."""
    questions = questions.select("question_id", "category", "tags", "title", "body")
    for piece in questions.collect_batches(chunk_size=_QUESTIONS_AT_ONCE):
        ids, *parts = (column.to_list() for column in piece.get_columns())
        yield keys_of(ids), list(map(passage, *parts))
