"""The paper's experiment: recall and precision of the cascade's pools."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from yanswers_dag.evaluation.split import Split
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.models.cascade import CascadedKMeans, pools_of
from yanswers_dag.models.clusters import Pools, rows_by_value

# Each is scored at every depth.
GRID = ((5, 5, 5), (10, 5, 5), (20, 5, 5), (50, 5, 5), (100, 5))


class Outcome(NamedTuple):
    clusters: list[int]
    ranks: np.ndarray  # Of each of the split's answerers in their question's pool.
    sizes: np.ndarray  # Of each scored question's pool.

    def scores(self, split: Split) -> dict[str, float]:
        found = np.bincount(split.lists, np.isfinite(self.ranks))
        return {
            "mean_pool": float(self.sizes.mean()),
            "recall": float((found / np.bincount(split.lists)).mean()),
            "precision": float((found / np.maximum(self.sizes, 1)).mean()),
            "hit": float((found > 0).mean()),
        }


def outcomes(
    index: PostIndex, features: np.ndarray, split: Split, clusters: Sequence[int]
) -> Iterator[Outcome]:
    """Fits one cascade before the cut, and asks it at each depth."""
    model = CascadedKMeans(clusters).fit(features[split.train])
    paths = model.tree_.paths(features[split.scored], len(clusters))
    askers = index.questions.store["author"][split.scored]
    pools = pools_of(index, model, split.train, split.cut)
    for level in range(len(clusters)):
        found = pools.narrowest(paths[:, : level + 2])
        ranks = _ranks(
            pools, np.append(found, found[split.lists]), np.append(askers, split.answerers)
        )
        # The asker is never named, so those behind them move up.
        asker_ranks, ranks = ranks[: len(found)], ranks[len(found) :]
        ranks -= asker_ranks[split.lists] < ranks
        yield Outcome(
            list(clusters[: level + 1]), ranks, pools.sizes[found] - np.isfinite(asker_ranks)
        )


def _ranks(pools: Pools, clusters: np.ndarray, people: np.ndarray) -> np.ndarray:
    ranks = np.full(len(people), np.inf)
    # The last place is that of the unknown person, -1.
    rank_of = np.full(max(pools.people.max(initial=0), people.max()) + 2, np.inf)
    for cluster, rows in rows_by_value(clusters):
        pool = pools.people[pools.rows_of(cluster)]
        rank_of[pool] = np.arange(1, len(pool) + 1)
        ranks[rows] = rank_of[people[rows]]
        rank_of[pool] = np.inf
    return ranks
