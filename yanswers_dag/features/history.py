"""Each candidate's latest answers, laid out for the features that are read from them."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.retrieval.matching import Matcher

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

    def read(self, index: PostIndex, people: np.ndarray, now: float, matcher: Matcher) -> None:
        _read(
            index.answers_by.arrays,
            index.answers.store,
            index.timelines.store,
            people,
            now,
            matcher.shared,
            *self,
        )


@kernel
def _read(
    answers_by: tuple,
    answers: np.ndarray,
    timelines: np.ndarray,
    people: np.ndarray,
    now: float,
    shared_with: np.ndarray,
    sizes: np.ndarray,
    totals: np.ndarray,
    rows: np.ndarray,
    ages: np.ndarray,
    shared: np.ndarray,
    threads: np.ndarray,
) -> None:
    spans, items = answers_by
    for c in range(len(people)):
        total, size = len(before(answers_by, people[c], answers, now)), 0
        end = spans[people[c]].start + total
        for at in range(end - 1, end - min(total, DEPTH) - 1, -1):
            entry = timelines[at]
            rows[c, size], ages[c, size] = items[at], (now - entry.at) / DAY
            shared[c, size], threads[c, size] = shared_with[entry.thread], entry.thread
            size += entry.counted
        sizes[c], totals[c] = size, total
