"""Measures of a ranking, from the ranks that it gave the people who really answered."""

import numpy as np
from scipy.special import stdtr

# A name further down than this counts as a miss.
CUTOFF = 50
RESAMPLES = 500


def per_question(ranks: np.ndarray, lists: np.ndarray) -> dict[str, np.ndarray]:
    """`ranks[i]` counts from 1, is infinite if unnamed, and belongs to the question `lists[i]`."""
    _, starts, sizes = np.unique(lists, return_index=True, return_counts=True)
    ranks = np.where(ranks <= CUTOFF, ranks, np.inf)[np.lexsort((ranks, lists))]
    # The rank that each answerer has in a perfect list.
    ideal = np.arange(len(ranks)) - np.repeat(starts, sizes) + 1

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values.astype(float), starts)

    def gain(ranks: np.ndarray) -> np.ndarray:
        return total((ranks <= 10) / np.log2(ranks + 1))

    return {
        "P@1": ranks[starts] == 1,
        "MRR": 1 / ranks[starts],
        "hit@5": ranks[starts] <= 5,
        **{f"P@{k}": total(ranks <= k) / k for k in (5, 10)},
        **{f"R@{k}": total(ranks <= k) / sizes for k in (5, 10, 50)},
        "nDCG@10": gain(ranks) / gain(ideal),
        "MAP": total(ideal / ranks) / sizes,
    }


def compared(ranks: dict[str, np.ndarray], lists: np.ndarray, against: str) -> dict[str, dict]:
    """Each method's means, with 95% bootstrap intervals and a paired t-test against one method."""
    measures = {method: per_question(each, lists) for method, each in ranks.items()}
    values = {method: np.array(list(each.values()), float) for method, each in measures.items()}
    size = values[against].shape[1]
    # Every method and measure gets the same resamples of the questions, in one product.
    random = np.random.default_rng(0)
    draws = [np.bincount(random.integers(size, size=size), None, size) for _ in range(RESAMPLES)]
    means = np.array(list(values.values()), np.float32) @ (np.array(draws, np.float32).T / size)
    lows, highs = np.quantile(means, [0.025, 0.975], axis=2).clip(0, 1).tolist()
    return {
        method: {
            name: {
                "mean": float(row.mean()),
                "low": low,
                "high": high,
                "p": None if method == against else paired_p(row - other),
            }
            for name, row, other, low, high in zip(
                measures[method], values[method], values[against], *bounds, strict=True
            )
        }
        for method, *bounds in zip(ranks, lows, highs, strict=True)
    }


def paired_p(differences: np.ndarray) -> float:
    """The two-sided p-value of Student's paired t-test."""
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    if not error:
        return float(not differences.any())
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))


def recall_by_pool(ranks: np.ndarray, lists: np.ndarray, largest: int) -> np.ndarray:
    """Mean recall for pools of 1, 2, ... `largest` people."""
    sizes = np.bincount(lists)
    gains = 1 / sizes[lists] / np.count_nonzero(sizes)
    by_rank = np.bincount(np.minimum(ranks, largest + 1).astype(int), gains, largest + 2)
    return np.cumsum(by_rank)[1:-1]
