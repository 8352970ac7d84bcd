"""The paper's experiment: recall and precision of the cascade's pools."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from yanswers_dag.evaluation.measures import recall_by_pool
from yanswers_dag.evaluation.split import Split
from yanswers_dag.evaluation.tasks import DEPTH, Task
from yanswers_dag.memory import release_freed_memory
from yanswers_dag.models.cascade import CascadedKMeans, pools_of
from yanswers_dag.models.registry import DEFAULT
from yanswers_dag.models.scorer import Past

# Each is scored at every depth.
GRID = ((5, 5, 5), (10, 5, 5), (20, 5, 5), (50, 5, 5), (100, 5))
Trial = dict[str, Any]


def trials(past: Past, split: Split) -> list[Trial]:
    """A row for each shape of cascade."""
    return [
        {
            "setting": split.name,
            "train_questions": len(split.train),
            "test_questions": split.test_questions,
            "clusters": list(clusters[:level]),
            **scores,
        }
        for clusters in GRID
        for level, scores in enumerate(scores_by_level(past, split, clusters), 1)
    ]


def with_ranker_pools(rows: list[Trial], split: Split, new: Task) -> Iterator[Trial]:
    """Adds to each row the pool at which the ranker has the same recall."""
    same = np.isin(new.truth.questions, split.truth.questions)
    ranks, lists = (each[same[new.truth.lists]] for each in (new.ranks[DEFAULT], new.truth.lists))
    # With other settings, the ranker may not have been asked all of this split's questions.
    ranker = recall_by_pool(ranks, lists, DEPTH if same.sum() == len(split.truth.questions) else 0)
    for row in rows:
        enough = np.flatnonzero(ranker >= row["recall"] - 1e-9)
        yield row | {"ranker_pool": int(enough[0]) + 1 if len(enough) else None}


def scores_by_level(
    past: Past, split: Split, clusters: Sequence[int]
) -> Iterator[dict[str, float]]:
    """Fits one cascade before the cut, and asks it at each depth."""
    release_freed_memory()  # What the last one left, since this runs beside the ranker's replay.
    index, features, truth = past.index, past.paper_features, split.truth
    model = CascadedKMeans(clusters).fit(features[split.train])
    paths = model.tree_.paths(features[truth.questions], len(clusters))
    askers = index.questions.store["author"][truth.questions]
    pools = pools_of(index, model, split.train, split.cut)
    # Each pair of a cluster and a person in its pool, as one number. The unknown person is -1.
    width = index.people.size + 1
    members = np.repeat(np.arange(len(pools.sizes)) * width, pools.sizes)
    members += pools.people
    members.sort()

    def in_pool(clusters: np.ndarray, people: np.ndarray) -> np.ndarray:
        pairs = clusters * width + people
        return members.searchsorted(pairs, "right") > members.searchsorted(pairs)

    for level in range(len(clusters)):
        own = pools.narrowest(paths[:, : level + 2])
        sizes = pools.sizes[own] - in_pool(own, askers)  # The asker is never named.
        found = np.bincount(truth.lists, in_pool(own[truth.lists], truth.answerers))
        yield {
            "mean_pool": float(sizes.mean()),
            "recall": float((found / np.bincount(truth.lists)).mean()),
            "precision": float((found / np.maximum(sizes, 1)).mean()),
            "hit": float((found > 0).mean()),
        }
