"""The whole evaluation, in the shape of `evaluation.json`."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast

import numpy as np
from threadpoolctl import threadpool_limits

from yanswers_dag.evaluation import calibration, measures, pools
from yanswers_dag.evaluation.split import Split, splits_of, still_waiting
from yanswers_dag.evaluation.tasks import DEPTH, Task, replay, without_regulars
from yanswers_dag.features.examples import Examples, examples_of
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.text import TAG
from yanswers_dag.index.tokenised import HOUR
from yanswers_dag.memory import release_freed_memory
from yanswers_dag.models import baselines
from yanswers_dag.models.plugins import by_name
from yanswers_dag.models.ranker_scorer import RankerScorer
from yanswers_dag.models.registry import BASELINES, DEFAULT, METHODS, Scorers
from yanswers_dag.models.scorer import Past

log = logging.getLogger(__name__)

# Fewer answered test questions than this would give scores that are mostly luck.
FEWEST_QUESTIONS = 10
POOL_SIZES = (1, 2, 3, 5, 10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)
Results = dict[str, Any]


def evaluate(whole: Past, examples: Examples | None = None) -> tuple[Results, dict[str, Task]]:
    """Fits every method before the cut, and scores it on the questions after.

    The `examples` of the whole index spare replaying those that ended before the cut.
    """
    index, settings = whole.index, whole.read_settings().evaluation
    main, *papers = splits_of(index, settings)
    if not _is_enough(main):
        return {"ranking": None, "cascade": []}, {}

    log.info(f"Evaluating on the {main.name} split")
    known = examples.complete_before(main.cut) if examples else None
    del examples  # In a large community they all come after the cut, and only take up memory.
    past = replace(whole, until=main.cut)
    past.paper_features = whole.paper_features
    fitted = Scorers(past)
    # Those from outside come first, so that a slip in one is reported at once.
    scorers = {name: fitted[name] for name in by_name(settings.methods)}
    # The libraries' own threads would only wait for the cores that ours use.
    with threadpool_limits(1), ThreadPoolExecutor(1) as beside:
        # These hold the GIL for much of their time, and the ranker's replay hardly needs it.
        splits = list(filter(_is_enough, (main, *papers)))
        grids = beside.map(partial(pools.trials, past), splits)
        others = beside.submit(lambda: {name: fitted[name] for name in METHODS if name != DEFAULT})
        past.examples = examples_of(index, main.cut, known)
        del known
        extractor = beside.submit(lambda: past.extractor)
        scorers[DEFAULT] = fitted[DEFAULT]
        del past.examples  # They are large, and no other method learns from them.
        scorers |= others.result()
        extractor.result()
    release_freed_memory()

    log.info(f"Evaluating: replaying {len(main.truth.questions):,} later questions")
    tasks = {"new": (new := Task(main.truth, depth=DEPTH))}
    for hours in settings.wait_hours:
        name = "waiting" if hours == settings.wait_hours[0] else f"waiting {hours:g} hours"
        tasks[name] = Task(still_waiting(index, main.truth, hours * HOUR), hours * HOUR)
    with threadpool_limits(1):
        replay(past, scorers, tasks.values())
    tasks["relief"] = without_regulars(new)
    tasks = {name: t for name, t in tasks.items() if len(t.truth.questions) >= FEWEST_QUESTIONS}
    scores = {name: _scores(task) for name, task in tasks.items()}

    truth, ranks = main.truth, new.ranks[DEFAULT]
    chances = [new.chances[place] for place in sorted(new.chances)]
    asked_at = index.questions.store["at"][truth.questions][truth.lists]
    ranking = {
        "cut": datetime.fromtimestamp(main.cut, UTC).isoformat(),
        "history_questions": len(main.train),
        "test_questions": main.test_questions,
        "scored_questions": len(truth.questions),
        "horizon_days": settings.horizon_days,
        "labels": _labels(index),
        "learned": cast(RankerScorer, scorers[DEFAULT]).model.learned,
        "newcomer_share": float(
            np.mean(index.debuts.store["answered"][truth.answerers] >= asked_at)
        ),
        "methods": _methods(new, scores["new"]["methods"]),
        "tasks": scores,
        "calibration": calibration.of_people(chances, ranks, truth.lists),
        "pools": calibration.of_pools(chances, ranks, truth.lists),
    }
    trials = [
        row
        for grid, split in zip(grids, splits, strict=True)
        for row in pools.with_ranker_pools(grid, split, new)
    ]
    return {"ranking": ranking, "cascade": trials}, tasks


def _is_enough(split: Split) -> bool:
    return len(split.truth.questions) >= FEWEST_QUESTIONS and len(split.train) > 0


def _labels(index: PostIndex) -> str | None:
    """What the rule "active in these tags" has to go by."""
    if (index.term_kinds.rows == TAG).any():
        return "tags"
    categories = index.terms.store[index.questions.rows["first_term"]]
    return "categories" if np.ptp(categories) else None


def _scores(task: Task) -> Results:
    methods = measures.compared(task.ranks, task.truth.lists, DEFAULT)
    mrr = {name: scores["MRR"]["mean"] for name, scores in methods.items()}
    best = max(BASELINES, key=mrr.__getitem__)
    return {
        "wait_hours": task.wait / HOUR,
        "scored_questions": len(task.truth.questions),
        "best_baseline": best,
        "lift": mrr[DEFAULT] / mrr[best] if mrr[best] else None,
        "methods": methods,
    }


def _methods(task: Task, anyone: Results) -> Results:
    truth, accepted = task.truth, {}
    if len(set(truth.lists[truth.accepted])) >= FEWEST_QUESTIONS:
        ranks = {name: each[truth.accepted] for name, each in task.ranks.items()}
        accepted = measures.compared(ranks, truth.lists[truth.accepted], DEFAULT)

    def curve(name: str) -> list[dict]:
        depth = baselines.DEPTH if name in BASELINES else DEPTH
        recall = measures.recall_by_pool(task.ranks[name], truth.lists, depth)
        return [{"pool": n, "recall": float(recall[n - 1])} for n in POOL_SIZES if n <= depth]

    return {
        name: {"any": anyone[name], "accepted": accepted.get(name), "recall_curve": curve(name)}
        for name in task.ranks
    }


def score_rows(results: Results) -> list[Results]:
    """A row for each task and method, best first. `p` tests its MRR against the ranker's."""
    return [
        {"task": name, "method": method}
        | {measure: score["mean"] for measure, score in scores.items()}
        | {"p": scores["MRR"]["p"]}
        for name, task in (results["ranking"] or {"tasks": {}})["tasks"].items()
        for method, scores in sorted(task["methods"].items(), key=lambda of: -of[1]["MRR"]["mean"])
    ]


def headline(results: Results) -> Results:
    if (ranking := results["ranking"]) is None:
        return {}
    new = ranking["tasks"]["new"]
    ranker, best = new["methods"][DEFAULT], new["best_baseline"]
    return {
        "scored_questions": new["scored_questions"],
        "ranker_mrr": ranker["MRR"]["mean"],
        "hit_at_5": ranker["hit@5"]["mean"],
        "best_baseline": best,
        "best_baseline_mrr": new["methods"][best]["MRR"]["mean"],
    }
