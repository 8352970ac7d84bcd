"""Candidate generation: the people whom the ranker will score.

Each source votes for people: those who answered lately, who answered under the question's category
and tags, who answered similar questions, and who answered this asker.
"""

import numpy as np

from yanswers_dag.index.columns import Columns
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.text import TAG
from yanswers_dag.retrieval.matching import Matcher

CANDIDATES = 120
RECENT, LABELS, SIMILAR, TIE = range(4)
# How much of the vote each source has.
BLEND = np.array([1.0, 0.3, 0.2, 0.02], np.float32)
VOTES = Columns(votes=(1e-4,) * len(BLEND), blend=1e-4)
LATEST_ANSWERS, LATEST_LABELLED, LATEST_OF_ASKER = 2000, 200, 10
# A thread with hundreds of replies says little about any one of them.
REPLIES = 20


# A vote for a question, for an answer or, in the end, for a person.
VOTE = np.dtype([("choice", "i4"), ("source", "i4"), ("weight", "f4")])


class CandidateGenerator:
    """Its working memory is reused, so each thread needs its own."""

    def __init__(self) -> None:
        self._rows = np.zeros(0, np.int32)

    def pick(
        self, index: PostIndex, query: Query, matcher: Matcher, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """People, best first, and their `VOTES`."""
        if len(self._rows) < index.people.size:
            self._rows = np.zeros(len(index.people.store), np.int32)
        questions, answers, now = index.questions.store, index.answers.store, query.now
        labels = query.terms[(query.kinds <= TAG) & (matcher.frequency > 0)]
        threads = _for_threads(
            index.questions_with.arrays,
            index.questions_by.arrays,
            questions,
            now,
            labels,
            query.asker,
            matcher.neighbours,
            matcher.similarity,
        )
        latest_answers = before(index.all_answers.arrays, EVERYONE, answers, now)[-LATEST_ANSWERS:]
        ballots = _for_people(*index.answers_to.arrays, answers, now, threads, latest_answers)
        people, votes = _count(ballots, query.asker, self._rows)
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
    similarity: np.ndarray,
) -> np.ndarray:
    """Weights fall with a post's rank from the latest, so they suit a community of any pace."""
    ballots = np.empty(len(labels) * LATEST_LABELLED + LATEST_OF_ASKER + len(neighbours), VOTE)
    used = 0
    for t in range(len(labels) + 1):
        if t < len(labels):
            source, listed = (
                LABELS,
                before(questions_with, labels[t], questions, now)[-LATEST_LABELLED:],
            )
        else:
            source, listed = TIE, before(questions_by, asker, questions, now)[-LATEST_OF_ASKER:]
        for rank in range(len(listed)):
            vote = ballots[used + rank]
            vote.choice, vote.source, vote.weight = listed[-1 - rank], source, 1 / (rank + 20)
        used += len(listed)
    for i in range(len(neighbours)):
        vote = ballots[used + i]
        vote.choice, vote.source, vote.weight = neighbours[i], SIMILAR, similarity[i] ** 2
    return ballots[: used + len(neighbours)]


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
    room = used = len(latest)
    for thread in threads:
        room += min(spans[thread.choice].size, REPLIES)
    ballots: np.ndarray = np.empty(room, VOTE)
    for rank in range(len(latest)):
        vote = ballots[rank]
        vote.choice, vote.source, vote.weight = latest[-1 - rank], RECENT, 1 / (rank + 100)
    for thread in threads:
        span = spans[thread.choice]
        for at in range(span.start, span.start + min(span.size, REPLIES)):
            vote = ballots[used]
            vote.choice, vote.source, vote.weight = items[at], thread.source, thread.weight
            used += 1
    for vote in ballots:
        answer = answers[vote.choice]
        vote.choice = answer.author if (answer.at < now) & (answer.place != NOT_COUNTED) else -1
    return ballots


@kernel
def _count(ballots: np.ndarray, asker: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each person's share of each source's votes. People come in the order of their first vote."""
    people, totals, found = np.empty(len(ballots), np.int32), np.zeros(len(BLEND), np.float32), 0
    for vote in ballots:
        if vote.choice >= 0 and vote.choice != asker:
            totals[vote.source] += vote.weight
            if not rows[vote.choice]:
                people[found] = vote.choice
                found += 1
                rows[vote.choice] = found
    votes = np.zeros((found, len(BLEND) + 1), np.float32)
    for vote in ballots:
        if vote.choice >= 0 and vote.choice != asker:
            share = vote.weight / (totals[vote.source] + np.float32(1e-12))
            votes[rows[vote.choice] - 1, vote.source] += share
            votes[rows[vote.choice] - 1, len(BLEND)] += share * BLEND[vote.source]
    for row in range(found):
        rows[people[row]] = 0
    return people[:found], votes
