"""Asks stored questions again, each as of its own moment, and knows who really answered."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from yanswers_dag.embeddings.space import QuestionEmbeddings
from yanswers_dag.features.extractor import FeatureExtractor
from yanswers_dag.index.records import is_timely
from yanswers_dag.index.state import EVERYONE, PostIndex

Result = TypeVar("Result")


def timely_answers(state: PostIndex, until: float = np.inf) -> np.ndarray:
    return is_timely(state.answers.rows) & (state.answers.rows["at"] < until)


def answered_questions(state: PostIndex, timely: np.ndarray) -> np.ndarray:
    """The questions with any of those answers, oldest first."""
    answered = np.zeros(state.questions.size, bool)
    answered[state.answers.rows["thread"][timely]] = True
    questions = state.all_questions[EVERYONE]
    return questions[answered[questions]]


def replay(
    places: QuestionEmbeddings,
    questions: np.ndarray,
    ask: Callable[[FeatureExtractor, int], Result],
) -> list[Result]:
    """Calls `ask` on each question, on several cores, and keeps the order."""

    def ask_all(part: np.ndarray) -> list[Result]:
        describer = FeatureExtractor(places)
        return [ask(describer, question) for question in part.tolist()]

    # The lines of Python between the compiled loops leave nothing for more threads to gain.
    threads = min(os.cpu_count() or 1, 4)
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return [
            result
            for part in pool.map(ask_all, np.array_split(questions, threads))
            for result in part
        ]
