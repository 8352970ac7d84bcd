"""A category's signature at one moment: its thread length, post length and overlap."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import EVERYONE, PostIndex, Posts
from yanswers_dag.index.records import NOT_COUNTED

CATEGORIES_KEPT = 16
THREADS, REPLIES, CHARS, PRODUCT, ASKED_SQUARES, ANSWERED_SQUARES = range(6)


@dataclass
class _Totals:
    counts: np.ndarray  # Each person's questions and answers.
    sums: np.ndarray
    moment: float = -np.inf
    # The index's `replaced`, and how many threads and answers it had before that moment.
    read: tuple[int, int, int] | None = None


class Signatures:
    """Keeps running totals, so that a route reads only what is new in a large category."""

    def __init__(self, index: PostIndex) -> None:
        self.index = index
        self._totals = lru_cache(CATEGORIES_KEPT)(lambda _: _Totals(np.zeros(0), np.zeros(0)))

    def of(self, category: int, moment: float) -> tuple[float, float, float]:
        index, totals = self.index, self._totals(category)
        questions, answers = index.questions.store, index.answers.store

        def posts_before(end: float) -> tuple[np.ndarray, np.ndarray]:
            threads = before(index.questions_with.arrays, category, questions, end)
            return threads, before(index.all_answers.arrays, EVERYONE, answers, end)

        threads, everywhere = posts_before(moment)
        old_threads, old_answers = map(len, posts_before(totals.moment))
        is_intact = totals.read == (index.replaced, old_threads, old_answers)
        totals.read = index.replaced, len(threads), len(everywhere)
        if is_intact and totals.moment <= moment and len(totals.counts) >= index.people.size:
            threads, new = threads[old_threads:], everywhere[old_answers:]
            first_terms = questions["first_term"][answers["thread"][new]]
            replies = new[index.terms.store[first_terms] == category]
        else:
            totals.counts = np.zeros((len(index.people.store), 2), np.int32)
            totals.sums, replies = np.zeros(ANSWERED_SQUARES + 1), index.answers_to.joined(threads)
        totals.moment = moment
        _add(index.posts, threads, replies, moment, totals.counts, totals.sums)
        asked, replied, chars, product, asked_squares, answered_squares = totals.sums.tolist()
        lengths = (asked_squares * answered_squares) ** 0.5
        return replied / max(asked, 1), chars / max(replied, 1), product / max(lengths, 1)


@kernel
def _add(
    posts: Posts,
    threads: np.ndarray,
    replies: np.ndarray,
    moment: float,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    # A loop that only reads lets the reads from memory overlap.
    authors, known, chars = np.empty(len(replies), np.int32), 0, 0
    for i in range(len(replies)):
        answer = posts.answers[np.uint32(replies[i])]
        is_known = answer.at < moment
        known, chars = known + is_known, chars + answer.chars * is_known
        authors[i] = answer.author if is_known & (answer.place != NOT_COUNTED) else -1
    sums[THREADS] += len(threads)
    sums[REPLIES] += known
    sums[CHARS] += chars
    for thread in threads:
        asker = posts.questions[thread].author
        if asker >= 0:
            sums[PRODUCT] += counts[asker, 1]
            sums[ASKED_SQUARES] += 2 * counts[asker, 0] + 1
            counts[asker, 0] += 1
    for author in authors:
        if author >= 0:
            sums[PRODUCT] += counts[author, 0]
            sums[ANSWERED_SQUARES] += 2 * counts[author, 1] + 1
            counts[author, 1] += 1
