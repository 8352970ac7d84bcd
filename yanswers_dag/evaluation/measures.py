"""Measures of a ranking, from the ranks that it gave the people who really answered."""

import numpy as np

# A name further down than this counts as a miss in MRR.
MRR_DEPTH = 50
RESAMPLES = 500


def per_question(ranks: np.ndarray, lists: np.ndarray) -> dict[str, np.ndarray]:
    """`ranks[i]` counts from 1, is infinite if unnamed, and belongs to the question `lists[i]`."""
    _, starts, sizes = np.unique(lists, return_index=True, return_counts=True)
    first = np.minimum.reduceat(ranks, starts)
    found = {k: np.add.reduceat((ranks <= k).astype(float), starts) for k in (5, 10, 50)}
    return {
        "P@1": first == 1,
        "MRR": np.where(first <= MRR_DEPTH, 1 / first, 0),
        "hit@5": first <= 5,
        **{f"P@{k}": found[k] / k for k in (5, 10)},
        **{f"R@{k}": found[k] / sizes for k in (5, 10, 50)},
    }


def with_intervals(ranks: dict[str, np.ndarray], lists: np.ndarray) -> dict[str, dict]:
    """Each method's means, with 95% intervals from the same resamples of the questions."""
    measures = {method: per_question(each, lists) for method, each in ranks.items()}
    size = len(np.unique(lists))
    random = np.random.default_rng(0)
    draws = [
        np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)
    ]
    weights = np.array(draws, np.float32) / size

    def interval(values: np.ndarray) -> dict[str, float]:
        low, high = (
            np.quantile(weights @ values.astype(np.float32), [0.025, 0.975]).clip(0, 1).tolist()
        )
        return {"mean": float(values.mean()), "low": low, "high": high}

    return {
        method: {name: interval(values) for name, values in each.items()}
        for method, each in measures.items()
    }


def recall_by_pool(ranks: np.ndarray, lists: np.ndarray, largest: int) -> np.ndarray:
    """Mean recall for pools of 1, 2, ... `largest` people."""
    sizes = np.bincount(lists)
    gains = 1 / sizes[lists] / np.count_nonzero(sizes)
    return np.cumsum(np.bincount(np.minimum(ranks, largest + 1).astype(int), gains, largest + 2))[
        1:-1
    ]
