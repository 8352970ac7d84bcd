"""A question as the live state sees it, and the moment that it is asked as of."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.features.digest import Digest
from yanswers_dag.features.state import LiveState


class Query(NamedTuple):
    now: float  # Only posts from strictly before this are known.
    asked_at: float
    asker: int  # -1 if unknown, as in `terms`.
    words: int
    sentences: int
    terms: np.ndarray
    kinds: np.ndarray

    @classmethod
    def of_new(cls, state: LiveState, digest: Digest, now: float) -> "Query":
        """For routing: whatever has been observed up to and including `now` is known."""
        _, asked_at, _, _, words, sentences, _ = digest.questions[0].item()
        asker = int(state.person_index.find(digest.questions["author"])[0])
        terms = state.term_index.find(digest.terms["key"])
        just_after = float(np.nextafter(now, np.inf))
        return cls(
            just_after,
            min(asked_at, just_after),
            asker,
            words,
            sentences,
            terms,
            digest.terms["kind"].copy(),
        )

    @classmethod
    def of_stored(cls, state: LiveState, question: int) -> "Query":
        """For replaying: posts with the question's own time stamp are not yet known."""
        at, _, first, asker, size, words, sentences = state.questions.store[question].item()
        span = slice(first, first + size)
        return cls(
            at, at, asker, words, sentences, state.terms.store[span], state.term_kinds.store[span]
        )
