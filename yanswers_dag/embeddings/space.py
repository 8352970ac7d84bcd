"""Embeds questions in a space where those that the same people answer lie close together."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yanswers_dag.embeddings.projection import no_projection, project
from yanswers_dag.index.containers import GrowableArray, HashIndex
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import PostIndex

# An embedding has two halves: one from an SVD, and one trained with a sampled softmax.
HALF = 32
SIZE = 2 * HALF
# The term frequency that stands for each kind of term in `index.text`.
KIND_WEIGHTS = np.array([1.7, 1.7, 1.7, 1.0, 2.3, 1.8], np.float32)
# Embeddings are quantised to bytes, after scaling to this length.
LENGTH = 127


@dataclass
class TermSpace:
    """A question's embedding is the TF-IDF weighted sum of its terms' vectors, less the `centre`.

    A user embedding scores the second half of it, by a dot product. The `projection` narrows a
    pretrained encoder's text embeddings, where there are any.
    """

    keys: np.ndarray
    idf: np.ndarray
    vectors: np.ndarray
    centre: np.ndarray
    person_keys: np.ndarray
    user_embeddings: np.ndarray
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


class Vectors(NamedTuple):
    """The term space by the index's own numbers, as one argument for compiled code."""

    term_rows: np.ndarray
    idf: np.ndarray
    terms: np.ndarray
    centre: np.ndarray
    person_rows: np.ndarray
    users: np.ndarray


class QuestionEmbeddings:
    """The embeddings of an index's questions. A question's is 0 until `embed` is called on it."""

    def __init__(self, index: PostIndex, space: TermSpace) -> None:
        self.index, self._space = index, space
        self.vectors = Vectors(
            _rows_by_number(index.term_rows, space.keys),
            space.idf,
            space.vectors,
            space.centre,
            _rows_by_number(index.person_rows, space.person_keys),
            np.ascontiguousarray(space.user_embeddings),
        )
        self.by_terms = GrowableArray(np.int8, SIZE)
        self.by_text = GrowableArray(np.int8, space.projection.shape[1])

    @property
    def has_text(self) -> bool:
        return bool(self._space.projection.size)

    def save(self, folder: Path) -> None:
        for name, table in self._tables():
            table.save(folder / name)

    @classmethod
    def load(cls, index: PostIndex, space: TermSpace, folder: Path) -> "QuestionEmbeddings":
        embeddings = cls(index, space)
        for name, table in embeddings._tables():
            table.map(folder / name, index.questions.size)
        return embeddings

    def _tables(self) -> list[tuple[str, GrowableArray]]:
        return [("by_terms.npy", self.by_terms), ("by_text.npy", self.by_text)]

    def embed(self, questions: np.ndarray) -> None:
        index = self.index
        self.by_terms.grow_to(index.questions.size)
        posts = index.questions.store, index.terms.store, index.term_kinds.store
        _embed_each(self.vectors, *posts, questions.astype(np.int32), self.by_terms.store)
        self.by_text.grow_to(index.questions.size)
        if self.has_text:
            for piece in np.array_split(questions, len(questions) // 10_000 + 1):
                self.by_text.store[piece] = self.of_text(index.text_embeddings.store[piece])

    def of_text(self, embeddings: np.ndarray) -> np.ndarray:
        return project(embeddings, self._space.projection, LENGTH)

    def of_terms(self, terms: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        embedding = np.zeros(SIZE, np.int8)
        embed(self.vectors, terms, kinds, embedding)
        return embedding


def _rows_by_number(numbers: HashIndex, keys: np.ndarray) -> np.ndarray:
    """For each row number, its key's position in `keys`, or -1. The last is for later rows."""
    rows = np.full(numbers.keys.size + 1, -1, np.int32)
    rows[numbers.find(keys)] = np.arange(len(keys))
    rows[-1] = -1
    return rows


def embed_questions(index: PostIndex, space: TermSpace) -> QuestionEmbeddings:
    embeddings = QuestionEmbeddings(index, space)
    embeddings.embed(np.arange(index.questions.size))
    return embeddings


@kernel
def _embed_each(
    vectors: Vectors,
    questions: np.ndarray,
    terms: np.ndarray,
    kinds: np.ndarray,
    rows: np.ndarray,
    embeddings: np.ndarray,
) -> None:
    for row in rows:
        span = slice(questions[row].first_term, questions[row].first_term + questions[row].terms)
        embed(vectors, terms[span], kinds[span], embeddings[row])


@kernel
def embed(vectors: Vectors, terms: np.ndarray, kinds: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Writes a question's embedding. Returns its second half, before it is scaled to length."""
    total, squares, rows = np.zeros(SIZE, np.float32), np.float32(0), vectors.term_rows
    for at in range(len(terms)):
        row = rows[min(terms[at], len(rows) - 1)]
        if row >= 0:
            weight = KIND_WEIGHTS[kinds[at]] * vectors.idf[row]
            squares += weight * weight
            for k in range(SIZE):
                total[k] += weight * vectors.terms[row, k]
    for start in (0, HALF):
        length = np.float32(1e-12)
        for k in range(start, start + HALF):
            total[k] = total[k] / np.sqrt(squares) - vectors.centre[k] if squares else 0
            length += total[k] * total[k]
        for k in range(start, start + HALF):
            out[k] = np.rint(total[k] * np.float32(LENGTH) / np.sqrt(2 * length))
    return total[HALF:]
