from collections import Counter
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from yanswers_dag.invitations.solver import Opening, fill_seats

PEOPLE = "abcd"
chances = st.dictionaries(st.sampled_from(PEOPLE), st.floats(0, 1))
rooms = st.fixed_dictionaries({person: st.integers(0, 5) for person in PEOPLE})


def expected_answered(openings, chosen):
    return sum(
        1 - prod(1 - opening.chances[person] for person in people)
        for opening, people in zip(openings, chosen, strict=True)
    )


def fits(chosen, room):
    load = Counter(person for people in chosen for person in people)
    return all(count <= room[person] for person, count in load.items())


def test_the_scarce_expert_goes_where_nobody_else_will_do():
    easy = Opening(1, {"expert": 0.6, "regular": 0.5})
    hard = Opening(1, {"expert": 0.4, "regular": 0.01})
    assert fill_seats([easy, hard], {"expert": 1, "regular": 1}, {}) == [["regular"], ["expert"]]


def test_a_question_that_is_nearly_sure_of_an_answer_leaves_the_expert_to_another():
    covered = Opening(2, {"owner": 0.9, "expert": 0.5, "other": 0.01})
    bare = Opening(2, {"expert": 0.2, "novice": 0.3, "other": 0.01})
    room = {"owner": 1, "expert": 1, "novice": 1, "other": 2}
    assert fill_seats([covered, bare], room, {}) == [["owner", "other"], ["novice", "expert"]]


@settings(max_examples=150)
@given(st.lists(st.builds(Opening, st.just(1), chances), max_size=4), rooms)
def test_with_one_seat_each_no_sharing_seats_more_or_as_many_with_better_chances(openings, room):
    def worth(way):
        return sum(map(len, way)), expected_answered(openings, way)

    every_way = product(*([[], *([person] for person in o.chances)] for o in openings))
    best = max(worth(way) for way in every_way if fits(way, room))
    assert worth(fill_seats(openings, room, {})) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("cap", [1, 4, 9, 100])
def test_long_chains_of_swaps_end_at_the_best_sharing(cap):
    random = np.random.default_rng(cap)
    table = (random.random((80, 12)) * random.random(12)).round(2) * (random.random((80, 12)) < 0.6)
    openings = [Opening(1, {str(p): c for p, c in enumerate(row) if c}) for row in table]
    room = dict.fromkeys(map(str, range(12)), cap)
    chosen = fill_seats(openings, room, {})
    places = table.repeat(cap, axis=1)
    best = places[linear_sum_assignment(places, maximize=True)].sum()
    assert fits(chosen, room)
    assert expected_answered(openings, chosen) == pytest.approx(best)


@settings(max_examples=150)
@given(st.lists(st.builds(Opening, st.integers(1, 3), chances), max_size=7), rooms, chances)
def test_limits_hold_and_no_seat_is_empty_while_someone_could_take_it(openings, room, reserve):
    chosen = fill_seats(openings, room, reserve)
    assert fits(chosen, room)
    for opening, people in zip(openings, chosen, strict=True):
        assert len(set(people)) == len(people) <= opening.seats
        assert set(people) <= opening.chances.keys()
        if len(people) < opening.seats:
            others = opening.chances.keys() - set(people)
            assert not any(fits([*chosen, [person]], room) for person in others)
