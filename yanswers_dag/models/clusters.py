"""A fitted cascade as plain arrays, which load and route without scikit-learn."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass
class ClusterTree:
    """Cluster 0 holds everything. `children[i]` is the range of clusters that i splits into."""

    scaling: np.ndarray  # The mean and scale of each feature's `log1p`.
    centres: np.ndarray
    children: np.ndarray

    def scale(self, features: np.ndarray) -> np.ndarray:
        return ((np.log1p(features) - self.scaling[0]) / self.scaling[1]).astype(np.float32)

    def descend(self, points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """One level down: each scaled point's nearest part of its cluster, if that was split."""
        below = clusters.copy()
        for cluster, rows in rows_by_value(clusters):
            first, end = self.children[cluster]
            if end > first:
                centres = self.centres[first:end]
                closeness = points[rows] @ centres.T
                closeness -= (centres**2).sum(axis=1) / 2
                below[rows] = first + closeness.argmax(axis=1)
        return below

    def paths(self, features: np.ndarray, levels: int) -> np.ndarray:
        """For each question, cluster 0 and then its cluster at each level."""
        points, path = self.scale(features), [np.zeros(len(features), np.int64)]
        for _ in range(levels):
            path.append(self.descend(points, path[-1]))
        return np.column_stack(path)


@dataclass
class Pools:
    """Cluster i's answerers are those from `bounds[i]` up to `bounds[i + 1]`, the busiest first."""

    bounds: np.ndarray
    people: np.ndarray
    answers: np.ndarray
    questions: np.ndarray  # In each cluster.

    @classmethod
    def count(cls, paths: np.ndarray, threads: np.ndarray, answerers: np.ndarray) -> "Pools":
        """`answerers[i]`, a number from 0, answered the question whose path is row `threads[i]`."""
        size, people = int(paths.max()) + 1, int(answerers.max(initial=0)) + 1
        # A cluster that was not split comes up again at the next level, and counts once.
        fresh = np.diff(paths, axis=1, prepend=-1) != 0
        sizes, pools, counts = np.zeros(size, np.int64), [], []
        # A level at a time, to save memory. Each level's clusters are numbered after the last's.
        for clusters, is_fresh in zip(paths.T, fresh.T, strict=True):
            pairs = (clusters[threads] * people + answerers)[is_fresh[threads]]
            pairs, answers = np.unique(pairs, return_counts=True)
            cluster, person = np.divmod(pairs, people)
            sizes += np.bincount(cluster, minlength=size)
            # Sorting one number for each is much quicker than finding their order.
            width = int(answers.max(initial=0)) + 1
            rest, person = np.divmod(np.sort((cluster * width - answers) * people + person), people)
            pools.append(person.astype(np.int32))
            counts.append((cluster * width - rest).astype(np.int32))
        bounds = np.append(0, np.cumsum(sizes))
        return cls(bounds, np.concatenate(pools), np.concatenate(counts), np.bincount(paths[fresh]))

    def narrowest(self, paths: np.ndarray) -> np.ndarray:
        """The last cluster on each path that has any answerers. Numbers rise along a path."""
        sizes = np.append(self.sizes, 0)[np.minimum(paths, len(self.questions))]
        return np.where(sizes > 0, paths, 0).max(axis=1)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.bounds)

    def rows_of(self, cluster: int) -> slice:
        return slice(self.bounds[cluster], self.bounds[cluster + 1])


@dataclass
class Cascade:
    tree: ClusterTree
    pools: Pools
    levels: int

    def clusters_of(self, features: np.ndarray) -> np.ndarray:
        """For each question, its narrowest cluster in which anyone answered."""
        return self.pools.narrowest(self.tree.paths(features, self.levels))

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self.tree), **vars(self.pools), levels=self.levels)

    @classmethod
    def load(cls, path: Path) -> "Cascade":
        with np.load(path) as saved:
            tree = ClusterTree(*(saved[name] for name in ClusterTree.__annotations__))
            return cls(
                tree, Pools(*(saved[name] for name in Pools.__annotations__)), int(saved["levels"])
            )


def rows_by_value(values: np.ndarray) -> list[tuple[int, np.ndarray]]:
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))
