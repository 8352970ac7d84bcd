"""Learns the term space from who answered what. It needs no dictionary."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from yanswers_dag.embeddings.projection import fit_projection
from yanswers_dag.embeddings.space import HALF, KIND_WEIGHTS, TermSpace
from yanswers_dag.index.containers import before, gather
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.state import EVERYONE, PostIndex

FEWEST_ANSWERS, MOST_ANSWERS = 60, 100_000
EPOCHS, RATE, SHRINKAGE = 8, 0.25, 0.1
# Each answerer is set against this many others who answered at about the same time, so that the
# space holds what people answer and not when they were around.
RIVALS, NEARBY = 7, 500


def fit_space(state: PostIndex, until: float = np.inf) -> TermSpace:
    """From the latest answers before `until`, and the questions of that time."""
    listed = before(state.all_answers.arrays, EVERYONE, state.answers.store, until)
    answers = state.answers.store[listed[-MOST_ANSWERS:]]
    answers = answers[answers["place"] != NOT_COUNTED]
    embeddings = state.embeddings.store
    if len(answers) < FEWEST_ANSWERS:
        return TermSpace.empty(embeddings.shape[1])
    # What one person asks belongs together too. As an asker, they count as someone else.
    rows = _by_regular_askers(state, answers["at"][0], until)
    asked, size = state.questions.store[rows], state.people.size
    order = np.argsort(np.append(answers["at"], asked["at"]), kind="stable")
    questions, threads = _renumbered(np.append(answers["thread"], rows)[order])
    authors, people = _renumbered(np.append(answers["author"], asked["author"] + size)[order])

    terms, rarity, weights = _term_weights(state, questions)
    if not len(terms):
        return TermSpace.empty(embeddings.shape[1])
    contrasted, tastes = _by_contrast(weights, threads, people)
    vectors = np.hstack([_by_factoring(weights, threads, people), contrasted], dtype=np.float32)
    return TermSpace(
        keys=state.term_index.keys.store[terms],
        rarity=rarity,
        vectors=vectors,
        centre=(weights.sum(axis=0) @ vectors / len(questions)).astype(np.float32),
        person_keys=state.person_index.keys.store[authors[authors < size]],
        tastes=tastes[authors < size],
        projection=fit_projection(embeddings[answers["thread"]], answers["author"]),
    )


def _by_regular_askers(state: PostIndex, since: float, until: float) -> np.ndarray:
    rows = before(state.all_questions.arrays, EVERYONE, state.questions.store, until)[
        -MOST_ANSWERS:
    ]
    asked = state.questions.store[rows]
    kept = (asked["at"] >= since) & (asked["author"] >= 0)
    askers = asked["author"][kept]
    return rows[kept][np.bincount(askers)[askers] > 1]


def _renumbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values by first appearance, which the order of arrival cannot change, and each
    value's place among them."""
    first = np.full(values.max(initial=0) + 1, len(values))
    np.minimum.at(first, values, np.arange(len(values)))
    distinct = values[np.sort(first[first < len(values)])]
    places = np.zeros(len(first), np.int32)
    places[distinct] = np.arange(len(distinct))
    return distinct, places[values]


def _term_weights(
    state: PostIndex, questions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """The terms that several questions have, their rarity, and a unit row of them a question."""
    starts, sizes = (state.questions.store[column][questions] for column in ("first_term", "terms"))
    terms, columns = _renumbered(gather(state.terms.store, starts, sizes))
    kinds = state.term_kinds.store[
        np.arange(sizes.sum()) + np.repeat(starts + sizes - np.cumsum(sizes), sizes)
    ]
    frequency = np.bincount(columns)
    rarity = (1 + np.log(len(questions) / frequency)).astype(np.float32)
    bounds = np.append(0, np.cumsum(sizes)).astype(np.int32)
    kept = np.flatnonzero((frequency > 1) & (frequency < len(questions)))
    weights = sparse.csr_array((KIND_WEIGHTS[kinds] * rarity[columns], columns, bounds))[:, kept]
    weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
    return terms[kept], rarity[kept], weights


def _by_factoring(weights: sparse.csr_array, threads: np.ndarray, people: np.ndarray) -> np.ndarray:
    """The main directions in which people's totals of terms differ, with common terms damped."""
    answers = np.bincount(people)
    damping = (weights.power(2).sum(axis=0) + 3) ** -0.33
    shares = ((answers + 30) ** -0.5 * (answers > 1))[people].astype(np.float32)
    totals = (sparse.csr_array((shares, (people, threads)))[answers > 1] @ weights) * damping
    vectors = np.zeros((weights.shape[1], HALF), np.float32)
    if size := min(HALF, *totals.shape):
        directions = randomized_svd(totals.tocsr(), size, n_iter=2, random_state=0)[2]
        vectors[:, :size] = directions.T * damping[:, None]
    return vectors


def _by_contrast(
    weights: sparse.csr_array, threads: np.ndarray, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Terms' vectors and people's tastes, trained to tell a question's answerer from rivals."""
    random = np.random.default_rng(0)
    vectors = np.zeros((weights.shape[1], HALF), np.float32)
    tastes = random.normal(0, 0.05, (people.max() + 1, HALF)).astype(np.float32)
    rates = np.linspace(RATE, 0, EPOCHS * len(people), dtype=np.float32).reshape(EPOCHS, -1)
    rows = weights.indptr.astype(np.int32), weights.indices.astype(np.int32), weights.data
    for epoch_rates in rates:
        order = random.permutation(len(people))
        shifts = random.integers(-NEARBY, NEARBY, (len(order), 1 + RIVALS))
        shifts[:, 0] = 0
        contestants = people[np.clip(order[:, None] + shifts, 0, len(people) - 1)]
        scratch = np.zeros((3, HALF), np.float32)
        _descend(*rows, threads[order], contestants, epoch_rates, vectors, tastes, scratch)
    return vectors, tastes


@kernel
def _descend(
    bounds: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    threads: np.ndarray,
    contestants: np.ndarray,
    rates: np.ndarray,
    vectors: np.ndarray,
    tastes: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """One step of softmax regression for each answer. The first contestant gave it."""
    place, slope, odds = scratch[0], scratch[1], scratch[2]
    size = len(place)
    for step in range(len(threads)):
        rate, first, end = rates[step], bounds[threads[step]], bounds[threads[step] + 1]
        for k in range(size):
            place[k] = slope[k] = 0
        for at in range(first, end):
            vector, weight = vectors[terms[at]], weights[at]
            for k in range(size):
                place[k] += weight * vector[k]
        total = np.float32(0)
        for c in range(1 + RIVALS):
            taste, score = tastes[contestants[step, c]], np.float32(0)
            for k in range(size):
                score += place[k] * taste[k]
            odds[c] = np.exp(min(max(score, np.float32(-20)), np.float32(20)))
            total += odds[c]
        for c in range(1 + RIVALS):
            taste, error = tastes[contestants[step, c]], np.float32(c == 0) - odds[c] / total
            kept = np.float32(1 - rate * SHRINKAGE * (c == 0))
            for k in range(size):
                slope[k] += error * taste[k]
                taste[k] = kept * taste[k] + rate * error * place[k]
        for at in range(first, end):
            vector, pull = vectors[terms[at]], rate * weights[at]
            kept = np.float32(1 - pull * weights[at] * SHRINKAGE)
            for k in range(size):
                vector[k] = kept * vector[k] + pull * slope[k]
