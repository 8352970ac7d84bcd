"""The ranker's training set: for past questions, the candidates and which of them answered."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yanswers_dag.embeddings.space import QuestionEmbeddings, embed_questions
from yanswers_dag.embeddings.space_fitting import FEWEST_ANSWERS, fit_space
from yanswers_dag.features.extractor import FEATURES, FeatureExtractor
from yanswers_dag.features.replay import answered_questions, replay, timely_answers
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import HORIZON
from yanswers_dag.retrieval.candidates import CANDIDATES

MOST_QUESTIONS = 16_000
# The term space is fitted again each time the answers have grown by this factor.
GROWTH = 1.3
# Every other one of the latest questions keeps all its candidates, for calibration. Communities
# change, so these reach back no further than a third of the way.
WHOLE_LISTS = 1_500
# The others keep their answerers and a sample of the rest: about this many rows in all.
ROWS = 300_000
# The sample is drawn mostly from the top, where the ranker's choices lie.
_ODDS = 1 / (np.arange(CANDIDATES) + 10)


@dataclass
class Examples:
    """Lists of candidates. List i has the rows from `bounds[i]` up to `bounds[i + 1]`."""

    bounds: np.ndarray
    questions: np.ndarray  # For each list: its question's row in the index,
    moments: np.ndarray  # the time as of which it was routed,
    whole: np.ndarray  # and whether every candidate is there.
    people: np.ndarray
    features: np.ndarray
    answered: np.ndarray
    weights: np.ndarray  # How many candidates the row stands for.

    def rows_of(self, question: int) -> slice:
        return slice(self.bounds[question], self.bounds[question + 1])

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Examples":
        with np.load(path) as arrays:
            return cls(**arrays)


def examples_of(index: PostIndex, until: float = np.inf) -> Examples:
    """From the latest answered questions. Nothing from `until` on is used, not even as a label."""
    timely = timely_answers(index, until)
    questions = answered_questions(index, timely)[-MOST_QUESTIONS:]
    whole = np.zeros(index.questions.size, bool)
    # The very latest have had only their quickest answers, which are the easiest to foresee.
    times = index.questions.store["at"][questions]
    settled = max(
        int((times <= times.max(initial=0) - HORIZON / 2).sum()), len(questions) * 9 // 10
    )
    whole[questions[:settled][::-2][: min(WHOLE_LISTS, len(questions) // 6)]] = True
    chances = np.minimum(ROWS / max(len(questions), 1) * _ODDS / _ODDS.sum(), 1)
    # Seeded by position, so that the sample does not depend on the order of arrival.
    draws = np.random.default_rng(0).random((len(questions), CANDIDATES), np.float32) < chances
    position = np.zeros(index.questions.size, np.int32)
    position[questions] = np.arange(len(questions))

    def ask(extractor: FeatureExtractor, question: int) -> tuple[np.ndarray, ...]:
        query = Query.of_stored(index, question)
        people, votes = extractor.candidates(query)
        replies = index.answers_to[question]
        answerers = index.answers.store["author"][replies[timely[replies]]]
        answered = (people[:, None] == answerers).any(axis=1)
        weights = np.ones(len(people), np.float32)
        if not whole[question]:
            # A list without an answerer teaches no order.
            kept = answered | (draws[position[question], : len(people)] & answered.any())
            weights = np.where(answered, weights, 1 / chances[: len(people)])[kept]
            people, votes, answered = people[kept], votes[kept], answered[kept]
        return (
            extractor.extract(query, people, votes).features.astype(np.float16),
            answered,
            weights,
            people,
        )

    results = [
        result
        for embeddings, part in _periods(index, questions)
        for result in replay(embeddings, part, ask)
    ]
    empty = np.zeros((0, len(FEATURES)), np.float16), np.zeros(0, bool), np.zeros(0, np.float32)
    features, answered, weights, people = zip(
        *results or [(*empty, np.zeros(0, np.int32))], strict=True
    )
    return Examples(
        bounds=np.cumsum([0, *(len(rows) for rows, *_ in results)]),
        questions=questions,
        moments=times,
        whole=whole[questions],
        people=np.concatenate(people),
        features=np.concatenate(features),
        answered=np.concatenate(answered),
        weights=np.concatenate(weights, dtype=np.float32),
    )


def _periods(
    index: PostIndex, questions: np.ndarray
) -> Iterator[tuple[QuestionEmbeddings, np.ndarray]]:
    """The questions in runs, each with a term space fitted just before it.

    A space that had seen a question's answers would give them away, and the ranker would learn
    to trust it too far.
    """
    times = index.questions.store["at"][questions]
    answers_before = index.answers.store["at"][index.all_answers[EVERYONE]].searchsorted(times)
    start = 0
    while start < len(questions):
        end = answers_before.searchsorted(GROWTH * answers_before[start] + FEWEST_ANSWERS)
        yield embed_questions(index, fit_space(index, times[start])), questions[start:end]
        start = end
