"""Finds the earlier questions that share terms with a new one."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from yanswers_dag.index.containers import before, count_before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.text import BODY, TAG
from yanswers_dag.index.tokenised import DAY

# These bound the work for one question, however large the community is.
WINDOW = 100_000  # Only this many of the latest questions are searched.
# Words are taken rarest first, until they have led to this many questions. A full window no longer
# fits the processor's cache, and gets half as many.
BUDGET = 40_000
NEIGHBOURS = 100
# Only a question's first terms are looked up: as many as an integer has bits.
MATCHED_TERMS = 64

# Terms are looked up in turn. Before each: how many questions have been met, and the most that
# one not yet met can weigh.
TURN = np.dtype([("met", "i4"), ("ceiling", "f4")])


class Matcher:
    """Holds the result of the last `match`. Its working memory is reused, so use one per thread."""

    def __init__(self) -> None:
        self.shared = np.zeros(0, np.uint64)  # For each question: bit i is set if it has term i.
        self._met, self._met_count = np.zeros(0, np.int32), 0

    def match(self, index: PostIndex, query: Query) -> None:
        if len(self.shared) < index.questions.size + 1:
            self.shared = np.zeros(len(index.questions.store) + 1, np.uint64)
            self._met, self._met_count = np.zeros(len(self.shared), np.int32), 0
        questions, terms = index.questions.store, query.terms[:MATCHED_TERMS]
        # For each term: the questions in the window that have it, or 0 if it is not looked up,
        self.frequency = np.zeros(len(query.terms), np.int32)
        # and its share of the question's weight.
        self.weights = np.zeros(len(terms), np.float32)
        self.searched, starts = _weigh(
            index.questions_with.arrays,
            index.all_questions.arrays,
            questions,
            query.now,
            terms,
            query.kinds,
            self.frequency,
            self.weights,
        )
        turns = np.zeros(len(terms) + 1, TURN)
        self._met_count = _meet(
            index.questions_with.items.store,
            starts,
            self.frequency,
            self.weights,
            np.argsort(-self.weights, kind="stable"),
            self.shared,
            self._met,
            self._met_count,
            turns,
        )
        neighbours, similarity = np.zeros(NEIGHBOURS, np.int32), np.zeros(NEIGHBOURS, np.float32)
        found = _nearest(
            questions,
            query.now,
            self.shared,
            self.weights,
            self._met,
            turns,
            neighbours,
            similarity,
        )
        self.neighbours, self.similarity = neighbours[:found], similarity[:found]


@kernel
def _weigh(
    questions_with: tuple,
    all_questions: tuple,
    questions: np.ndarray,
    now: float,
    terms: np.ndarray,
    kinds: np.ndarray,
    frequency: np.ndarray,
    weights: np.ndarray,
) -> tuple[int, np.ndarray]:
    """Returns the window's size, and where it starts in each term's list."""
    known = before(all_questions, EVERYONE, questions, now)
    searched = min(len(known), WINDOW)
    since = questions[known[-searched]].at if searched < len(known) else -np.inf
    skipped = count_before(questions_with, terms, questions, since)
    counts = count_before(questions_with, terms, questions, now)
    budget = BUDGET * (1 - searched / WINDOW / 2)
    starts, total = np.zeros(len(terms), np.int64), 1e-9
    for t in range(len(terms)):
        counts[t] -= skipped[t]
    for t in range(len(terms)):
        rarer = 0
        for other in range(len(terms)):
            rarer += counts[other] * ((kinds[other] > TAG) & (counts[other] <= counts[t]))
        # A label that every question has says nothing.
        if 0 < counts[t] < searched and (kinds[t] <= TAG or rarer <= budget):
            frequency[t], starts[t] = counts[t], questions_with[0][terms[t]].start + skipped[t]
            weights[t] = np.log((searched + 1.0) / counts[t]) ** 1.5 / (1 + (kinds[t] == BODY))
            total += weights[t]
    for t in range(len(terms)):
        weights[t] /= total
    return searched, starts


@kernel
def _meet(
    items: np.ndarray,
    starts: np.ndarray,
    frequency: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    shared: np.ndarray,
    met: np.ndarray,
    count: int,
    turns: np.ndarray,
) -> int:
    """Forgets the last matches, and lists the new: rarest term first, then latest first."""
    for i in range(count):
        shared[met[i]] = 0
    count, turns[0].ceiling = 0, 1
    for turn in range(len(order)):
        t = order[turn]
        bit = np.uint64(1) << np.uint64(t)
        for at in range(starts[t] + frequency[t] - 1, starts[t] - 1, -1):
            question = items[at]
            met[count] = question
            count += shared[question] == 0
            shared[question] |= bit
        turns[turn + 1].met, turns[turn + 1].ceiling = count, turns[turn].ceiling - weights[t]
    return count


@kernel
def weight_of(bits: np.uint64, weights: np.ndarray) -> np.float32:
    """The share of the new question's weight that these terms have."""
    total = np.float32(0)
    while bits:
        total += weights[trailing_zeros(bits)]  # type: ignore[call-arg]
        bits &= bits - np.uint64(1)
    return total


@kernel
def _nearest(
    questions: np.ndarray,
    now: float,
    shared: np.ndarray,
    weights: np.ndarray,
    met: np.ndarray,
    turns: np.ndarray,
    neighbours: np.ndarray,
    similarity: np.ndarray,
) -> int:
    found, last = 0, len(neighbours) - 1
    for turn in range(len(turns) - 1):
        for question in met[turns[turn].met : turns[turn + 1].met]:
            if turns[turn].ceiling <= similarity[last]:
                return found
            weight = weight_of(shared[question], weights)
            if weight <= similarity[last]:
                continue
            age = (now - questions[question].at) / DAY
            # Long questions share terms by chance, and old ones lead to people who have left.
            brevity = np.sqrt(8 / max(questions[question].terms, 8))
            score = weight * brevity * (0.5 + 0.5 / (1 + age / 180))
            if score <= similarity[last]:
                continue
            at = min(found, last)
            found = at + 1
            while at and similarity[at - 1] < score:
                neighbours[at], similarity[at] = neighbours[at - 1], similarity[at - 1]
                at -= 1
            neighbours[at], similarity[at] = question, score
    return found
