"""The supervised ranker: scores candidates, and turns the scores into probabilities."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yanswers_dag.features.extractor import FEATURES
from yanswers_dag.models.network import Layers, activations
from yanswers_dag.retrieval.candidates import CANDIDATES, RECENT

# The networks learn what to add to this feature, so that little data still gives a fair order.
START = FEATURES.index("blend")
ACTIVITY = FEATURES.index(f"votes_{RECENT}")
REPEAT_RATE = FEATURES.index("repeat_answer_rate")
WAIT = FEATURES.index("wait")
# No larger pool is offered: writing to more people would be a mailing list.
LARGEST_POOL = 100


class Ranking(NamedTuple):
    """Chances hold if someone other than the asker answers in the seven days from now."""

    order: np.ndarray
    probabilities: np.ndarray  # That each one answers, in that order.
    pool_chances: np.ndarray  # That the first one, two, three... include an answerer.

    def pool_size(self, chance: float) -> int | None:
        enough = np.flatnonzero(self.pool_chances[:LARGEST_POOL] >= chance)
        return int(enough[0]) + 1 if len(enough) else None


@dataclass
class Ranker:
    """Without layers, it ranks by recent activity."""

    layers: Layers
    # Rows: each feature's mean and scale, then the range that training saw, once scaled.
    scaling: np.ndarray
    person_curve: np.ndarray
    pool_curve: np.ndarray
    # On recent new questions, each scored by a network that did not see it. It is not saved.
    held_out_mrr: float | None = None

    @classmethod
    def unlearned(cls) -> "Ranker":
        # With nothing to calibrate on, a large share of a few answers must not pass for certainty.
        return cls([], np.zeros(0), np.array([0.7, 0, 0, 0, -1.3]), np.array([1.0, 0, 0, 0]))

    @property
    def learned(self) -> bool:
        return bool(self.layers)

    def inputs(self, features: np.ndarray) -> np.ndarray:
        mean, scale, low, high = self.scaling
        scaled = features - mean
        scaled /= scale
        return np.minimum(np.maximum(scaled, low, out=scaled), high, out=scaled)

    def scores(self, features: np.ndarray) -> np.ndarray:
        """One row for each network."""
        if not self.learned:
            return features[None, :, ACTIVITY]
        return activations(self.layers, self.inputs(features))[-1][:, :, 0] + features[:, START]

    def rank(self, features: np.ndarray, allowed: np.ndarray | None = None) -> Ranking:
        """Any beyond the usual number of candidates follow in the order that they came in.

        Those not `allowed` are left out, and the others' probabilities stay as they were.
        """
        if not len(features):
            return Ranking(np.zeros(0, int), np.zeros(0), np.zeros(0))
        scores = self.scores(features).mean(axis=0, dtype=float)
        order = np.arange(len(scores))
        order[:CANDIDATES] = np.argsort(-scores[:CANDIDATES], kind="stable")
        ordered = np.minimum.accumulate(scores[order])
        probabilities = logistic(person_evidence(ordered, features), self.person_curve)
        if allowed is not None:
            order, probabilities = order[allowed[order]], probabilities[allowed[order]]
        chances = logistic(pool_evidence(probabilities, features), self.pool_curve)
        return Ranking(order, probabilities, np.maximum.accumulate(chances))

    def save(self, path: Path) -> None:
        np.savez(
            path,
            *self.layers,
            scaling=self.scaling,
            person_curve=self.person_curve,
            pool_curve=self.pool_curve,
        )

    @classmethod
    def load(cls, path: Path) -> "Ranker":
        with np.load(path) as saved:
            arrays = dict(saved)
        named = {name: arrays.pop(name) for name in ("scaling", "person_curve", "pool_curve")}
        return cls([arrays[f"arr_{i}"] for i in range(len(arrays))], **named)


def logistic(evidence: np.ndarray, curve: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-(evidence @ curve[:-1] + curve[-1])))


def person_evidence(scores: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The log odds of each softmax share times the repeat-answer rate; the entropy; the wait.

    The rate has no weight of its own. It varies too little within one fit to learn a weight, and
    matters most once the community has changed since the fit.
    """
    relative = scores - scores.max()
    logs = relative - np.log(np.exp(relative[:CANDIDATES]).sum())
    evidence, shares = np.empty((len(scores), 4)), np.exp(logs)
    evidence[:, 0] = logs - np.log1p(-0.95 * shares)  # Even a lone candidate is not certain.
    evidence[:, 0] += features[0, REPEAT_RATE]
    evidence[:, 1] = -shares[:CANDIDATES] @ logs[:CANDIDATES]
    # The log of the wait, and a term that tells the first minutes from all that follows.
    evidence[:, 2:] = features[0, WAIT], np.exp(-features[0, WAIT]) / 100
    return evidence


def pool_evidence(probabilities: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Each pool's log odds if people answered independently; its log size; the wait."""
    evidence = np.empty((len(probabilities), 3))
    evidence[:, 0] = np.log(np.expm1(-np.cumsum(np.log1p(-probabilities))) + 1e-12)
    evidence[:, 1] = np.log(np.arange(1, len(probabilities) + 1))
    evidence[:, 2] = features[0, WAIT]
    return evidence
