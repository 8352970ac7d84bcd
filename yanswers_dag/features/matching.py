"""Finds the earlier questions that share terms with a new one."""

import numpy as np

from yanswers_dag.features.containers import before, count_before
from yanswers_dag.features.digest import DAY
from yanswers_dag.features.kernel import kernel
from yanswers_dag.features.query import Query
from yanswers_dag.features.state import EVERYONE, LiveState
from yanswers_dag.features.text import BODY, TAG

# These bound the work for one question, however large the community is.
WINDOW = 100_000  # Only this many of the latest questions are searched.
BUDGET = 25_000  # Words are taken rarest first, until they have led to this many questions.
NEIGHBOURS = 100
# Only a question's first terms are looked up: as many as an integer has bits.
MATCHED_TERMS = 64

CEILING = np.dtype([("weight", "f4"), ("met", "i4")])
MATCH = np.dtype([("shared", "u8"), ("weight", "f4")], align=True)


class Matcher:
    """Holds the result of the last `match`. Its working memory is reused, so keep one a thread."""

    def __init__(self) -> None:
        self.matches = np.zeros(0, MATCH)  # For each question; bit i of `shared` is term i.
        self._touched = np.zeros(0, np.int32)
        self._touched_count = 0

    def match(self, state: LiveState, query: Query) -> None:
        if len(self.matches) < state.questions.size + 1:
            self.matches = np.zeros(len(state.questions.store) + 1, MATCH)
            self._touched, self._touched_count = np.zeros(len(self.matches), np.int32), 0
        # For each term, the questions in the window that have it; 0 if it was not looked up.
        self.frequency = np.zeros(len(query.terms), np.int32)
        self.neighbours = np.zeros(NEIGHBOURS, np.int32)
        self.likeness = np.zeros(NEIGHBOURS, np.float32)
        # For each term looked up: the most that a question first met through it can weigh, and
        # how many questions had been met before it.
        ceilings = np.zeros(MATCHED_TERMS + 1, CEILING)
        self.searched, self._touched_count = _match(
            state.questions_with.arrays,
            state.all_questions.arrays,
            state.questions.store,
            query.now,
            query.terms[:MATCHED_TERMS],
            query.kinds,
            self.matches,
            self._touched,
            self._touched_count,
            self.frequency,
            ceilings,
        )
        found = _nearest(
            state.questions.store,
            query.now,
            self.matches,
            self._touched,
            ceilings,
            self.neighbours,
            self.likeness,
        )
        self.neighbours, self.likeness = self.neighbours[:found], self.likeness[:found]


@kernel
def _match(
    questions_with: tuple,
    all_questions: tuple,
    questions: np.ndarray,
    now: float,
    terms: np.ndarray,
    kinds: np.ndarray,
    matches: np.ndarray,
    touched: np.ndarray,
    count: int,
    frequency: np.ndarray,
    ceilings: np.ndarray,
) -> tuple[int, int]:
    for i in range(count):
        matches[touched[i]].shared, matches[touched[i]].weight = 0, 0.0
    known = before(all_questions, EVERYONE, questions, now)
    searched = min(len(known), WINDOW)
    since = questions[known[-searched]].at if searched < len(known) else -np.inf
    skipped = count_before(questions_with, terms, questions, since)
    counts = count_before(questions_with, terms, questions, now)
    for t in range(len(terms)):
        frequency[t] = counts[t] - skipped[t]
    weights = np.zeros(len(terms), np.float32)
    total = 1e-9
    for t in range(len(terms)):
        rarer = 0
        for other in range(len(terms)):
            rarer += frequency[other] * (kinds[other] > TAG and frequency[other] <= frequency[t])
        # A label that every question has says nothing.
        if 0 < frequency[t] < searched and (kinds[t] <= TAG or rarer <= BUDGET):
            rarity = np.log((searched + 1.0) / frequency[t])
            weights[t] = rarity**1.5 * (0.5 if kinds[t] == BODY else 1.0)
            total += weights[t]
    for t in range(len(terms)):
        frequency[t] *= weights[t] > 0
    spans, items = questions_with
    count = 0
    # Rarest first, so that the search for the nearest meets good matches early.
    ceilings[0].weight = 1
    for turn in range(len(terms)):
        t = 0
        for other in range(len(terms)):
            if weights[other] > weights[t]:
                t = other
        if weights[t] <= 0:
            break
        bit, weight = np.uint64(1) << np.uint64(t), np.float32(weights[t] / total)
        weights[t] = 0
        start = spans[terms[t]].start + skipped[t]
        for at in range(start + frequency[t] - 1, start - 1, -1):
            match = matches[items[at]]
            touched[count] = items[at]
            count += match.shared == 0
            match.shared |= bit
            match.weight += weight
        ceilings[turn + 1].met, ceilings[turn + 1].weight = count, ceilings[turn].weight - weight
    return searched, count


@kernel
def _nearest(
    questions: np.ndarray,
    now: float,
    matches: np.ndarray,
    touched: np.ndarray,
    ceilings: np.ndarray,
    neighbours: np.ndarray,
    likeness: np.ndarray,
) -> int:
    found, last = 0, len(neighbours) - 1
    for turn in range(len(ceilings) - 1):
        for question in touched[ceilings[turn].met : ceilings[turn + 1].met]:
            if ceilings[turn].weight <= likeness[last]:
                return found
            if matches[question].weight <= likeness[last]:
                continue
            age = (now - questions[question].at) / DAY
            # Long questions share terms by chance, and old ones lead to people who have left.
            brevity = np.sqrt(8 / max(questions[question].terms, 8))
            score = matches[question].weight * brevity * (0.5 + 0.5 / (1 + age / 180))
            if score <= likeness[last]:
                continue
            at = min(found, last)
            found = at + 1
            while at and likeness[at - 1] < score:
                neighbours[at], likeness[at] = neighbours[at - 1], likeness[at - 1]
                at -= 1
            neighbours[at], likeness[at] = question, score
    return found
