"""Each candidate's latest answers, laid out for the features that are read from them."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import subkernel
from yanswers_dag.index.post_index import Posts
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.tokenised import DAY

DEPTH = 256


class Histories(NamedTuple):
    """Row c holds candidate c's first replies to other people's questions, the latest first."""

    sizes: np.ndarray
    totals: np.ndarray  # All their replies, however many.
    answers: np.ndarray
    threads: np.ndarray
    places: np.ndarray  # 0 if it was the thread's first answer.
    ages: np.ndarray  # In days.
    delays: np.ndarray  # The days from the question to the answer.
    shared: np.ndarray  # The terms that the answered question shares with the new one, as bits.

    @classmethod
    def room_for(cls, people: int) -> "Histories":
        counts = (np.zeros(people, np.int32) for _ in range(2))
        kinds = "i4", "i4", "i4", "f4", "f4", "u8"
        return cls(*counts, *(np.zeros((people, DEPTH), kind) for kind in kinds))


@subkernel
def read_histories(
    posts: Posts, people: np.ndarray, now: float, shared_with: np.ndarray, past: Histories
) -> None:
    spans, items = posts.answers_by
    timelines = posts.timelines
    sizes, totals, answers, threads, places, ages, delays, shared = past
    for c in range(len(people)):
        total, size = len(before(posts.answers_by, people[c], posts.answers, now)), np.uint64(0)
        end = spans[people[c]].start + total
        for back in range(min(total, DEPTH)):
            at = np.uint64(end - 1 - back)  # Unsigned, so Numba checks for no negative index.
            entry = timelines[at]
            answers[c, size], threads[c, size] = items[at], entry.thread
            ages[c, size], delays[c, size] = (now - entry.at) / DAY, entry.delay / DAY
            places[c, size], shared[c, size] = entry.place, shared_with[np.uint32(entry.thread)]
            size += np.uint64(entry.place != NOT_COUNTED)
        sizes[c], totals[c] = size, total
