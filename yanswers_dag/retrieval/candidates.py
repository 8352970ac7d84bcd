"""Picks whom to score: those who answered lately, these labels, like questions or the asker."""

import numpy as np

from yanswers_dag.index.columns import Columns
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.state import EVERYONE, PostIndex
from yanswers_dag.index.text import TAG
from yanswers_dag.retrieval.matching import Matcher

CANDIDATES = 120
RECENT, LABELS, SIMILAR, TIE = range(4)
# How much of the vote each way of finding people has.
BLEND = np.array([1.0, 0.3, 0.2, 0.02], np.float32)
VOTES = Columns(votes=(1e-4,) * len(BLEND), blend=1e-4)
LATEST_ANSWERS, LATEST_LABELLED, LATEST_OF_ASKER = 2000, 200, 10
# A thread with hundreds of replies says little about any one of them.
REPLIES = 20


# A vote for a question, for an answer or, in the end, for a person.
BALLOT = np.dtype([("choice", "i4"), ("way", "i4"), ("weight", "f4")])


class Shortlist:
    """Its working memory is reused, so keep one a thread."""

    def __init__(self) -> None:
        self._seats = np.zeros(0, np.int32)

    def pick(
        self, state: PostIndex, query: Query, matcher: Matcher, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """People, best first, and their `VOTES`."""
        if len(self._seats) < state.people.size:
            self._seats = np.zeros(len(state.people.store), np.int32)
        questions, answers, now = state.questions.store, state.answers.store, query.now
        labels = query.terms[(query.kinds <= TAG) & (matcher.frequency > 0)]
        threads = _for_threads(
            state.questions_with.arrays,
            state.questions_by.arrays,
            questions,
            now,
            labels,
            query.asker,
            matcher.neighbours,
            matcher.likeness,
        )
        latest_answers = before(state.all_answers.arrays, EVERYONE, answers, now)[-LATEST_ANSWERS:]
        ballots = _for_people(*state.answers_to.arrays, answers, now, threads, latest_answers)
        people, votes = _count(ballots, query.asker, self._seats)
        best = top(votes[:, -1], size)
        return people[best], votes[best]


def top(scores: np.ndarray, size: int) -> np.ndarray:
    """Where the highest scores are, in order. Ties keep their order."""
    least = np.partition(scores, -size)[-size] if len(scores) > size else -np.inf
    good = np.flatnonzero(scores >= least)
    return good[np.argsort(-scores[good], kind="stable")[:size]]


@kernel
def _for_threads(
    questions_with: tuple,
    questions_by: tuple,
    questions: np.ndarray,
    now: float,
    labels: np.ndarray,
    asker: int,
    neighbours: np.ndarray,
    likeness: np.ndarray,
) -> np.ndarray:
    """Weights fall with a post's rank from the latest, so they suit a community of any pace."""
    ballots = np.empty(len(labels) * LATEST_LABELLED + LATEST_OF_ASKER + len(neighbours), BALLOT)
    cast = 0
    for t in range(len(labels) + 1):
        if t < len(labels):
            way, listed = (
                LABELS,
                before(questions_with, labels[t], questions, now)[-LATEST_LABELLED:],
            )
        else:
            way, listed = TIE, before(questions_by, asker, questions, now)[-LATEST_OF_ASKER:]
        for rank in range(len(listed)):
            ballot = ballots[cast + rank]
            ballot.choice, ballot.way, ballot.weight = listed[-1 - rank], way, 1 / (rank + 20)
        cast += len(listed)
    for i in range(len(neighbours)):
        ballot = ballots[cast + i]
        ballot.choice, ballot.way, ballot.weight = neighbours[i], SIMILAR, likeness[i] ** 2
    return ballots[: cast + len(neighbours)]


@kernel
def _for_people(
    spans: np.ndarray,
    items: np.ndarray,
    answers: np.ndarray,
    now: float,
    threads: np.ndarray,
    latest: np.ndarray,
) -> np.ndarray:
    """Each loop follows one kind of link, so that its reads from memory can overlap."""
    room = cast = len(latest)
    for thread in threads:
        room += min(spans[thread.choice].size, REPLIES)
    ballots: np.ndarray = np.empty(room, BALLOT)
    for rank in range(len(latest)):
        ballot = ballots[rank]
        ballot.choice, ballot.way, ballot.weight = latest[-1 - rank], RECENT, 1 / (rank + 100)
    for thread in threads:
        span = spans[thread.choice]
        for at in range(span.start, span.start + min(span.size, REPLIES)):
            ballot = ballots[cast]
            ballot.choice, ballot.way, ballot.weight = items[at], thread.way, thread.weight
            cast += 1
    for ballot in ballots:
        answer = answers[ballot.choice]
        ballot.choice = answer.author if (answer.at < now) & (answer.place != NOT_COUNTED) else -1
    return ballots


@kernel
def _count(ballots: np.ndarray, asker: int, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each person's share of each way's votes. People come in the order of their first vote."""
    people, totals, seated = np.empty(len(ballots), np.int32), np.zeros(len(BLEND), np.float32), 0
    for ballot in ballots:
        if ballot.choice >= 0 and ballot.choice != asker:
            totals[ballot.way] += ballot.weight
            if not seats[ballot.choice]:
                people[seated] = ballot.choice
                seated += 1
                seats[ballot.choice] = seated
    votes = np.zeros((seated, len(BLEND) + 1), np.float32)
    for ballot in ballots:
        if ballot.choice >= 0 and ballot.choice != asker:
            share = ballot.weight / (totals[ballot.way] + np.float32(1e-12))
            votes[seats[ballot.choice] - 1, ballot.way] += share
            votes[seats[ballot.choice] - 1, len(BLEND)] += share * BLEND[ballot.way]
    for seat in range(seated):
        seats[people[seat]] = 0
    return people[:seated], votes
