"""English words that name no subject. In other languages, only their frequency gives them away."""

from functools import cache

import numpy as np

from yanswers_dag.index.text import TERM, TITLE, code_points, find_terms

STOP_WORDS = frozenset(
    """
    a able about advice after again all also always am an and another any anybody anyone anything
    are aren as ask at bad be because been before being best better between both but by can cannot
    could couldn d did didn do does doesn doing don done each else even every few find first for
    from get gets getting give going good got had has have having he hello help her here hi his how
    i idea if in into is isn issue issues it its just keep know knows like ll m make makes many may
    me might more most much must my need needed needs new next no not now of off on one only or
    other our out over own please possible problem re really s same see she should so some still
    such t than thank thanks that the their them then there these they thing this those through to
    too tried try trying two unable under up use used uses using ve very via want was way we were
    what when where whether which while who why will with within without won work works worth would
    wrong you your
    """.split()  # noqa: SIM905
)


@cache
def stop_keys() -> np.ndarray:
    """The terms of those words, and of years and small numbers, in order."""
    words = [*STOP_WORDS, *map(str, [*range(100), *range(1990, 2100)])]
    # Each word is a question of its own, with no category.
    points, bounds = code_points([piece for word in words for piece in ("", word)])
    kinds = np.tile(np.array([0, TITLE], np.uint8), len(words))
    terms = np.zeros(len(words), TERM)
    find_terms(points, bounds, kinds, terms, np.zeros((len(words), 3), np.int32))
    return np.sort(terms["key"])


def is_stop(keys: np.ndarray) -> np.ndarray:
    return np.isin(keys, stop_keys())
