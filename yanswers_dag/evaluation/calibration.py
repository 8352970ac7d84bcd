"""Whether the ranker's chances come true."""

import numpy as np

from yanswers_dag.models.ranker import Ranking

BINS = np.array([0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5])
CHANCES = (0.3, 0.5, 0.7, 0.8, 0.9)


def of_people(rankings: list[Ranking], ranks: np.ndarray, lists: np.ndarray) -> list[dict]:
    """Candidates grouped by their probability, with the share of each group that answered."""
    sizes = np.array([len(ranking.probabilities) for ranking in rankings])
    predicted = np.concatenate([ranking.probabilities for ranking in rankings])
    answered = np.zeros(len(predicted))
    named = ranks <= sizes[lists]
    answered[(np.cumsum(sizes) - sizes)[lists[named]] + ranks[named].astype(int) - 1] = 1
    bins = np.digitize(predicted, BINS)
    totals = zip(
        *(np.bincount(bins, each).tolist() for each in (None, predicted, answered)), strict=True
    )
    return [
        {"predicted": expected / count, "observed": seen / count, "count": count}
        for count, expected, seen in totals
        if count
    ]


def of_pools(rankings: list[Ranking], ranks: np.ndarray, lists: np.ndarray) -> list[dict]:
    """For each chance: how often a pool was offered, its size, and how often it held."""
    first = np.full(len(rankings), np.inf)
    np.minimum.at(first, lists, ranks)
    rows = []
    for chance in CHANCES:
        sizes = np.array([ranking.pool_size(chance) or 0 for ranking in rankings])
        if (offered := sizes > 0).any():
            promised = [
                each.pool_chances[size - 1]
                for each, size in zip(rankings, sizes, strict=True)
                if size
            ]
            rows.append(
                {
                    "chance": chance,
                    "offered": float(offered.mean()),
                    "mean_pool": float(sizes[offered].mean()),
                    # People come whole, so a pool's own chance is a little above the one asked for.
                    "promised": float(np.mean(promised)),
                    "held": float((first <= sizes)[offered].mean()),
                }
            )
    return rows
