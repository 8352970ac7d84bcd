"""Asks stored questions again, each as of its own moment, and knows who really answered."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from yanswers_dag.embeddings.space import QuestionEmbeddings
from yanswers_dag.features.extractor import FeatureExtractor
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.records import is_timely

Result = TypeVar("Result")


def timely_answers(index: PostIndex, until: float = np.inf) -> np.ndarray:
    return is_timely(index.answers.rows) & (index.answers.rows["at"] < until)


def answered_questions(index: PostIndex, timely: np.ndarray) -> np.ndarray:
    """The questions with any of those answers, oldest first."""
    answered = np.zeros(index.questions.size, bool)
    answered[index.answers.rows["thread"][timely]] = True
    questions = index.all_questions[EVERYONE]
    return questions[answered[questions]]


def replay(
    embeddings: QuestionEmbeddings,
    questions: np.ndarray,
    ask: Callable[[FeatureExtractor, int], Result],
) -> list[Result]:
    """Calls `ask` on each question, on several cores, and keeps the order."""

    def ask_all(part: np.ndarray) -> list[Result]:
        extractor = FeatureExtractor(embeddings)
        return [ask(extractor, question) for question in part.tolist()]

    # The lines of Python between the compiled loops leave nothing for more threads to gain.
    threads = min(os.cpu_count() or 1, 4)
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        return [
            result
            for part in pool.map(ask_all, np.array_split(questions, threads))
            for result in part
        ]
