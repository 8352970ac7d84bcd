"""The paper's cascaded k-means, as a scikit-learn estimator."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data
from threadpoolctl import threadpool_limits

from yanswers_dag.index.containers import before
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.models.clusters import Cascade, ClusterTree, Pools, rows_by_value

# Centres barely move once each has this many points, so larger clusters are sampled.
POINTS_A_CENTRE = 200


class CascadedKMeans(ClusterMixin, BaseEstimator):
    """Clusters questions, then each cluster again, and keeps who answered in each.

    Features are counts and lengths, so they are scaled by `log1p` and then standardised.

    Parameters
    ----------
    clusters : the number of clusters at each level; `(50, 5)` splits each of 50 into 5.
    random_state : the seed.

    Attributes
    ----------
    labels_ : each question's cluster at the last level.
    paths_ : each question's clusters, from cluster 0, which holds all, down to the last level.
    tree_, pools_ : the centres, and each cluster's answerers as places in `answerers_`.
    """

    def __init__(self, clusters: Sequence[int] = (50, 5), random_state: int | None = 0) -> None:
        self.clusters = clusters
        self.random_state = random_state

    def fit(self, X: Any, y: Sequence[Iterable[Hashable]] | None = None) -> Self:
        """`y`, if given, lists each question's answerers."""
        if not len(self.clusters) or min(self.clusters) < 1:
            raise ValueError(f"clusters must be one or more positive numbers, not {self.clusters}")
        X = validate_data(self, X)
        check_non_negative(X, type(self).__name__)
        if y is not None and len(y) != len(X):
            raise ValueError(f"there are {len(X)} questions but {len(y)} lists of answerers")
        logs = np.log1p(X)
        scaling = np.stack([logs.mean(axis=0), np.where(np.ptp(logs, axis=0), logs.std(axis=0), 1)])
        self.tree_ = ClusterTree(
            scaling, np.zeros((1, X.shape[1]), np.float32), np.zeros((1, 2), int)
        )
        points, paths = self.tree_.scale(X), [np.zeros(len(X), np.int64)]
        random = np.random.RandomState(self.random_state)
        # Hundreds of small fits follow, on which threads and checks would cost more than the work.
        with (
            threadpool_limits(1),
            config_context(assume_finite=True, skip_parameter_validation=True),
        ):
            for parts in self.clusters:
                self._split(points, paths[-1], parts, random)
                paths.append(self.tree_.descend(points, paths[-1]))
        self.paths_, self.labels_ = np.column_stack(paths), paths[-1]

        numbers: dict[Hashable, int] = {}
        pairs = [
            (row, numbers.setdefault(person, len(numbers)))
            for row, people in enumerate(() if y is None else y)
            for person in people
        ]
        self.answerers_ = list(numbers)
        threads, answerers = np.array(pairs, np.int64).reshape(-1, 2).T
        self.pools_ = Pools.count(self.paths_, threads, answerers)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._paths(X)[:, -1]

    def predict_pools(self, X: Any) -> list[list[Hashable]]:
        """For each question, its cluster's answerers, those with most answers there first.

        A cluster in which nobody answered gives way to the one above it.
        """
        paths = self._paths(X)
        pools = (
            self.pools_.people[self.pools_.rows_of(each)] for each in self.pools_.narrowest(paths)
        )
        return [[self.answerers_[person] for person in pool] for pool in pools]

    def _paths(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.tree_.paths(validate_data(self, X, reset=False), self.paths_.shape[1] - 1)

    def _split(
        self, points: np.ndarray, clusters: np.ndarray, parts: int, random: np.random.RandomState
    ) -> None:
        tree = self.tree_
        found, end = [tree.centres], len(tree.centres)
        for cluster, rows in rows_by_value(clusters):
            if min(parts, len(rows)) < 2:
                continue
            if len(rows) > POINTS_A_CENTRE * parts:
                rows = random.choice(rows, POINTS_A_CENTRE * parts, replace=False)
            with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
                model = KMeans(min(parts, len(rows)), n_init=1, tol=1e-3, random_state=random).fit(
                    points[rows]
                )
            # Identical questions leave some centres with none.
            found.append(model.cluster_centers_[np.unique(model.labels_)])
            tree.children[cluster] = end, end + len(found[-1])
            end += len(found[-1])
        tree.children = np.vstack([tree.children, np.zeros((end - len(tree.centres), 2), int)])
        tree.centres = np.vstack(found)


def pools_of(
    index: PostIndex, model: CascadedKMeans, questions: np.ndarray, until: float = np.inf
) -> Pools:
    """Who answered the questions that the model was fitted on, before `until`."""
    row_of = np.full(index.questions.size, -1)
    row_of[questions] = np.arange(len(questions))
    answers = index.answers.rows
    threads = row_of[answers["thread"]]
    kept = (threads >= 0) & (answers["place"] != NOT_COUNTED) & (answers["at"] < until)
    return Pools.count(model.paths_, threads[kept], answers["author"][kept])


def cascade_of(
    index: PostIndex, features: np.ndarray, clusters: Sequence[int], until: float = np.inf
) -> Cascade:
    """Fitted before `until`. Its pools hold people's keys, which stay good in any later index."""
    questions = before(index.all_questions.arrays, EVERYONE, index.questions.store, until)
    # With no question to learn from, the first one makes a cluster in which nobody has answered.
    questions = questions if len(questions) else index.all_questions[EVERYONE][:1]
    model = CascadedKMeans(clusters).fit(features[questions])
    pools = pools_of(index, model, questions, until)
    pools.people = index.person_rows.keys.store[pools.people]
    return Cascade(model.tree_, pools, len(clusters))
