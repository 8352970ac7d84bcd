"""Picks the best few of many scores."""

import heapq

import numpy as np

from yanswers_dag.index.kernel import kernel


@kernel
def top(scores: np.ndarray, size: int) -> np.ndarray:
    """Where the highest scores are, in order. Ties keep their order."""
    heap = [(scores[i], -i) for i in range(min(size, len(scores)))]
    heapq.heapify(heap)
    for i in range(len(heap), len(scores) if heap else 0):
        if scores[i] > heap[0][0]:
            heapq.heapreplace(heap, (scores[i], -i))
    places = np.empty(len(heap), np.int64)
    for place in range(len(heap) - 1, -1, -1):
        places[place] = -heapq.heappop(heap)[1]
    return places
