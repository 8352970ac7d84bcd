"""Routes the test questions by every method, and notes whom each one named."""

import copy
import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from threadpoolctl import threadpool_limits

from yanswers_dag.evaluation.measures import CUTOFF
from yanswers_dag.evaluation.split import Truth
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.query import Query
from yanswers_dag.models.ranker import Ranking
from yanswers_dag.models.registry import DEFAULT, METHODS
from yanswers_dag.models.scorer import Past, Request, Scorer
from yanswers_dag.posts import Question

# How far down each list the answerers are looked for.
DEPTH = 1000
# The relief task strikes out this many people from the top of this method's list.
REGULARS, REGULARS_BY = 5, "active this month"
NOBODY = -1


@dataclass
class Task:
    """Some questions, who answered them, and whom each method named."""

    truth: Truth
    wait: float
    # By method: the first people named for each question, without its asker,
    named: dict[str, np.ndarray]
    # and the rank of each of the truth's answerers, from 1, or infinite.
    ranks: dict[str, np.ndarray]
    chances: list[Ranking] = field(default_factory=list)  # The ranker's, for each question.


def replay(past: Past, scorers: dict[str, Scorer], truth: Truth, wait: float, depth: int) -> Task:
    """Routes each question `wait` seconds after it was asked, in time order."""
    index, size = past.index, len(truth.questions)
    named = {name: np.full((size, CUTOFF + REGULARS), NOBODY, np.int32) for name in scorers}
    ranks = {name: np.full(len(truth.lists), np.inf) for name in scorers}
    bounds, chances = truth.lists.searchsorted(np.arange(size + 1)).tolist(), {}

    def route(places: np.ndarray, scorers: dict[str, Scorer]) -> None:
        for place, row in zip(places.tolist(), truth.questions[places].tolist(), strict=True):
            query = Query.of_stored(index, row, wait)
            if wait:  # As in `Router.route`, the posts of that very moment are known.
                query = query._replace(now=math.nextafter(query.now, math.inf))
            asked_at = datetime.fromtimestamp(query.asked_at, UTC)
            question = Question(question_id=index.catalogue[row][0], asked_at=asked_at)
            request = Request(past, question, query, row=row, depth=depth)
            answers = slice(bounds[place], bounds[place + 1])
            answerers = truth.answerers[answers]
            for name, scorer in scorers.items():
                ranked = scorer.rank(request)
                people = ranked.people.astype(np.int32, copy=False)
                _note(people, query.asker, answerers, named[name][place], ranks[name][answers])
                if name == DEFAULT and ranked.pool_chances is not None:
                    chances[place] = Ranking(people[:0], ranked.scores, ranked.pool_chances)

    # Our own scorers can each be copied to share the questions among threads. The lines of Python
    # between the compiled loops leave nothing for more than four to gain.
    parts = np.array_split(np.arange(size), min(os.cpu_count() or 1, 4))
    ours = [{name: copy.copy(scorers[name]) for name in METHODS} for _ in parts]
    with threadpool_limits(1), ThreadPoolExecutor(len(parts)) as pool:
        list(pool.map(route, parts, ours))
    if others := {name: scorer for name, scorer in scorers.items() if name not in METHODS}:
        route(np.arange(size), others)
    return Task(truth, wait, named, ranks, [chances[place] for place in range(size)])


def without_regulars(task: Task) -> Task:
    """The busiest few are struck out of every list, and out of the answerers."""
    regulars = task.named[REGULARS_BY][:, :REGULARS]
    truth = task.truth
    kept = (truth.answerers[:, None] != regulars[truth.lists]).all(axis=1)
    places, truth = np.unique(truth.lists[kept]), truth.where(kept)
    named, ranks = {}, {}
    for name, people in task.named.items():
        struck = (people[places, :, None] == regulars[places, None]).any(axis=2)
        others = np.where(struck, NOBODY, people[places])
        named[name] = np.take_along_axis(others, struck.argsort(axis=1, kind="stable"), axis=1)
        found = named[name][truth.lists, :CUTOFF] == truth.answerers[:, None]
        ranks[name] = np.where(found.any(axis=1), found.argmax(axis=1) + 1, np.inf)
    return Task(truth, task.wait, named, ranks)


@kernel
def _note(
    people: np.ndarray, asker: int, answerers: np.ndarray, named: np.ndarray, ranks: np.ndarray
) -> None:
    rank = 0
    for person in people:
        if person != asker:
            if rank < len(named):
                named[rank] = person
            rank += 1
            for i in range(len(answerers)):
                if answerers[i] == person:
                    ranks[i] = rank
