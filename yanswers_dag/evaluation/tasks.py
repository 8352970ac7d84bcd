"""Routes the test questions by every method, and notes whom each one named."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np

from yanswers_dag.evaluation.measures import CUTOFF
from yanswers_dag.evaluation.split import Truth
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOBODY
from yanswers_dag.models.ranker import Ranking
from yanswers_dag.models.registry import DEFAULT
from yanswers_dag.models.scorer import Past, Request, Scorer, extracted_ahead
from yanswers_dag.posts import Question

# How far down each list the answerers are looked for.
DEPTH = 1000
# The relief task strikes out this many people from the top of this method's list.
REGULARS, REGULARS_BY = 5, "active this month"
NO_ORDER = np.zeros(0, int)


@dataclass
class Task:
    """Some questions, who answered them, and whom each method named."""

    truth: Truth
    wait: float = 0
    depth: int = 0  # How long a list the ranker is asked for, beyond its usual candidates.
    # By method: the first people named for each question, without its asker,
    named: dict[str, np.ndarray] = field(default_factory=dict)
    # and the rank of each of the truth's answerers, from 1, or infinite.
    ranks: dict[str, np.ndarray] = field(default_factory=dict)
    chances: dict[int, Ranking] = field(default_factory=dict)  # The ranker's, by question.

    def request(self, place: int, past: Past) -> Request:
        """One of the questions, `wait` seconds after it was asked."""
        row = int(self.truth.questions[place])
        query = Query.of_stored(past.index, row, self.wait)
        asked_at = datetime.fromtimestamp(query.asked_at, UTC)
        question = Question(question_id=past.index.catalogue[row][0], asked_at=asked_at)
        return Request(past, question, query, is_stored=True, depth=self.depth)

    def route(self, place: int, request: Request, scorers: dict[str, Scorer]) -> None:
        answers = slice(*self.truth.lists.searchsorted((place, place + 1)).tolist())
        asker, answerers = request.query.asker, self.truth.answerers[answers]
        for name, scorer in scorers.items():
            ranked = scorer.rank(request)
            people = ranked.people.astype(np.int32, copy=False)
            _note(people, asker, answerers, self.named[name][place], self.ranks[name][answers])
            if name == DEFAULT and ranked.pool_chances is not None:
                self.chances[place] = Ranking(NO_ORDER, ranked.scores, ranked.pool_chances)


def replay(past: Past, scorers: dict[str, Scorer], tasks: Iterable[Task]) -> None:
    """Fills in the tasks in one pass through time, so that no scorer has to go back."""
    turns = []
    for task in tasks:
        moments = past.index.questions.store["at"][task.truth.questions] + task.wait
        turns += [(at, task.wait, place, task) for place, at in enumerate(moments.tolist())]
        for name in scorers:
            task.named[name] = np.full((len(moments), CUTOFF + REGULARS), NOBODY, np.int32)
            task.ranks[name] = np.full(len(task.truth.lists), np.inf)
    turns.sort(key=lambda turn: turn[:3])
    requests = extracted_ahead(task.request(place, past) for *_, place, task in turns)
    for (*_, place, task), request in zip(turns, requests, strict=True):
        task.route(place, request, scorers)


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
    return Task(truth, named=named, ranks=ranks)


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
