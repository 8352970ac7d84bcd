"""Narrows sentence embeddings to the directions that tell one answerer from another."""

import numpy as np

WIDTH = 64
# A person's mean counts for little until they have given about this many answers.
PRIOR_ANSWERS = 10


def no_projection(width: int) -> np.ndarray:
    """A projection is a matrix, with a last row to add to the product."""
    return np.zeros((width + 1, WIDTH if width else 0))


def fit_projection(embeddings: np.ndarray, people: np.ndarray) -> np.ndarray:
    """A shrunk linear discriminant analysis of the answered questions, by who answered."""
    width = embeddings.shape[1]
    if not width:
        return no_projection(width)
    order = np.argsort(people, kind="stable")
    _, starts, answers = np.unique(people[order], return_index=True, return_counts=True)
    mean = embeddings.mean(axis=0)
    centred = embeddings[order] - mean.astype(np.float32)
    totals = np.add.reduceat(centred, starts) / np.sqrt(answers + PRIOR_ANSWERS)[:, None]

    variances, axes = np.linalg.eigh((centred.T @ centred).astype(float) / len(centred))
    whitening = axes / np.sqrt(variances + variances.mean() + 1e-6)
    between = totals[answers > 1] @ whitening
    strengths, directions = np.linalg.eigh(between.T @ between)
    matrix = whitening @ (directions * strengths.clip(0) ** 0.25)[:, -WIDTH:]
    matrix = np.pad(matrix, ((0, 0), (0, WIDTH - matrix.shape[1])))
    return np.vstack([matrix, -mean @ matrix])


def project(embeddings: np.ndarray, projection: np.ndarray, length: int) -> np.ndarray:
    """Rows of this length, in bytes. Double precision rounds alike in a batch and alone."""
    rows = embeddings @ projection[:-1] + projection[-1]
    rows *= length / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)
    return np.rint(rows).astype(np.int8)
