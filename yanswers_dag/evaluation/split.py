"""Which questions a model may learn from, which it is tested on, and who answered those."""

from dataclasses import dataclass

import numpy as np

from yanswers_dag.features.replay import timely_answers
from yanswers_dag.index.post_index import EVERYONE, PostIndex

MOST_TEST_QUESTIONS = 10_000
# The paper's settings: this many questions, then this many new ones.
PAPER_SETTINGS = {"A": (20_000, 1_000), "B": (50_000, 5_000)}


@dataclass
class Split:
    name: str
    cut: float  # Nothing from this moment on is learned from.
    train: np.ndarray
    test_questions: int
    scored: np.ndarray  # The test questions that were answered in time.
    # One row for each timely answer to a scored question:
    lists: np.ndarray  # its question's place in `scored`,
    answerers: np.ndarray
    accepted: np.ndarray

    @classmethod
    def of(cls, index: PostIndex, name: str, start: int, cut: int) -> "Split":
        """The numbers are places among all questions, oldest first."""
        questions = index.all_questions[EVERYONE]
        times = index.questions.store["at"][questions]
        # Questions with the cut's very time stamp are all on its far side.
        first_tied = int(np.searchsorted(times, times[cut]))
        test = questions[first_tied:][-MOST_TEST_QUESTIONS:]
        replies = index.answers_to.joined(test)
        answers = index.answers.store[replies[timely_answers(index)[replies]]]
        starts = np.diff(answers["thread"], prepend=-1) != 0
        return cls(
            name,
            times[cut],
            questions[start:first_tied],
            len(test),
            answers["thread"][starts],
            np.cumsum(starts) - 1,
            answers["author"].copy(),
            answers["accepted_at"] < np.inf,
        )


def splits_of(index: PostIndex) -> list[Split]:
    """80/20 first, then those of the paper's settings that fit, on the latest questions."""
    size = index.questions.size
    splits = [Split.of(index, "80/20", 0, int(size * 0.8))]
    for name, (old, new) in PAPER_SETTINGS.items():
        if size >= old + new:
            splits.append(Split.of(index, name, size - old - new, size - new))
    return splits
