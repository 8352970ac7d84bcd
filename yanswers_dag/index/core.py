"""Finds the core in the index, by the rule of `community.answers`."""

import numpy as np

from yanswers_dag.community.answers import CORE_DAYS, core_of
from yanswers_dag.index.containers import before
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.tokenised import DAY


def answers_between(index: PostIndex, since: float, until: float) -> np.ndarray:
    """The rows of people's first replies to others' questions, oldest first."""
    lists, answers = index.all_answers.arrays, index.answers.store
    rows = before(lists, EVERYONE, answers, until)[len(before(lists, EVERYONE, answers, since)) :]
    return rows[answers["place"][rows] != NOT_COUNTED]


def core_before(index: PostIndex, now: float) -> np.ndarray:
    """The rows of the fewest people who gave half of the answers of the 90 days before `now`."""
    # `now` may lie a rounding step after the moment meant, which must not move the window's start.
    rows = answers_between(index, now - CORE_DAYS * DAY - 1e-6, now)
    counts = np.bincount(index.answers.store["author"][rows])
    if not len(core := core_of(counts)):
        return core
    # Among the equally busy, the higher ids are taken.
    least = counts[core[-1]]
    sure, tied = core[counts[core] > least], np.flatnonzero(counts == least)
    return np.append(sure, tied[np.argsort(index.ids_of(tied))[::-1]])[: len(core)]
