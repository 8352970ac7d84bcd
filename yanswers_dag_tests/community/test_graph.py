import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.community.graph import DAMPING, expertise

PEOPLE = 6


def scores(pairs, people=PEOPLE):
    askers, answerers = np.array(pairs, dtype=int).reshape(-1, 2).T
    return expertise(askers, answerers, people)


@given(st.lists(st.tuples(*[st.integers(0, PEOPLE - 1)] * 2), max_size=20))
def test_expertise_rank_solves_the_pagerank_equations(pairs):
    links = np.zeros((PEOPLE, PEOPLE))
    for asker, answerer in pairs:
        links[asker, answerer] += asker != answerer
    links[links.sum(axis=1) == 0] = 1
    walk = links / links.sum(axis=1, keepdims=True)
    exact = np.linalg.solve(np.eye(PEOPLE) - DAMPING * walk.T, np.full(PEOPLE, 0.15 / PEOPLE))
    np.testing.assert_allclose(scores(pairs)[1], exact, atol=1e-6)


def test_authority_worked_out_by_hand():
    # AᵀA over the two answerers is [[2, 1], [1, 1]], whose eigenvector has the golden ratio.
    authority, _ = scores([(0, 2), (1, 2), (1, 3)], people=4)
    golden = (5**0.5 - 1) / 2
    np.testing.assert_allclose(authority, [0, 0, golden, 1 - golden], atol=1e-6)


def test_self_answers_and_unknown_people_give_no_authority():
    assert not scores([(1, 1), (-1, 2), (3, -1)])[0].any()
    assert [len(score) for score in scores([], people=0)] == [0, 0]
