"""Shares people out so that as many questions as possible can expect an answer.

A question needs only one answer, so a person adds their own chance times the chance that the
others invited all miss. With those others held still, choosing one more person for every question
is an assignment problem. Each seat is solved that way in turn, until no seat can be bettered.

A frequent run sees only a question or two, while a person's cap has to last the day. So a seat is
also charged the person's `reserve`: what their time could be worth to a question still to come.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

EMPTY = -1
MAX_SWEEPS = 10


@dataclass(frozen=True)
class Opening:
    """A question's free seats, and the chance that each person who may take one answers."""

    seats: int
    chances: Mapping[str, float]


def share_out(
    openings: Sequence[Opening], room: Mapping[str, int], reserve: Mapping[str, float]
) -> list[list[str]]:
    """The people for each opening, likeliest first. Nobody gets more than their `room`."""
    pairs = [(row, user_id) for row, opening in enumerate(openings) for user_id in opening.chances]
    chosen: list[list[str]] = [[] for _ in openings]
    if not pairs:
        return chosen
    # Late, since most scheduled runs have nobody to seat and can do without Numba.
    from yanswers_dag.invitations.assignment import SMALLEST_GAIN, assign

    column_of = {user_id: column for column, user_id in enumerate(room)}
    question = np.array([row for row, _ in pairs])
    person = np.array([column_of[user_id] for _, user_id in pairs])
    chance = np.array([openings[row].chances[user_id] for row, user_id in pairs]).clip(0, 1 - 1e-9)
    seats = np.array([opening.seats for opening in openings])
    capacity = np.array([min(free, len(openings)) for free in room.values()])
    # As a bonus for those who are not scarce, a reserve changes who is seated but empties no seat.
    reserves = np.array([reserve.get(user_id, 0.0) for user_id in room])
    bonus = (reserves.max() - reserves)[person]

    seat_of = np.full(len(pairs), EMPTY)

    def chance_of_no_answer() -> np.ndarray:
        held = seat_of != EMPTY
        return np.exp(np.bincount(question[held], np.log1p(-chance[held]), len(openings)))

    def value() -> float:
        return bonus[seat_of != EMPTY].sum() - chance_of_no_answer().sum()

    for _ in range(MAX_SWEEPS):
        before = value()
        for seat in range(seats.max()):
            seat_of[seat_of == seat] = EMPTY
            left = capacity - np.bincount(person[seat_of != EMPTY], minlength=len(room))
            free = np.flatnonzero(
                (seat_of == EMPTY) & (seats[question] > seat) & (left[person] > 0)
            )
            gain = chance[free] * chance_of_no_answer()[question[free]] + bonus[free]
            seat_of[free[assign(question[free], person[free], gain, left)]] = seat
        if value() < before + SMALLEST_GAIN:
            break

    seated = np.flatnonzero(seat_of != EMPTY)
    for pair in seated[np.argsort(-chance[seated], kind="stable")]:
        row, user_id = pairs[pair]
        chosen[row].append(user_id)
    return chosen
