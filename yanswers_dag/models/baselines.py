"""What an engineer would try first, and the expertise scores of the paper's references."""

from collections.abc import Iterator

import numpy as np

from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.text import TAG
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.retrieval.candidates import top
from yanswers_dag.retrieval.matching import Matcher
from yanswers_dag.warehouse.graph import expertise

# How many people each baseline names.
DEPTH = 200
HALF_LIVES = {"most answers": np.inf, "active this week": 7 * DAY, "active this month": 30 * DAY}
# Only this many of a tag's latest questions count, so that a huge tag stays cheap.
LATEST_TAGGED = 600


def _best(people: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return people[top(scores, DEPTH)]


def most_active(index: PostIndex, half_life: float, moments: np.ndarray) -> Iterator[np.ndarray]:
    """At each moment, in order, the people with the most answers, each fading at the half-life."""
    answers = index.answers.store[index.all_answers[EVERYONE]]
    answers = answers[answers["place"] != NOT_COUNTED]
    # Later answers count for more instead of earlier ones for less, in logs so as not to overflow.
    authors, weights = answers["author"].copy(), answers["at"] / half_life
    scores, leaders, done = np.full(index.people.size, -np.inf), np.zeros(0, np.int32), 0
    for end in np.searchsorted(answers["at"], moments).tolist():
        if end > done:
            np.logaddexp2.at(scores, authors[done:end], weights[done:end])
            # Scores only rise, so only those who just answered can join the leaders.
            contenders, _ = np.unique(np.append(leaders, authors[done:end]), return_counts=True)
            leaders, done = _best(contenders, scores[contenders]), end
        yield leaders


def experts(index: PostIndex, until: float) -> dict[str, np.ndarray]:
    """The best by z-score, HITS authority and ExpertiseRank, on the posts before `until`."""
    questions, answers, size = index.questions.rows, index.answers.rows, index.people.size
    answers = answers[(answers["at"] < until) & (answers["place"] != NOT_COUNTED)]
    asked = np.bincount(questions["author"][questions["at"] < until] + 1, minlength=size + 1)[1:]
    answered = np.bincount(answers["author"], minlength=size)
    askers = questions["author"][answers["thread"]]
    authority, rank = expertise(askers[askers >= 0], answers["author"][askers >= 0], size)
    z_score = (answered - asked) / np.sqrt(np.maximum(answered + asked, 1))
    people = np.flatnonzero(answered).astype(np.int32)
    scores = {"z-score": z_score, "HITS": authority, "ExpertiseRank": rank}
    return {name: _best(people, score[people]) for name, score in scores.items()}


def by_topic(index: PostIndex, query: Query, matcher: Matcher) -> dict[str, np.ndarray]:
    """`matcher` must have just matched the query."""
    tags = query.terms[query.kinds == TAG]
    threads, weights = [], []
    for term in tags.tolist() or [query.category]:
        tagged = before(index.questions_with.arrays, term, index.questions.store, query.now)
        threads.append(tagged[-LATEST_TAGGED:])
        idf = 1 + max(np.log((matcher.searched + 1) / (len(tagged) + 1)), 0)
        weights.append(np.full(len(threads[-1]), idf, np.float32))

    def vote(threads: np.ndarray, weights: np.ndarray, half_life: float) -> np.ndarray:
        seats = np.zeros(index.people.size, np.int32)
        return _best(
            *_vote(
                *index.answers_to.arrays,
                index.answers.store,
                threads,
                weights,
                query.now,
                half_life,
                seats,
            )
        )

    return {
        "active in these tags": vote(np.concatenate(threads), np.concatenate(weights), 30 * DAY),
        "answered similar text": vote(matcher.neighbours, matcher.similarity, np.inf),
    }


@kernel
def _vote(
    spans: np.ndarray,
    items: np.ndarray,
    answers: np.ndarray,
    threads: np.ndarray,
    weights: np.ndarray,
    now: float,
    half_life: float,
    seats: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    most = 0
    for thread in threads:
        most += spans[thread].size
    people, scores, seated = np.empty(most, np.int32), np.zeros(most, np.float32), 0
    for i in range(len(threads)):
        span = spans[threads[i]]
        for at in range(span.start, span.start + span.size):
            answer = answers[items[at]]
            if answer.at < now and answer.place != NOT_COUNTED:
                if not seats[answer.author]:
                    people[seated] = answer.author
                    seated += 1
                    seats[answer.author] = seated
                scores[seats[answer.author] - 1] += weights[i] * np.exp2(
                    (answer.at - now) / half_life
                )
    return people[:seated], scores[:seated]
