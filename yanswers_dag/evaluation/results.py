"""The whole evaluation, in the shape of `evaluation.json`."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from yanswers_dag.evaluation import calibration, measures, pools, rankings
from yanswers_dag.evaluation.split import Split, splits_of
from yanswers_dag.features.examples import examples_of
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.models import baselines
from yanswers_dag.models.training import train_ranker

log = logging.getLogger(__name__)

# Fewer answered test questions than this would give scores that are mostly luck.
FEWEST_QUESTIONS = 10
POOL_SIZES = (1, 2, 3, 5, 10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)


def evaluation_of(
    index: PostIndex, features: np.ndarray, clusters: Sequence[int]
) -> dict[str, Any]:
    """`features` are the paper's, and `clusters` is the shape of the cascade that routes."""
    splits = [
        split
        for split in splits_of(index)
        if len(split.scored) >= FEWEST_QUESTIONS and len(split.train)
    ]
    if not splits or splits[0].name != "80/20":
        return {"ranking": None, "cascade": []}
    main = splits[0]

    log.info("Evaluating: fitting a ranker on the first 80% of questions")
    ranker = train_ranker(examples_of(index, until=main.cut))
    log.info(f"Evaluating: replaying {len(main.scored):,} later questions")
    replayed = rankings.replay_split(index, main, ranker)
    ranker_ranks = replayed.ranks["ranker"]
    log.info("Evaluating: the cascade, by clusters and levels")
    *_, cascade = pools.outcomes(index, features, main, clusters)
    ranks = {"ranker": ranker_ranks, "cascade": cascade.ranks} | replayed.ranks

    debuts = index.debuts.store["answered"][main.answerers]
    newcomers = debuts >= index.questions.store["at"][main.scored][main.lists]
    ranking = {
        "cut": datetime.fromtimestamp(main.cut, UTC).isoformat(),
        "history_questions": len(main.train),
        "test_questions": main.test_questions,
        "scored_questions": len(main.scored),
        "learned": ranker.learned,
        "newcomer_share": float(newcomers.mean()),
        "methods": _methods(ranks, main),
        "calibration": calibration.of_people(replayed.rankings, ranker_ranks, main.lists),
        "pools": calibration.of_pools(replayed.rankings, ranker_ranks, main.lists),
    }
    rows = [
        row for split in splits for row in _cascade_rows(index, features, split, main, ranker_ranks)
    ]
    return {"ranking": ranking, "cascade": rows}


def _methods(ranks: dict[str, np.ndarray], split: Split) -> dict[str, Any]:
    anyone, accepted = measures.with_intervals(ranks, split.lists), {}
    if split.accepted.sum() >= FEWEST_QUESTIONS:
        only_accepted = {name: each[split.accepted] for name, each in ranks.items()}
        accepted = measures.with_intervals(only_accepted, split.lists[split.accepted])

    def curve(name: str) -> list[dict]:
        depth = rankings.DEPTH if name in ("ranker", "cascade") else baselines.DEPTH
        recall = measures.recall_by_pool(ranks[name], split.lists, depth)
        return [
            {"pool": size, "recall": float(recall[size - 1])}
            for size in POOL_SIZES
            if size <= depth
        ]

    return {
        name: {"any": anyone[name], "accepted": accepted.get(name), "recall_curve": curve(name)}
        for name in ranks
    }


def _cascade_rows(
    index: PostIndex, features: np.ndarray, split: Split, main: Split, ranker_ranks: np.ndarray
) -> list[dict]:
    # Every setting's test questions are among the main split's, where the ranker was asked.
    same = np.isin(main.scored, split.scored)[main.lists]
    ranker_recall = measures.recall_by_pool(ranker_ranks[same], main.lists[same], rankings.DEPTH)
    rows = []
    for clusters in pools.GRID:
        for outcome in pools.outcomes(index, features, split, clusters):
            scores = outcome.scores(split)
            enough = np.flatnonzero(ranker_recall >= scores["recall"] - 1e-9)
            rows.append(
                {
                    "setting": split.name,
                    "train_questions": len(split.train),
                    "test_questions": split.test_questions,
                    "clusters": outcome.clusters,
                    **scores,
                    "ranker_pool": int(enough[0]) + 1 if len(enough) else None,
                }
            )
    return rows


def headline(results: dict[str, Any]) -> dict[str, Any]:
    ranking = results["ranking"]
    if ranking is None:
        return {}
    mrr = {name: method["any"]["MRR"]["mean"] for name, method in ranking["methods"].items()}
    best = max((name for name in mrr if name != "ranker"), key=mrr.__getitem__)
    return {
        "scored_questions": ranking["scored_questions"],
        "ranker_mrr": mrr["ranker"],
        "hit_at_5": ranking["methods"]["ranker"]["any"]["hit@5"]["mean"],
        "best_baseline": best,
        "best_baseline_mrr": mrr[best],
    }
