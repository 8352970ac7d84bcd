"""Finds the core in the index, by the rule of `community.answers`."""

import numpy as np

from yanswers_dag.community.answers import CORE_DAYS, core_of
from yanswers_dag.index.containers import before
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.tokenised import DAY


def core_before(index: PostIndex, now: float) -> np.ndarray:
    """The rows of the fewest people who gave half of the answers of the 90 days before `now`."""
    lists, answers = index.all_answers.arrays, index.answers.store
    # `now` may lie a rounding step after the moment meant, which must not move the window's start.
    older = len(before(lists, EVERYONE, answers, now - CORE_DAYS * DAY - 1e-6))
    rows = before(lists, EVERYONE, answers, now)[older:]
    counts = np.bincount(answers["author"][rows[answers["place"][rows] != NOT_COUNTED]])
    if not len(core := core_of(counts)):
        return core
    # Among the equally busy, the higher ids are taken.
    least = counts[core[-1]]
    sure, tied = core[counts[core] > least], np.flatnonzero(counts == least)
    return np.append(sure, tied[np.argsort(index.ids_of(tied))[::-1]])[: len(core)]
