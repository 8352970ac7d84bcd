"""How close the questions that a person answered lie to the new one, and to its asker's."""

import numpy as np

from yanswers_dag.embeddings.space import HALF, LENGTH, SIZE, Vectors
from yanswers_dag.features.history import Histories
from yanswers_dag.features.presence import fade
from yanswers_dag.index.columns import AS_IS, Columns
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import subkernel
from yanswers_dag.index.post_index import Posts
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED

# Closeness is read from this many of a candidate's latest answers,
LATEST = 200
# and from this many each of the asker's questions and answers.
LATEST_OF_ASKER = 20

COSINES = Columns(
    close_mean=AS_IS,
    close_to_centre=AS_IS,
    close_lately=AS_IS,
    close_today=AS_IS,
    very_close=1e-4,
    very_close_lately=0.01,
    closest=AS_IS,
    focus=AS_IS,
    asker_mean=AS_IS,
    asker_to_centre=AS_IS,
)
CLOSENESS = Columns(COSINES, to_user=AS_IS, distinctness=AS_IS)


@subkernel
def threads_of_asker(posts: Posts, query: Query) -> np.ndarray:
    """What they asked and answered before: it tells their field and level, as a title cannot."""
    questions, answers, asker, asked_at = (
        posts.questions,
        posts.answers,
        query.asker,
        query.asked_at,
    )
    threads, size = np.empty(2 * LATEST_OF_ASKER, np.int32), 0
    for question in before(posts.questions_by, asker, questions, asked_at)[-LATEST_OF_ASKER:]:
        threads[size] = question
        size += 1
    for answer in before(posts.answers_by, asker, answers, asked_at)[-LATEST_OF_ASKER:]:
        threads[size] = answers[answer].thread
        size += answers[answer].place != NOT_COUNTED
    return threads[:size]


@subkernel
def closeness(
    past: Histories,
    of_asker: np.ndarray,
    embeddings: np.ndarray,
    embedding: np.ndarray,
    out: np.ndarray,
) -> None:
    one, zero, sizes, ages, threads = (
        np.float32(1),
        np.float32(0),
        past.sizes,
        past.ages,
        past.threads,
    )
    total, asker = np.zeros(SIZE, np.int16), np.zeros(SIZE, np.float32)
    cosines = np.zeros(LATEST, np.float32)
    for thread in of_asker:
        for k in range(SIZE):
            asker[k] += embeddings[thread, k] / (len(of_asker) + 2) / LENGTH**2
    for c in range(len(out)):
        row, size, age, closest = out[c], min(sizes[c], LATEST), ages[c], np.float32(-0.2)
        for i in range(size):
            thread = np.uint32(threads[c, i])
            for k in range(SIZE):
                total[k] += embeddings[thread, k]
        for i in range(size):
            thread, product = np.uint32(threads[c, i]), np.int32(0)
            for k in range(SIZE):
                product = np.int32(
                    product + np.int32(embeddings[thread, k]) * np.int32(embedding[k])
                )
            cosines[i] = np.float32(product) / np.float32(LENGTH**2)
            closest = max(closest, cosines[i])
        plain = lately = recent = today = todays = sharp = sharp_lately = squares = to_asker = zero
        for i in range(size):
            fresh, very_fresh = one / (one + age[i] / np.float32(14)), fade(age[i], np.float32(0.5))
            near = max(cosines[i], zero) ** 4
            plain, sharp, sharp_lately = (
                plain + cosines[i],
                sharp + near,
                sharp_lately + near * fresh,
            )
            lately, recent = lately + fresh * cosines[i], recent + fresh
            today, todays = today + very_fresh * cosines[i], todays + very_fresh
        for k in range(SIZE):
            squares += np.float32(total[k]) ** 2
            to_asker += np.float32(total[k]) * asker[k]
            total[k] = 0
        length = np.sqrt(squares) / LENGTH
        row.close_mean, row.close_to_centre = plain / (size + 2), plain / (length + 1)
        row.close_lately, row.close_today = lately / (recent + 1), today / (todays + 1)
        row.very_close, row.very_close_lately = (sharp + 0.02) / (size + 1), sharp_lately
        row.closest, row.focus = closest, length / (size + 2)
        row.asker_mean, row.asker_to_centre = to_asker / (size + 2), to_asker / (length + 1)


@subkernel
def to_users(vectors: Vectors, direction: np.ndarray, people: np.ndarray, out: np.ndarray) -> None:
    """The score of each one's user embedding: 0 if they came after the space was fitted."""
    squares, rows = np.float32(0), vectors.person_rows
    for k in range(HALF):
        squares += direction[k] * direction[k]
    for c in range(len(out)):
        row, product = rows[min(people[c], len(rows) - 1)], np.float32(0)
        for k in range(HALF if row >= 0 else 0):
            product += vectors.users[row, k] * direction[k]
        out[c].to_user, out[c].distinctness = product, np.sqrt(squares)
