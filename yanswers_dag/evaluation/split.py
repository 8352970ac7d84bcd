"""Which questions a model may learn from, which it is tested on, and who answered those."""

from dataclasses import dataclass

import numpy as np

from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.settings.evaluation import EvaluationSettings

# The paper's settings: this many questions, then this many new ones.
PAPER_SETTINGS = {"A": (20_000, 1_000), "B": (50_000, 5_000)}


@dataclass
class Truth:
    """Who answered some questions in time. Each question has one answerer at least."""

    questions: np.ndarray  # Rows in the index, oldest first.
    # One row for each answer:
    lists: np.ndarray  # its question's place in `questions`,
    answerers: np.ndarray
    accepted: np.ndarray

    def where(self, kept: np.ndarray) -> "Truth":
        """Only these answers, and the questions that still have one."""
        places, lists = np.unique(self.lists[kept], return_inverse=True)
        return Truth(self.questions[places], lists, self.answerers[kept], self.accepted[kept])


@dataclass
class Split:
    name: str
    cut: float  # Nothing from this moment on is learned from.
    train: np.ndarray
    test_questions: int
    truth: Truth


def splits_of(index: PostIndex, settings: EvaluationSettings) -> list[Split]:
    """The main one first, then those of the paper's settings that fit, on the latest questions."""
    questions = index.all_questions[EVERYONE]
    size, times = len(questions), index.questions.store["at"][questions]

    def split(name: str, start: int, cut: int) -> Split:
        # Questions with the cut's very time stamp are all on its far side.
        first = int(np.searchsorted(times, times[cut]))
        test = questions[first:][-settings.max_questions :]
        answers = index.answers.store[index.answers_to.joined(test)]
        lists = np.repeat(np.arange(len(test)), index.answers_to.spans.store["size"][test])
        hits = (answers["place"] != NOT_COUNTED) & (answers["delay"] <= settings.horizon_days * DAY)
        truth = Truth(test, lists, answers["author"], answers["accepted_at"] < np.inf).where(hits)
        return Split(name, times[cut], questions[start:first], len(test), truth)

    name = f"{100 * settings.split:g}/{100 - 100 * settings.split:g}"
    return [
        split(name, 0, int(size * settings.split)),
        *(
            split(name, size - old - new, size - new)
            for name, (old, new) in PAPER_SETTINGS.items()
            if size >= old + new
        ),
    ]


def still_waiting(index: PostIndex, truth: Truth, wait: float) -> Truth:
    """The questions that nobody but their asker had replied to after that many seconds."""
    questions, answers = index.questions.store, index.answers.rows
    askers = questions["author"][answers["thread"]]
    early = answers["at"] <= questions["at"][answers["thread"]] + wait
    answered = answers["thread"][early & ((answers["author"] != askers) | (askers < 0))]
    # The replay ends with the last question.
    end = questions["at"][index.all_questions[EVERYONE][-1]]
    waiting = ~np.isin(truth.questions, answered) & (questions["at"][truth.questions] + wait <= end)
    return truth.where(waiting[truth.lists])
