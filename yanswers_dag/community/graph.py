"""People's standing in the graph that links each asker to those who answered them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

DAMPING = 0.85
_TOLERANCE = 1e-8
_MOST_STEPS = 200

Scores = NDArray[np.float64]


def expertise(askers: NDArray, answerers: NDArray, people: int) -> tuple[Scores, Scores]:
    """HITS authority and ExpertiseRank of people `0 … people - 1`, from one pair for each answer.

    A link weighs as many answers as it stands for. Self-answers and negative (unknown) people
    are left out. Each score sums to 1, but with no link at all nobody has any authority.
    """
    linked = (askers != answerers) & (askers >= 0) & (answerers >= 0)
    if not linked.any():
        return np.zeros(people), np.full(people, 1 / max(people, 1))
    links = (answerers[linked].astype(np.int32), askers[linked].astype(np.int32))
    answered = sparse.csr_array((np.ones(len(links[0])), links), shape=(people, people))
    received = answered.sum(axis=0)
    share = np.divide(1, received, out=np.zeros(people), where=received > 0)

    def authority(scores: Scores) -> Scores:
        scores = answered @ (answered.T @ scores)
        return scores / scores.sum()

    def rank(scores: Scores) -> Scores:
        passed_on = DAMPING * (answered @ (scores * share))
        # What is not passed along a link is spread evenly, as in PageRank.
        return passed_on + (1 - passed_on.sum()) / people

    return _settle(authority, people), _settle(rank, people)


def _settle(step: Callable[[Scores], Scores], people: int) -> Scores:
    scores = np.full(people, 1 / people)
    for _ in range(_MOST_STEPS):
        scores, previous = step(scores), scores
        if np.abs(scores - previous).sum() < _TOLERANCE:
            break
    return scores
