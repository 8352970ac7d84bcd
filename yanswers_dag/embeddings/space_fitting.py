"""Learns the term space from who answered what. It needs no dictionary."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from yanswers_dag.embeddings.projection import fit_projection
from yanswers_dag.embeddings.space import HALF, KIND_WEIGHTS, TermSpace
from yanswers_dag.index.containers import before, gather
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.records import NOT_COUNTED

FEWEST_ANSWERS, MOST_ANSWERS = 60, 100_000
EPOCHS, RATE, SHRINKAGE = 8, 0.25, 0.1
# Negatives are sampled from those who answered at about the same time, so that the space learns
# what people answer and not when they were around.
NEGATIVES, NEARBY = 7, 500


def fit_space(index: PostIndex, until: float = np.inf) -> TermSpace:
    """From the latest answers before `until`, and the questions of that time."""
    listed = before(index.all_answers.arrays, EVERYONE, index.answers.store, until)
    answers = index.answers.store.take(listed[-MOST_ANSWERS:])
    answers = answers.compress(answers["place"] != NOT_COUNTED)
    embeddings = index.text_embeddings.store
    if len(answers) < FEWEST_ANSWERS:
        return TermSpace.empty(embeddings.shape[1])
    # The questions that one person asks are alike too, so each asker is added as an extra user.
    rows = _by_regular_askers(index, answers["at"][0], until)
    asked, size = index.questions.store.take(rows), index.people.size
    order = np.argsort(np.append(answers["at"], asked["at"]), kind="stable")
    questions, threads = _renumbered(np.append(answers["thread"], rows)[order])
    authors, people = _renumbered(np.append(answers["author"], asked["author"] + size)[order])

    terms, idf, weights = _term_weights(index, questions)
    if not len(terms):
        return TermSpace.empty(embeddings.shape[1])
    learned, user_embeddings = _by_sampled_softmax(weights, threads, people)
    vectors = np.hstack([_by_svd(weights, threads, people), learned], dtype=np.float32)
    return TermSpace(
        keys=index.term_rows.keys.store[terms],
        idf=idf,
        vectors=vectors,
        centre=(weights.sum(axis=0) @ vectors / len(questions)).astype(np.float32),
        person_keys=index.person_rows.keys.store[authors[authors < size]],
        user_embeddings=user_embeddings[authors < size],
        projection=fit_projection(embeddings[answers["thread"]], answers["author"]),
    )


def _by_regular_askers(index: PostIndex, since: float, until: float) -> np.ndarray:
    rows = before(index.all_questions.arrays, EVERYONE, index.questions.store, until)[
        -MOST_ANSWERS:
    ]
    asked = index.questions.store.take(rows)
    kept = (asked["at"] >= since) & (asked["author"] >= 0)
    askers = asked["author"][kept]
    return rows[kept][np.bincount(askers)[askers] > 1]


def _renumbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values by first appearance, which the order of arrival cannot change, and each
    value's place among them."""
    first = np.full(values.max(initial=0) + 1, len(values))
    np.minimum.at(first, values, np.arange(len(values)))
    distinct = values[np.sort(first[first < len(values)])]
    numbers = np.zeros(len(first), np.int32)
    numbers[distinct] = np.arange(len(distinct))
    return distinct, numbers[values]


def _term_weights(
    index: PostIndex, questions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """The terms that several questions have, their idf, and each question's TF-IDF unit vector."""
    starts, sizes = (index.questions.store[column][questions] for column in ("first_term", "terms"))
    terms, columns = _renumbered(gather(index.terms.store, starts, sizes))
    kinds = index.term_kinds.store[
        np.arange(sizes.sum()) + np.repeat(starts + sizes - np.cumsum(sizes), sizes)
    ]
    frequency = np.bincount(columns)
    idf = (1 + np.log(len(questions) / frequency)).astype(np.float32)
    bounds = np.append(0, np.cumsum(sizes)).astype(np.int32)
    kept = np.flatnonzero((frequency > 1) & (frequency < len(questions)))
    weights = sparse.csr_array((KIND_WEIGHTS[kinds] * idf[columns], columns, bounds))[:, kept]
    weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
    return terms[kept], idf[kept], weights


def _by_svd(weights: sparse.csr_array, threads: np.ndarray, people: np.ndarray) -> np.ndarray:
    """A truncated SVD of the person-by-term matrix. Common terms and busy people are damped."""
    answers = np.bincount(people)
    damping = (weights.power(2).sum(axis=0) + 3) ** -0.33
    shares = ((answers + 30) ** -0.5 * (answers > 1))[people].astype(np.float32)
    totals = (sparse.csr_array((shares, (people, threads)))[answers > 1] @ weights) * damping
    vectors = np.zeros((weights.shape[1], HALF), np.float32)
    if size := min(HALF, *totals.shape):
        directions = randomized_svd(totals.tocsr(), size, n_iter=2, random_state=0)[2]
        vectors[:, :size] = directions.T * damping[:, None]
    return vectors


def _by_sampled_softmax(
    weights: sparse.csr_array, threads: np.ndarray, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Term and user embeddings, trained to tell a question's answerer from sampled negatives."""
    random = np.random.default_rng(0)
    vectors = np.zeros((weights.shape[1], HALF), np.float32)
    user_embeddings = random.normal(0, 0.05, (people.max() + 1, HALF)).astype(np.float32)
    rates = np.linspace(RATE, 0, EPOCHS * len(people), dtype=np.float32).reshape(EPOCHS, -1)
    rows = weights.indptr.astype(np.int32), weights.indices.astype(np.int32), weights.data
    for epoch_rates in rates:
        order = random.permutation(len(people))
        shifts = random.integers(-NEARBY, NEARBY, (len(order), 1 + NEGATIVES))
        shifts[:, 0] = 0
        sampled = people[np.clip(order[:, None] + shifts, 0, len(people) - 1)]
        scratch = np.zeros((3, HALF), np.float32)
        _sgd_epoch(*rows, threads[order], sampled, epoch_rates, vectors, user_embeddings, scratch)
    return vectors, user_embeddings


@kernel
def _sgd_epoch(
    bounds: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    threads: np.ndarray,
    people: np.ndarray,
    rates: np.ndarray,
    vectors: np.ndarray,
    user_embeddings: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """One step for each answer. In a row of `people`, its author comes before the negatives."""
    embedding, slope, odds = scratch[0], scratch[1], scratch[2]
    size = len(embedding)
    for step in range(len(threads)):
        rate, first, end = rates[step], bounds[threads[step]], bounds[threads[step] + 1]
        for k in range(size):
            embedding[k] = slope[k] = 0
        for at in range(first, end):
            vector, weight = vectors[terms[at]], weights[at]
            for k in range(size):
                embedding[k] += weight * vector[k]
        total = np.float32(0)
        for c in range(1 + NEGATIVES):
            user, score = user_embeddings[people[step, c]], np.float32(0)
            for k in range(size):
                score += embedding[k] * user[k]
            odds[c] = np.exp(min(max(score, np.float32(-20)), np.float32(20)))
            total += odds[c]
        for c in range(1 + NEGATIVES):
            user, error = user_embeddings[people[step, c]], np.float32(c == 0) - odds[c] / total
            kept = np.float32(1 - rate * SHRINKAGE * (c == 0))
            for k in range(size):
                slope[k] += error * user[k]
                user[k] = kept * user[k] + rate * error * embedding[k]
        for at in range(first, end):
            vector, pull = vectors[terms[at]], rate * weights[at]
            kept = np.float32(1 - pull * weights[at] * SHRINKAGE)
            for k in range(size):
                vector[k] = kept * vector[k] + pull * slope[k]
