"""Seats people at questions so that as many as possible can expect an answer.

A question needs only one answer, so a person adds their own chance times the chance that those
already seated all miss. Giving every question one more person is then an assignment problem, and
seats are filled that way one at a time. So every question gets one person before any gets two.

A frequent run sees only a question or two, while a person's cap has to last the week. So a seat is
also charged the person's `reserve`: what their time could be worth to a question still to come.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

# Added to every gain, so that a reserve changes who is seated but empties no seat.
_BETTER_THAN_NOBODY = 10.0


@dataclass(frozen=True)
class Opening:
    """A question's free seats, and the chance that each person who may take one answers."""

    seats: int
    chances: Mapping[str, float]


def fill_seats(
    openings: Sequence[Opening], room: Mapping[str, int], reserve: Mapping[str, float]
) -> list[list[str]]:
    """The people for each opening, likeliest first. Nobody gets more than their `room`."""
    seated: list[list[str]] = [[] for _ in openings]
    left = Counter(room)
    for seat in range(max((opening.seats for opening in openings), default=0)):
        gains = {}
        for row, (opening, people) in enumerate(zip(openings, seated, strict=True)):
            all_miss = prod(1 - opening.chances[user_id] for user_id in people)
            for user_id, chance in opening.chances.items():
                if seat < opening.seats and left[user_id] > 0 and user_id not in people:
                    gains[row, user_id] = chance * all_miss - reserve.get(user_id, 0.0)
        for row, user_id in _assign(gains, len(openings), left) if gains else []:
            seated[row].append(user_id)
            left[user_id] -= 1
    return [
        sorted(people, key=opening.chances.__getitem__, reverse=True)
        for opening, people in zip(openings, seated, strict=True)
    ]


def _assign(
    gains: Mapping[tuple[int, str], float], rows: int, room: Mapping[str, int]
) -> list[tuple[int, str]]:
    """At most one person for each row, with the greatest gain in all."""
    # Most scheduled runs have nobody to seat, and do not wait for SciPy.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # A person has a column for each question that they can take. After those, each row has a
    # column of its own that stands for nobody.
    people: list[str] = []
    columns = {}
    for user_id, wanted in Counter(user_id for _, user_id in gains).items():
        columns[user_id] = range(len(people), len(people) + min(wanted, room[user_id]))
        people += [user_id] * len(columns[user_id])
    edges = [(1.0, row, len(people) + row) for row in range(rows)] + [
        (_BETTER_THAN_NOBODY + gain, row, column)
        for (row, user_id), gain in gains.items()
        for column in columns[user_id]
    ]
    weights, *ends = zip(*edges, strict=True)
    matched = min_weight_full_bipartite_matching(csr_array((weights, ends)), maximize=True)
    return [
        (row, people[column]) for row, column in zip(*matched, strict=True) if column < len(people)
    ]
