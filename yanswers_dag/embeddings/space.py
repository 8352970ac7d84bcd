"""Embeds questions in a space where those that the same people answer lie close together."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from yanswers_dag.embeddings.projection import no_projection, project
from yanswers_dag.index.containers import Index, Table
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.state import PostIndex

# Two spaces, learned in different ways, lie side by side.
HALF = 32
SIZE = 2 * HALF
# For each kind of term.
KIND_WEIGHTS = np.array([1.7, 1.7, 1.7, 1.0, 2.3, 1.8], np.float32)
# A place is kept in bytes, as a vector of this length.
LENGTH = 127


@dataclass
class TermSpace:
    """A question's place is the weighted sum of its terms' vectors, less the `centre`.

    A person's taste is the direction, in the second half, of the questions that they go for.
    The `projection` gives a question a second place, its meaning, from its sentence embedding.
    """

    keys: np.ndarray
    rarity: np.ndarray
    vectors: np.ndarray
    centre: np.ndarray
    person_keys: np.ndarray
    tastes: np.ndarray
    projection: np.ndarray

    @classmethod
    def empty(cls, embedding_width: int) -> "TermSpace":
        keys, vectors = np.zeros(0, np.uint64), np.zeros((0, SIZE), np.float32)
        return cls(
            keys,
            np.zeros(0, np.float32),
            vectors,
            np.zeros(SIZE, np.float32),
            keys,
            vectors[:, HALF:],
            no_projection(embedding_width),
        )

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "TermSpace":
        with np.load(path) as arrays:
            return cls(**arrays)


class QuestionEmbeddings:
    """Where a state's questions lie in a space. A question lies at 0 until it is placed."""

    def __init__(self, state: PostIndex, space: TermSpace) -> None:
        self.state, self._space = state, space
        self._term_rows = _rows_by_number(state.term_index, space.keys)
        self._person_rows = _rows_by_number(state.person_index, space.person_keys)
        self._tastes = np.vstack([space.tastes, np.zeros((1, HALF), np.float32)])
        self.table = Table(np.int8, SIZE)
        self.meanings = Table(np.int8, space.projection.shape[1])

    @property
    def has_meanings(self) -> bool:
        return bool(self._space.projection.size)

    def save(self, folder: Path) -> None:
        for name, table in self._tables():
            table.save(folder / name)

    @classmethod
    def load(cls, state: PostIndex, space: TermSpace, folder: Path) -> "QuestionEmbeddings":
        places = cls(state, space)
        for name, table in places._tables():
            table.map(folder / name, state.questions.size)
        return places

    def _tables(self) -> list[tuple[str, Table]]:
        return [("places.npy", self.table), ("meanings.npy", self.meanings)]

    def place(self, questions: np.ndarray) -> None:
        state, store = self.state, self.state.questions.store
        self.table.grow_to(state.questions.size)
        self.table.store[questions] = self._locate(
            state.terms.store,
            state.term_kinds.store,
            store["first_term"][questions],
            store["terms"][questions],
        )[0]
        self.meanings.grow_to(state.questions.size)
        if self.has_meanings:
            for piece in np.array_split(questions, len(questions) // 10_000 + 1):
                self.meanings.store[piece] = self.meaning_of(state.embeddings.store[piece])

    def meaning_of(self, embeddings: np.ndarray) -> np.ndarray:
        return project(embeddings, self._space.projection, LENGTH)

    def of_terms(self, terms: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A new question's place, and its second half before it is scaled to length."""
        places, last = self._locate(
            terms, kinds, np.zeros(1, np.int64), np.array([len(terms)], np.int32)
        )
        return places[0], last[HALF:]

    def tastes_of(self, people: np.ndarray) -> np.ndarray:
        """0 for those who came after the space was fitted."""
        return self._tastes[self._person_rows.take(people, mode="clip")]

    def _locate(
        self, terms: np.ndarray, kinds: np.ndarray, starts: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        space, places, last = (
            self._space,
            np.zeros((len(starts), SIZE), np.int8),
            np.zeros(SIZE, np.float32),
        )
        _locate(
            terms,
            kinds,
            starts,
            sizes,
            self._term_rows,
            space.rarity,
            space.vectors,
            space.centre,
            last,
            places,
        )
        return places, last


def _rows_by_number(index: Index, keys: np.ndarray) -> np.ndarray:
    """Where in `keys` each number of the index is, or -1. The last stands for any added later."""
    rows = np.full(index.keys.size + 1, -1, np.int32)
    rows[index.find(keys)] = np.arange(len(keys))
    rows[-1] = -1
    return rows


def all_places(state: PostIndex, space: TermSpace) -> QuestionEmbeddings:
    places = QuestionEmbeddings(state, space)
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
