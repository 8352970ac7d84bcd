"""Each candidate's latest answers, laid out for the features that are read from them."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.features.containers import before
from yanswers_dag.features.digest import DAY
from yanswers_dag.features.kernel import kernel
from yanswers_dag.features.matching import Matcher
from yanswers_dag.features.state import NOT_COUNTED, LiveState

DEPTH = 256


class Histories(NamedTuple):
    """Row c holds candidate c's first answers to other people's questions, the latest first."""

    sizes: np.ndarray
    totals: np.ndarray  # All their answers, however many.
    answers: np.ndarray
    ages: np.ndarray  # In days.
    shared: np.ndarray  # The terms that the answered question shares with the new one, as bits.
    threads: np.ndarray

    @classmethod
    def room_for(cls, people: int) -> "Histories":
        counts = (np.zeros(people, np.int32) for _ in range(2))
        return cls(*counts, *(np.zeros((people, DEPTH), kind) for kind in ("i4", "f4", "u8", "i4")))

    def read(self, state: LiveState, people: np.ndarray, now: float, matcher: Matcher) -> None:
        _read(
            state.answers_by.arrays,
            state.answers.store,
            people,
            now,
            matcher.matches,
            *self,
        )


@kernel
def _read(
    answers_by: tuple,
    answers: np.ndarray,
    people: np.ndarray,
    now: float,
    matches: np.ndarray,
    sizes: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
    ages: np.ndarray,
    shared: np.ndarray,
    threads: np.ndarray,
) -> None:
    for c in range(len(people)):
        listed = before(answers_by, people[c], answers, now)
        size = 0
        for at in range(len(listed) - 1, max(len(listed) - DEPTH, 0) - 1, -1):
            answer = answers[listed[at]]
            rows[c, size], ages[c, size] = listed[at], (now - answer.at) / DAY
            shared[c, size], threads[c, size] = matches[answer.thread].shared, answer.thread
            size += answer.place != NOT_COUNTED
        sizes[c], totals[c] = size, len(listed)
