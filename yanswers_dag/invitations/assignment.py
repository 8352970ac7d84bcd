"""The best way to give each question one person, where a person can take several questions.

Questions come in one at a time, each by the cheapest chain of swaps (successive shortest paths).
A person is one node whatever their cap, and only people who are full are searched through.
"""

import heapq

import numpy as np

from yanswers_dag.index.kernel import kernel

NOBODY = -1
# Gains become whole numbers of this size, so that no rounding error can make swaps go in a circle.
SMALLEST_GAIN = 1e-6
_UNREACHED = 2**62


def assign(
    question: np.ndarray, person: np.ndarray, gain: np.ndarray, room: np.ndarray
) -> np.ndarray:
    """The pairs that gain most in all, within each person's `room`. `question` is sorted."""
    starts = np.r_[0, np.cumsum(np.bincount(question))]
    # One more, since even a person who adds nothing is better than nobody.
    worth = 1 + np.rint(gain / SMALLEST_GAIN).astype(np.int64)
    order = np.argsort(question * (worth.max(initial=0) + 1) - worth, kind="stable")
    places = np.minimum(room, np.bincount(person, minlength=len(room)))
    held = _hold(starts, question, person[order], worth[order], np.r_[0, np.cumsum(places)])
    return order[held[held != NOBODY]]


@kernel
def _hold(
    starts: np.ndarray,
    question: np.ndarray,
    person: np.ndarray,
    worth: np.ndarray,
    first_place: np.ndarray,
) -> np.ndarray:
    """The pair that holds each of the people's places. A question's pairs come best first."""
    people = len(first_place) - 1
    held = np.full(first_place[-1], NOBODY)
    place_of = np.full(len(starts) - 1, NOBODY)
    next_place = first_place[:-1].copy()
    # What it costs the others to free one of a person's places: 0 unless the person is full.
    price = np.zeros(people, np.int64)
    for newcomer in range(len(starts) - 1):
        cost, reached_by = np.full(people, _UNREACHED), np.full(people, NOBODY)
        # The cheapest chain so far ends with this question taking this pair, or nobody.
        best, last, last_pair = 0, newcomer, NOBODY
        movers, queue = [(newcomer, 0)], [(0, 0)][:0]  # Empty, but Numba sees its type.
        while True:
            for mover, loss in movers:
                if loss < best:
                    best, last, last_pair = loss, mover, NOBODY
                for pair in range(starts[mover], starts[mover + 1]):
                    if loss - worth[pair] >= best:
                        break
                    to = person[pair]
                    total = loss - worth[pair] + price[to]
                    if next_place[to] < first_place[to + 1]:
                        best, last, last_pair = total, mover, pair
                    elif total < min(cost[to], best):
                        cost[to], reached_by[to] = total, pair
                        heapq.heappush(queue, (total, to))
            while queue and queue[0][0] > cost[queue[0][1]]:  # Since reached more cheaply.
                heapq.heappop(queue)
            if not queue or queue[0][0] >= best:
                break
            total, full = heapq.heappop(queue)
            holders = held[first_place[full] : first_place[full + 1]]
            movers = [(question[pair], total + worth[pair] - price[full]) for pair in holders]
        price += np.maximum(0, best - cost)

        # Back along the chain, each question takes the place that the one after it has left.
        place = NOBODY
        if last_pair != NOBODY:
            place = next_place[person[last_pair]]
            next_place[person[last_pair]] += 1
            held[place] = last_pair
        while last != newcomer:
            place, place_of[last] = place_of[last], place
            held[place] = reached_by[person[held[place]]]
            last = question[held[place]]
        place_of[newcomer] = place
    return held
