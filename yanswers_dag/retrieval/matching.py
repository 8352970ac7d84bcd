"""Finds the earlier questions that share terms with a new one, through the inverted index."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from yanswers_dag.index.containers import before, count_before
from yanswers_dag.index.kernel import kernel, subkernel
from yanswers_dag.index.post_index import EVERYONE, Posts
from yanswers_dag.index.query import Query
from yanswers_dag.index.text import BODY, TAG
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.retrieval.top import top

# These bound the work for one question, however large the community is.
WINDOW = 100_000  # Only this many of the latest questions are searched.
# Words are taken rarest first, until their postings add up to this. A full window no longer fits
# the processor's cache, and gets half as many.
BUDGET = 40_000
NEIGHBOURS = 100
# Only a question's first terms are looked up: as many as an integer has bits.
MATCHED_TERMS = 64
_BINS = 1024


class Matches(NamedTuple):
    searched: int  # How many questions the window has.
    # For each term: the questions in the window that have it, or 0 if it was not looked up,
    frequency: np.ndarray
    weights: np.ndarray  # and its share of the question's weight, by idf.
    shared: np.ndarray  # For each question of the index: bit i is set if it has term i.
    met: np.ndarray  # The questions with any bit set.
    neighbours: np.ndarray  # The most similar of them, best first.
    similarity: np.ndarray


@subkernel
def match(posts: Posts, query: Query, shared: np.ndarray, met: np.ndarray) -> Matches:
    """Both arrays have room for every question. `shared` is all 0, until the match is cleared."""
    searched, frequency, weights, starts, ends = _weigh(posts, query)
    # After each term: how many questions have been met, and the most that any other can weigh.
    counts, ceilings = np.zeros(len(weights) + 1, np.int64), np.ones(len(weights) + 1, np.float32)
    postings, count, left = posts.questions_with[1], np.uint64(0), weights.copy()
    for turn in range(len(weights)):
        t = 0  # The rarest term that is left.
        for other in range(len(left)):
            t = other if left[other] > left[t] else t
        left[t], bit = -1, np.uint64(1) << np.uint64(t)
        for at in range(ends[t] - 1, starts[t] - 1, -1):
            question = np.uint32(postings[np.uint64(at)])  # Unsigned indices need no sign check.
            met[count] = question
            count += np.uint64(shared[question] == 0)
            shared[question] |= bit
        counts[turn + 1], ceilings[turn + 1] = count, ceilings[turn] - weights[t]
    if query.row >= 0:
        shared[query.row] = 0
    neighbours, similarity = _nearest(
        posts.questions, query.now, shared, weights, met, counts, ceilings
    )
    return Matches(searched, frequency, weights, shared, met[:count], neighbours, similarity)


@kernel
def clear(shared: np.ndarray, met: np.ndarray) -> None:
    for question in met:
        shared[np.uint32(question)] = 0


@subkernel
def _weigh(posts: Posts, query: Query) -> tuple:
    """Also returns the bounds of each term's postings. A question is no match for itself."""
    questions, terms, kinds = posts.questions, query.terms[:MATCHED_TERMS], query.kinds
    known = before(posts.all_questions, EVERYONE, questions, query.now)
    window = min(len(known), WINDOW)
    since = questions[known[-window]].at if window < len(known) else -np.inf
    itself = query.row >= 0 and since <= questions[query.row].at < query.now
    starts, ends = np.zeros(len(terms), np.int64), np.zeros(len(terms), np.int64)
    skipped = count_before(posts.questions_with, terms, questions, since)
    counts = count_before(posts.questions_with, terms, questions, query.now)
    for t in range(len(terms)):
        counts[t] = max(counts[t] - skipped[t] - itself, 0)
    searched, budget, total = window - itself, BUDGET * (1 - window / WINDOW / 2), 1e-9
    frequency, weights = np.zeros(len(kinds), np.int32), np.zeros(len(terms), np.float32)
    for t in range(len(terms)):
        rarer = 0
        for other in range(len(terms)):
            rarer += counts[other] * ((kinds[other] > TAG) & (counts[other] <= counts[t]))
        # A label that every question has says nothing.
        if 0 < counts[t] < searched and (kinds[t] <= TAG or rarer <= budget):
            starts[t] = posts.questions_with[0][terms[t]].start + skipped[t]
            frequency[t], ends[t] = counts[t], starts[t] + counts[t] + itself
            weights[t] = np.log((searched + 1.0) / counts[t]) ** 1.5 / (1 + (kinds[t] == BODY))
            total += weights[t]
    for t in range(len(terms)):
        weights[t] /= total
    return searched, frequency, weights, starts, ends


@subkernel
def weight_of(bits: np.uint64, weights: np.ndarray) -> np.float32:
    """The share of the new question's weight that these terms have."""
    total = np.float32(0)
    while bits:
        total += weights[trailing_zeros(bits)]  # type: ignore[call-arg]
        bits &= bits - np.uint64(1)
    return total


@subkernel
def _nearest(
    questions: np.ndarray,
    now: float,
    shared: np.ndarray,
    weights: np.ndarray,
    met: np.ndarray,
    counts: np.ndarray,
    ceilings: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The top matches, by MaxScore: it stops once no question that is left can be among them."""
    # `weight_of` for every value of every byte, which spares the loop below its branches.
    by_byte = np.zeros((8, 256), np.float32)
    for t in range(len(weights)):
        for lower in range(1 << t % 8):
            by_byte[t // 8, (1 << t % 8) + lower] = by_byte[t // 8, lower] + weights[t]
    hopeful, scores, found = np.empty(counts[-1], np.int32), np.empty(counts[-1]), 0
    # A histogram of the scores so far. Enough lie `above` its `floor` that no lower one matters.
    histogram, floor, above, least = np.zeros(_BINS + 1, np.int32), 0, 0, np.float32(0)
    for turn in range(len(weights)):
        if ceilings[turn] <= least:
            break
        for i in range(counts[turn], counts[turn + 1]):
            question = np.uint32(met[np.uint64(i)])
            bits, weight = shared[question], np.float32(0)
            for byte in range(8):
                weight += by_byte[byte, np.uint8(bits >> np.uint64(8 * byte))]
            if weight <= least:
                continue
            age = np.float32(now - questions[question].at) / np.float32(180 * DAY)
            # Long questions share terms by chance, and old ones lead to people who have left.
            brevity = np.sqrt(np.float32(8) / np.float32(max(questions[question].terms, 8)))
            score = weight * brevity * (np.float32(0.5) + np.float32(0.5) / (np.float32(1) + age))
            if score <= least:
                continue
            hopeful[found], scores[found] = question, score
            histogram[min(int(score * _BINS), _BINS)] += 1
            found, above = found + 1, above + 1
            while above - histogram[floor] >= NEIGHBOURS:
                floor, above = floor + 1, above - histogram[floor]
            least = np.float32(floor / _BINS)
    best = top(scores[:found], NEIGHBOURS)
    neighbours, similarity = np.empty(len(best), np.int32), np.empty(len(best), np.float32)
    for i in range(len(best)):
        neighbours[i], similarity[i] = hopeful[best[i]], scores[best[i]]
    return neighbours, similarity
