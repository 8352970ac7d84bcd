"""A question in the index's own numbers, and the moment at which it is routed."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from yanswers_dag.index.kernel import subkernel
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import DAY, Tokenised
from yanswers_dag.posts import UNCATEGORISED

# In days. The ranker treats a longer wait as this one, the longest that it learns from.
LONGEST_WAIT = 4
_NO_CATEGORY = keys_of([UNCATEGORISED])[0]  # A category's key is that of its name.


class Query(NamedTuple):
    now: float  # Only posts from strictly before this are known.
    asked_at: float
    asker: int  # -1 if unknown, as are the category and the terms.
    words: int
    sentences: int
    category: int
    terms: np.ndarray
    kinds: np.ndarray
    embedding: np.ndarray
    row: int = -1  # The question's own, if the index has it.

    @classmethod
    def of_new(
        cls, index: PostIndex, tokenised: Tokenised, embedding: np.ndarray, now: float
    ) -> "Query":
        """For routing: whatever has been observed up to and including `now` is known."""
        _, asked_at, *_, words, sentences = tokenised.questions[0].item()
        asker = int(index.person_rows.find(tokenised.questions["author"])[0])
        terms = _topic(index, index.term_rows.find(tokenised.terms["key"]))
        row = int(index.question_rows.find(tokenised.questions["key"])[0])
        if index.questions.store[row]["at"] != asked_at:  # A caller may reuse an id as a stand-in.
            row = -1
        just_after = math.nextafter(now, math.inf)
        return cls(
            just_after,
            min(asked_at, just_after),
            asker,
            words,
            sentences,
            *terms,
            tokenised.terms["kind"].copy(),
            embedding,
            row,
        )

    @classmethod
    def of_stored(cls, index: PostIndex, question: int, wait: float = 0.0) -> "Query":
        """For replaying it as it was asked, before any post of that moment, or `wait` s later."""
        at, _, first, asker, size, words, sentences = index.questions.store[question].item()
        span = slice(first, first + size)
        terms = _topic(index, index.terms.store[span].copy())
        kinds, embedding = index.term_kinds.store[span], index.text_embeddings.store[question]
        now = math.nextafter(at + wait, math.inf) if wait else at
        return cls(now, at, asker, words, sentences, *terms, kinds, embedding, int(question))


class Queries(NamedTuple):
    """Several queries as arrays, which is how compiled code can take them."""

    times: np.ndarray  # A row for each query: `now` and `asked_at`.
    numbers: np.ndarray  # Likewise, its whole numbers.
    bounds: np.ndarray  # Of each one's terms and kinds.
    terms: np.ndarray
    kinds: np.ndarray
    embeddings: np.ndarray

    @classmethod
    def of(cls, queries: Sequence[Query]) -> "Queries":
        return cls(
            np.array([(q.now, q.asked_at) for q in queries], float),
            np.array([(q.asker, q.words, q.sentences, q.category, q.row) for q in queries]),
            np.array([0, *accumulate(len(q.terms) for q in queries)]),
            np.concatenate([q.terms for q in queries]),
            np.concatenate([q.kinds for q in queries]),
            np.array([q.embedding for q in queries], np.int8),
        )


@subkernel
def query_at(queries: Queries, i: int) -> Query:
    span = slice(queries.bounds[i], queries.bounds[i + 1])
    (now, asked_at), (asker, words, sentences, category, row) = queries.times[i], queries.numbers[i]
    terms, kinds, embedding = queries.terms[span], queries.kinds[span], queries.embeddings[i]
    return Query(now, asked_at, asker, words, sentences, category, terms, kinds, embedding, row)


@subkernel
def days_waited(query: Query) -> np.float32:
    wait = query.now - query.asked_at
    return np.float32(min(wait / DAY, LONGEST_WAIT) if wait > 1e-3 else 0)


def _topic(index: PostIndex, terms: np.ndarray) -> tuple[int, np.ndarray]:
    """The category, and the terms to match. "Uncategorised" is no term that questions share."""
    category = int(terms[0])
    if index.term_rows.keys.store[category] == _NO_CATEGORY:
        terms[0] = -1
    return category, terms
