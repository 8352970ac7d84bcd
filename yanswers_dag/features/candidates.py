"""Picks the people worth scoring: those active lately, under these labels, or on like questions."""

import numpy as np

from yanswers_dag.features.columns import Columns
from yanswers_dag.features.containers import before
from yanswers_dag.features.kernel import kernel
from yanswers_dag.features.matching import Matcher
from yanswers_dag.features.query import Query
from yanswers_dag.features.state import EVERYONE, NOT_COUNTED, LiveState
from yanswers_dag.features.text import TAG

CANDIDATES = 120
RECENT, ASKING, LABELS, SIMILAR, TIE = range(5)
# How much of the vote each way of finding people has.
BLEND = np.array([1.0, 0.05, 1.0, 0.7, 0.1], np.float32)
VOTES = Columns(votes=(1e-4,) * len(BLEND), blend=1e-4)
LATEST_ANSWERS, LATEST_ASKED, LATEST_LABELLED, LATEST_OF_ASKER = 3000, 100, 200, 10
# A thread with hundreds of replies says little about any one of them.
REPLIES = 20


class Shortlist:
    """Its working memory is reused, so keep one a thread."""

    def __init__(self) -> None:
        self._seats = np.zeros(0, np.int32)

    def pick(
        self, state: LiveState, query: Query, matcher: Matcher, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """People, best first, and their `VOTES`."""
        if len(self._seats) < state.people.size:
            self._seats = np.zeros(len(state.people.store), np.int32)
        people, votes = _vote(
            state.all_answers.arrays,
            state.all_questions.arrays,
            state.questions_with.arrays,
            state.questions_by.arrays,
            state.answers_to.arrays,
            state.questions.store,
            state.answers.store,
            query.now,
            query.asker,
            query.terms,
            query.kinds,
            matcher.frequency,
            matcher.neighbours,
            matcher.likeness,
            self._seats,
        )
        # The order in which people were seated breaks ties, and does not depend on their numbers.
        best = (
            np.argsort(-votes[:, -1], kind="stable")[:size]
            if len(people) <= size
            else _top(votes[:, -1], size)
        )
        return people[best], votes[best]


def _top(scores: np.ndarray, size: int) -> np.ndarray:
    good = np.flatnonzero(scores >= np.partition(scores, -size)[-size])
    return good[np.argsort(-scores[good], kind="stable")[:size]]


@kernel
def _vote(
    all_answers: tuple,
    all_questions: tuple,
    questions_with: tuple,
    questions_by: tuple,
    answers_to: tuple,
    questions: np.ndarray,
    answers: np.ndarray,
    now: float,
    asker: int,
    terms: np.ndarray,
    kinds: np.ndarray,
    frequency: np.ndarray,
    neighbours: np.ndarray,
    likeness: np.ndarray,
    seats: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights fall with a post's rank from the latest, so they suit a community of any pace."""
    labels = 0
    while labels < len(kinds) and kinds[labels] <= TAG:
        labels += 1
    most = labels * LATEST_LABELLED + len(neighbours) + LATEST_OF_ASKER
    threads, ways, weights = (
        np.empty(most, np.int32),
        np.empty(most, np.int32),
        np.empty(most, np.float32),
    )
    count = 0
    for t in range(labels + 1):
        if t == labels:
            listed, way, limit = before(questions_by, asker, questions, now), TIE, LATEST_OF_ASKER
        else:
            listed, way, limit = (
                before(questions_with, terms[t], questions, now),
                LABELS,
                LATEST_LABELLED * (frequency[t] > 0),
            )
        for rank in range(min(len(listed), limit)):
            threads[count], ways[count], weights[count] = (
                listed[len(listed) - 1 - rank],
                way,
                1 / (rank + 20),
            )
            count += 1
    for i in range(len(neighbours)):
        threads[count], ways[count], weights[count] = neighbours[i], SIMILAR, likeness[i] ** 2
        count += 1

    most = count * REPLIES + LATEST_ANSWERS + LATEST_ASKED
    voted, voted_ways, voted_weights = (
        np.empty(most, np.int32),
        np.empty(most, np.int32),
        np.empty(most, np.float32),
    )
    cast = 0
    latest = before(all_answers, EVERYONE, answers, now)
    for rank in range(min(len(latest), LATEST_ANSWERS)):
        answer = answers[latest[len(latest) - 1 - rank]]
        voted[cast], voted_ways[cast] = answer.author, RECENT
        voted_weights[cast] = (0.2 if answer.place == NOT_COUNTED else 1.0) / (rank + 30)
        cast += 1
    latest = before(all_questions, EVERYONE, questions, now)
    for rank in range(min(len(latest), LATEST_ASKED)):
        voted[cast], voted_ways[cast] = questions[latest[len(latest) - 1 - rank]].author, ASKING
        voted_weights[cast] = 1 / (rank + 5)
        cast += 1
    spans, items = answers_to
    for i in range(count):
        span = spans[threads[i]]
        for at in range(span.start, span.start + min(span.size, REPLIES)):
            answer = answers[items[at]]
            if answer.at < now and answer.place != NOT_COUNTED:
                voted[cast], voted_ways[cast], voted_weights[cast] = (
                    answer.author,
                    ways[i],
                    weights[i],
                )
                cast += 1

    people, totals, seated = np.empty(cast, np.int32), np.zeros(len(BLEND), np.float32), 0
    for i in range(cast):
        if voted[i] >= 0 and voted[i] != asker:
            totals[voted_ways[i]] += voted_weights[i]
            if not seats[voted[i]]:
                people[seated] = voted[i]
                seated += 1
                seats[voted[i]] = seated
    votes = np.zeros((seated, len(BLEND) + 1), np.float32)
    for i in range(cast):
        if voted[i] >= 0 and voted[i] != asker:
            share = voted_weights[i] / (totals[voted_ways[i]] + np.float32(1e-12))
            votes[seats[voted[i]] - 1, voted_ways[i]] += share
            votes[seats[voted[i]] - 1, len(BLEND)] += share * BLEND[voted_ways[i]]
    for seat in range(seated):
        seats[people[seat]] = 0
    return people[:seated], votes
