"""A question in the index's own numbers, and the moment at which it is routed."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag.posts import UNCATEGORISED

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

    @classmethod
    def of_new(
        cls, index: PostIndex, tokenised: Tokenised, embedding: np.ndarray, now: float
    ) -> "Query":
        """For routing: whatever has been observed up to and including `now` is known."""
        _, asked_at, _, _, words, sentences, _ = tokenised.questions[0].item()
        asker = int(index.person_rows.find(tokenised.questions["author"])[0])
        terms = _topic(index, index.term_rows.find(tokenised.terms["key"]))
        just_after = float(np.nextafter(now, np.inf))
        return cls(
            just_after,
            min(asked_at, just_after),
            asker,
            words,
            sentences,
            *terms,
            tokenised.terms["kind"].copy(),
            embedding,
        )

    @classmethod
    def of_stored(cls, index: PostIndex, question: int, wait: float = 0.0) -> "Query":
        """For replaying it `wait` seconds after it was asked, before any post of that moment."""
        at, _, first, asker, size, words, sentences = index.questions.store[question].item()
        span = slice(first, first + size)
        terms = _topic(index, index.terms.store[span].copy())
        kinds, embedding = index.term_kinds.store[span], index.text_embeddings.store[question]
        return cls(at + wait, at, asker, words, sentences, *terms, kinds, embedding)


def _topic(index: PostIndex, terms: np.ndarray) -> tuple[int, np.ndarray]:
    """The category, and the terms to match. "Uncategorised" is no term that questions share."""
    category = int(terms[0])
    if index.term_rows.keys.store[category] == _NO_CATEGORY:
        terms[0] = -1
    return category, terms
