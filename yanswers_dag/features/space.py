"""Places questions in a space where those that the same people answer lie close together."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yanswers_dag.features.containers import Table
from yanswers_dag.features.kernel import kernel
from yanswers_dag.features.state import LiveState

# Two spaces, learned in different ways, lie side by side.
HALF = 24
SIZE = 2 * HALF
# For a category, a tag, a word of the title and a word of the body.
KIND_WEIGHTS = np.array([1.7, 1.7, 1.7, 1.0], np.float32)
# A place is kept in bytes, as a vector of this length.
LENGTH = 127


@dataclass
class TermSpace:
    """A question's place is the weighted sum of its terms' vectors, less the `centre`."""

    keys: np.ndarray
    rarity: np.ndarray
    vectors: np.ndarray
    centre: np.ndarray

    @classmethod
    def empty(cls) -> "TermSpace":
        floats = (np.zeros(shape, np.float32) for shape in (0, (0, SIZE), SIZE))
        return cls(np.zeros(0, np.uint64), *floats)

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "TermSpace":
        with np.load(path) as arrays:
            return cls(**arrays)


class Places:
    """Where a state's questions lie in a space. A question lies at 0 until it is placed."""

    def __init__(
        self, state: LiveState, space: TermSpace, placed: np.ndarray | None = None
    ) -> None:
        self._state, self._space = state, space
        # One more than the state has terms: the last stands for any that came later.
        self._rows = np.full(state.term_index.keys.size + 1, -1, np.int32)
        self._rows[state.term_index.find(space.keys)] = np.arange(len(space.keys))
        self._rows[-1] = -1
        self.table = Table((np.int8, SIZE))
        if placed is not None:
            self.table.store, self.table.size = placed, len(placed)
        self.table.grow_to(state.questions.size)

    def place(self, questions: np.ndarray) -> None:
        state, store = self._state, self._state.questions.store
        self.table.grow_to(state.questions.size)
        self.table.store[questions] = self._locate(
            state.terms.store,
            state.term_kinds.store,
            store["first_term"][questions],
            store["terms"][questions],
        )

    def of_terms(self, terms: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        return self._locate(terms, kinds, np.zeros(1, np.int64), np.array([len(terms)], np.int32))[
            0
        ]

    def _locate(
        self, terms: np.ndarray, kinds: np.ndarray, starts: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        space, places = self._space, np.zeros((len(starts), SIZE), np.int8)
        _locate(
            terms,
            kinds,
            starts,
            sizes,
            self._rows,
            space.rarity,
            space.vectors,
            space.centre,
            np.zeros(SIZE, np.float32),
            places,
        )
        return places


def all_places(state: LiveState, space: TermSpace) -> Places:
    places = Places(state, space)
    places.place(np.arange(state.questions.size))
    return places


@kernel
def _locate(
    terms: np.ndarray,
    kinds: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    rows: np.ndarray,
    rarity: np.ndarray,
    vectors: np.ndarray,
    centre: np.ndarray,
    total: np.ndarray,
    places: np.ndarray,
) -> None:
    for question in range(len(starts)):
        squares = np.float32(0)
        for k in range(SIZE):
            total[k] = 0
        for at in range(starts[question], starts[question] + sizes[question]):
            row = rows[min(terms[at], len(rows) - 1)]
            if row >= 0:
                weight = KIND_WEIGHTS[kinds[at]] * rarity[row]
                squares += weight * weight
                for k in range(SIZE):
                    total[k] += weight * vectors[row, k]
        if not squares:
            continue
        for start in (0, HALF):
            length = np.float32(1e-12)
            for k in range(start, start + HALF):
                total[k] = total[k] / np.sqrt(squares) - centre[k]
                length += total[k] * total[k]
            for k in range(start, start + HALF):
                places[question, k] = np.rint(total[k] * np.float32(LENGTH) / np.sqrt(2 * length))
