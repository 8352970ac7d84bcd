"""A question as the live state sees it, and the moment that it is asked as of."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.index.state import PostIndex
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
        cls, state: PostIndex, digest: Tokenised, embedding: np.ndarray, now: float
    ) -> "Query":
        """For routing: whatever has been observed up to and including `now` is known."""
        _, asked_at, _, _, words, sentences, _ = digest.questions[0].item()
        asker = int(state.person_index.find(digest.questions["author"])[0])
        terms = _topic(state, state.term_index.find(digest.terms["key"]))
        just_after = float(np.nextafter(now, np.inf))
        return cls(
            just_after,
            min(asked_at, just_after),
            asker,
            words,
            sentences,
            *terms,
            digest.terms["kind"].copy(),
            embedding,
        )

    @classmethod
    def of_stored(cls, state: PostIndex, question: int) -> "Query":
        """For replaying: posts with the question's own time stamp are not yet known."""
        at, _, first, asker, size, words, sentences = state.questions.store[question].item()
        span = slice(first, first + size)
        terms = _topic(state, state.terms.store[span].copy())
        kinds, embedding = state.term_kinds.store[span], state.embeddings.store[question]
        return cls(at, at, asker, words, sentences, *terms, kinds, embedding)


def _topic(state: PostIndex, terms: np.ndarray) -> tuple[int, np.ndarray]:
    """The category, and the terms to match. Two questions are not alike for lacking a category."""
    category = int(terms[0])
    if state.term_index.keys.store[category] == _NO_CATEGORY:
        terms[0] = -1
    return category, terms
