"""How much of a question's wording a person has used in their own answers."""

import numpy as np

from yanswers_dag.features.history import Histories
from yanswers_dag.index.columns import Columns
from yanswers_dag.index.kernel import subkernel
from yanswers_dag.index.post_index import Posts
from yanswers_dag.retrieval.matching import Matches

LATEST = 32
# Weights are looked up as small integers, so that the table fits the processor's cache.
WHOLE_WEIGHT = 60_000

# An answer's overlap is the share of the question's term weight that it has.
ANSWER_TEXT = Columns(
    mean_overlap=0.005, overlap_lately=0.005, best_overlap=0.02, squared_overlaps=1e-3
)


@subkernel
def answer_text(
    posts: Posts,
    terms: np.ndarray,
    matches: Matches,
    past: Histories,
    term_weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """`term_weights` has a 0 for every term of the index, and is left so."""
    for t in range(len(matches.weights)):
        term_weights[terms[t]] += np.uint16(matches.weights[t] * WHOLE_WEIGHT)
    one, answers, words = np.float32(1), posts.answers, posts.answer_terms
    starts, ends = np.empty(LATEST, np.uint64), np.empty(LATEST, np.uint64)
    sums = np.empty(LATEST, np.int64)
    for c in range(len(out)):
        row, size, recent = out[c], min(past.sizes[c], LATEST), one
        for i in range(size):
            answer = answers[past.answers[c, i]]
            starts[i], ends[i] = answer.first_term, answer.first_term + answer.terms
        for i in range(size):  # These reads start every answer's cache miss at once.
            sums[i] = term_weights[words[starts[i]]] if starts[i] < ends[i] else 0
        for i in range(size):
            total = sums[i]
            for at in range(starts[i] + np.uint64(1), ends[i]):
                total += term_weights[np.uint32(words[at])]
            overlap = np.float32(total) / np.float32(WHOLE_WEIGHT)
            fresh = one / (one + past.ages[c, i] / np.float32(14))
            recent += fresh
            row.mean_overlap += overlap / np.float32(size + 1)
            row.overlap_lately += overlap * fresh
            row.squared_overlaps += overlap * overlap
            row.best_overlap = max(row.best_overlap, overlap)
        row.overlap_lately /= recent
    for term in terms:
        term_weights[term] = 0
