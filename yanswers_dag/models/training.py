"""Fits and calibrates the ranker."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from yanswers_dag.features.examples import Examples
from yanswers_dag.memory import release_freed_memory
from yanswers_dag.models.network import train
from yanswers_dag.models.ranker import (
    LARGEST_POOL,
    REPEAT_RATE,
    START,
    WAIT,
    Ranker,
    logistic,
    person_evidence,
    pool_evidence,
)

NETWORKS = 2
FEWEST_QUESTIONS = 100


def train_ranker(examples: Examples) -> Ranker:
    hits = np.diff(np.append(0, np.cumsum(examples.answered))[examples.bounds])
    useful = np.flatnonzero(hits)
    ranker = Ranker.unlearned()
    if len(np.unique(examples.questions[useful])) < FEWEST_QUESTIONS:
        return ranker

    release_freed_memory()  # What making the examples left behind.
    sample = examples.features[:: len(examples.features) // 50_000 + 1].astype(np.float32)
    mean, scale = sample.mean(axis=0), sample.std(axis=0) + 0.01
    seen = (np.stack([sample.min(axis=0), sample.max(axis=0)]) - mean) / scale
    # The repeat-answer rate is for calibration alone: it drifts, so a network would learn the date.
    seen[:, REPEAT_RATE] = 0
    ranker.scaling = np.vstack([mean, scale, seen.clip(-6, 6)])
    sampled = np.flatnonzero(examples.weights)
    bounds, answered = sampled.searchsorted(examples.bounds), examples.answered[sampled]
    offsets = examples.features[sampled, START] + np.log(examples.weights[sampled])

    def inputs(rows: np.ndarray) -> np.ndarray:
        """Scaled a batch at a time: all at once, they would take twice the examples' memory."""
        return ranker.inputs(examples.features.take(sampled[rows], axis=0))

    # Cross-fitting: a question's whole lists are kept from one network, which then scores them.
    whole = np.flatnonzero(examples.whole & (np.diff(examples.bounds) > 0))
    asked = np.cumsum(np.diff(examples.questions[whole], prepend=-1) != 0)
    unseen = [whole[asked % NETWORKS == i] for i in range(NETWORKS)]

    def train_one(i: int) -> list[np.ndarray]:
        lists = np.setdiff1d(useful, unseen[i])
        return train(inputs, offsets, answered, bounds, lists, seed=i)

    with threadpool_limits(1), ThreadPoolExecutor(NETWORKS) as pool:
        networks = list(pool.map(train_one, range(NETWORKS)))
        ranker.layers = [np.stack(layer) for layer in zip(*networks, strict=True)]
        _calibrate(ranker, examples, unseen)
    return ranker


def _calibrate(ranker: Ranker, examples: Examples, unseen: list[np.ndarray]) -> None:
    lists, evidence, answered = [], [], []
    for network, numbers in enumerate(unseen):
        alone = replace(ranker, layers=[layer[network : network + 1] for layer in ranker.layers])
        for rows in map(examples.rows_of, numbers):
            lists.append(examples.features[rows])
            scores = alone.scores(lists[-1])[0].astype(float)
            order = np.argsort(-scores)
            evidence.append(person_evidence(scores[order], lists[-1]))
            answered.append(examples.answered[rows][order])
    waits = np.array([each[0, WAIT] for each in lists])
    reciprocal_ranks = np.array([each[:50].any() / (each.argmax() + 1) for each in answered])
    ranker.held_out_mrr = float(reciprocal_ranks[waits == waits.min()].mean())
    ranker.person_curve = _curve(evidence, answered, ranker.person_curve)
    pools = [
        pool_evidence(logistic(each[:LARGEST_POOL], ranker.person_curve), features)
        for each, features in zip(evidence, lists, strict=True)
    ]
    held = [np.maximum.accumulate(each[:LARGEST_POOL]) for each in answered]
    # People ask for small pools far more often than for large ones.
    weights = np.concatenate([1 / np.arange(1, len(each) + 1) for each in held])
    ranker.pool_curve = _curve(pools, held, ranker.pool_curve, weights)


def _curve(
    evidence: list[np.ndarray],
    outcomes: list[np.ndarray],
    plain: np.ndarray,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Platt scaling. Returns `plain` if the outcomes do not rise with the evidence."""
    happened = np.concatenate(outcomes)
    if happened.all() or not happened.any():
        return plain
    model = LogisticRegression(solver="newton-cholesky").fit(
        np.concatenate(evidence), happened, weights
    )
    return np.append(model.coef_[0], model.intercept_) if model.coef_[0, 0] > 0 else plain
