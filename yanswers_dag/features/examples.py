"""The ranker's training set: past questions routed again, with the candidates who then answered.

A question is routed as it was asked, and again at a few later moments before someone answered.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from yanswers_dag.embeddings.space import embed_questions
from yanswers_dag.embeddings.space_fitting import FEWEST_ANSWERS, fit_space
from yanswers_dag.features.extractor import BLOCK, FEATURES, FeatureExtractor
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.parallel import map_ahead
from yanswers_dag.index.post_index import EVERYONE, PostIndex, Posts
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import HORIZON, NOBODY, NOT_COUNTED
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.memory import release_freed_memory
from yanswers_dag.retrieval.candidates import CANDIDATES

MOST_QUESTIONS = 16_000
# A question is routed at one wait from each band, in days. The longer waits are whole days, since
# some archives keep only the date of a post.
WAITS = ((0,), (1 / 64, 1 / 32, 1 / 16, 1 / 8), (1 / 4, 1 / 2), (1,), (2, 4))
# The share of the questions that each band takes. Most wait for minutes, and few for days.
SHARES = (1, 0.25, 0.6, 1, 1)
# The term space is fitted again each time the answers have grown by this factor.
GROWTH = 1.3
# In each band, every other one of the latest lists keeps all its candidates, for calibration.
# Communities change, so only the latest two fifths of a band's lists can be among them.
WHOLE_LISTS = (750, 150, 150, 200, 100)
# The networks learn from each list's answerers and a sample of negatives: about this many in all.
ROWS, MOST_NEGATIVES = 250_000, 64
# The sample is drawn mostly from the top, where the ranker's choices lie.
_ODDS = 1 / (np.arange(CANDIDATES) + 10)
_DRAWS = 4096  # Questions this far apart share their random numbers.
_LIST = np.dtype([("question", "i4"), ("wait", "f8"), ("whole", "?"), ("sampled", "?", CANDIDATES)])


class _Rows(NamedTuple):
    """One list's part of `Examples`."""

    people: np.ndarray
    features: np.ndarray
    answered: np.ndarray
    weights: np.ndarray


Known = dict[tuple[int, float, bool], _Rows]  # By question, moment and wholeness.
_NO_ROWS = _Rows(
    np.zeros(0, "i4"), np.zeros((0, len(FEATURES)), "f2"), np.zeros(0, bool), np.zeros(0, "f4")
)


@dataclass
class Examples:
    """Lists of candidates. List i has the rows from `bounds[i]` up to `bounds[i + 1]`."""

    bounds: np.ndarray
    questions: np.ndarray  # For each list: its question's row in the index,
    moments: np.ndarray  # the time as of which it was routed,
    whole: np.ndarray  # and whether every candidate is there.
    people: np.ndarray
    features: np.ndarray
    answered: np.ndarray  # Within seven days of the moment.
    weights: np.ndarray  # How many candidates the row stands for; 0 if it is not in the sample.

    def rows_of(self, number: int) -> slice:
        return slice(self.bounds[number], self.bounds[number + 1])

    def complete_before(self, moment: float) -> Known:
        """The lists whose labels had all come by then."""
        keys = zip(self.questions.tolist(), self.moments.tolist(), self.whole.tolist(), strict=True)
        columns = self.people, self.features, self.answered, self.weights
        return {
            key: _Rows(*(column[start:end] for column in columns))
            for key, (start, end) in zip(keys, pairwise(self.bounds.tolist()), strict=True)
            if key[1] + HORIZON < moment
        }

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Examples":
        with np.load(path) as arrays:
            return cls(**arrays)


def examples_of(index: PostIndex, until: float = np.inf, known: Known | None = None) -> Examples:
    """From the latest answered questions. Nothing from `until` on is used, not even as a label.

    Lists that are `known` of this index, and were complete by `until`, are not replayed again.
    """
    chances, lists = _lists_to_replay(index, until)
    moments = index.questions.store["at"][lists["question"]] + lists["wait"]
    keys = zip(lists["question"].tolist(), moments.tolist(), lists["whole"].tolist(), strict=True)
    parts = list(map((known or {}).get, keys))
    missing = np.array([part is None for part in parts], bool)
    with threadpool_limits(1):
        replayed = _replay_all(index, lists, missing, until, 1 / chances)
        rows = [part or next(replayed) for part in parts]
        replayed.close()
    release_freed_memory()
    return Examples(
        np.cumsum([0, *(len(each.people) for each in rows)]),
        lists["question"].copy(),
        moments,
        lists["whole"].copy(),
        *map(np.concatenate, zip(*rows or [_NO_ROWS], strict=True)),
    )


def _lists_to_replay(index: PostIndex, until: float) -> tuple[np.ndarray, np.ndarray]:
    """Each question at those of its waits after which someone answered, the oldest first.

    Before that, the chance that a negative is sampled, for each place in a list.
    """
    answers = index.answers.rows
    counted = np.flatnonzero((answers["place"] != NOT_COUNTED) & (answers["at"] < until))
    threads, delays = answers["thread"][counted], answers["delay"][counted]
    questions = index.all_questions[EVERYONE]
    ordinals = np.flatnonzero(np.isin(questions, threads))[-MOST_QUESTIONS:]
    questions = questions[ordinals]
    position = np.full(index.questions.size, -1)
    position[questions] = np.arange(len(questions))
    positions = position[threads]  # For each answer, its question's place in `questions`.
    positions, delays = positions[positions >= 0], delays[positions >= 0]

    # The very latest have had only their quickest answers, which are the easiest to foresee.
    times = index.questions.store["at"][questions]
    settled = max(int((times <= times.max(initial=0) - HORIZON / 2).sum()), len(times) * 9 // 10)
    first = np.full(len(questions), np.inf)  # The delay of each question's first answer.
    np.minimum.at(first, positions, delays)

    # A question's draws go by its place in time, which neither `until` nor later posts change.
    shape = min(ordinals.max(initial=0) + 1, _DRAWS), len(WAITS), 2 + CANDIDATES
    draws, drawn = np.random.default_rng(0).random(shape, np.float32), ordinals % _DRAWS
    negatives = min(ROWS / max(len(questions), 1), MOST_NEGATIVES)
    chances = np.minimum(negatives * _ODDS / _ODDS.sum(), 1, dtype=np.float32)
    lists = np.zeros((len(questions), len(WAITS)), _LIST)
    lists["sampled"] = (draws[:, :, 2:] < chances)[drawn]
    kept, lists["question"] = np.zeros(lists.shape, bool), questions[:, None]
    for band, (days, share, whole) in enumerate(zip(WAITS, SHARES, WHOLE_LISTS, strict=True)):
        for_wait, for_share = draws[drawn, band, :2].T
        waits = lists["wait"][:, band] = DAY * np.take(days, (for_wait * len(days)).astype(int))
        after, unanswered = delays - waits[positions], (first > waits) | (waits == 0)
        kept[positions[((after > 0) | (band == 0)) & (after <= HORIZON)], band] = True
        # Answers after days are scarce, so those to threads that have one already count too.
        kept[:, band] &= (unanswered | (waits >= DAY)) & (for_share < share)
        eligible = np.flatnonzero((kept[:, band] & unanswered)[:settled])
        lists["whole"][eligible[::-2][: min(whole, len(eligible) // 5)], band] = True
    return chances, lists[kept]


def _periods(index: PostIndex, times: np.ndarray) -> Iterator[slice]:
    """Runs of questions, each of which gets a term space fitted just before it.

    A space that had seen a question's answers would give them away, and the ranker would learn
    to trust it too far.
    """
    answers_before = index.answers.store["at"][index.all_answers[EVERYONE]].searchsorted(times)
    start = 0
    while start < len(times):
        end = int(answers_before.searchsorted(GROWTH * answers_before[start] + FEWEST_ANSWERS))
        yield slice(start, end)
        start = end


def _replay_all(
    index: PostIndex, lists: np.ndarray, wanted: np.ndarray, until: float, weights: np.ndarray
) -> Generator[_Rows, None, None]:
    times = index.questions.store["at"][lists["question"]]
    periods = [period for period in _periods(index, times) if wanted[period].any()]

    def extractor_for(period: slice) -> FeatureExtractor:
        return FeatureExtractor(embed_questions(index, fit_space(index, times[period.start])))

    def blocks() -> Iterator[tuple[FeatureExtractor, np.ndarray]]:
        for period, extractor in zip(periods, map_ahead(extractor_for, periods), strict=True):
            chosen = lists[period][wanted[period]]
            yield from ((extractor, chosen[at : at + BLOCK]) for at in range(0, len(chosen), BLOCK))

    for rows in map_ahead(lambda work: _replay(work[0], work[1], until, weights), blocks()):
        yield from rows


def _replay(
    extractor: FeatureExtractor, lists: np.ndarray, until: float, weights: np.ndarray
) -> list[_Rows]:
    index, results = extractor.index, []
    queries = [Query.of_stored(index, *each) for each in lists[["question", "wait"]].tolist()]
    ends = [min(until, math.nextafter(query.now + HORIZON, math.inf)) for query in queries]
    answerers = _answerers(index.posts, lists["question"].copy(), np.array(ends))
    extracted = extractor.extract_all(
        queries, lists["sampled"] | lists["whole"][:, None], people=answerers
    )
    for each, theirs, sampled, whole in zip(
        extracted, answerers, lists["sampled"], lists["whole"], strict=True
    ):
        answered = (each.people[:, None] == theirs).any(axis=1)
        # A list without an answerer teaches no order.
        stands_for = np.where(answered, 1, (weights * sampled)[each.described] * answered.any())
        rows = _Rows(each.people, each.features.astype(np.float16), answered, stands_for)
        results.append(rows if whole or answered.any() else _Rows(*(part[:0] for part in rows)))
    return results


@kernel
def _answerers(posts: Posts, questions: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A row for each question: who replied before its end, and then `NOBODY`."""
    most = 0
    for question in questions:
        most = max(most, posts.answers_to[0][question].size)
    people = np.full((len(questions), most), NOBODY, np.int32)
    for i in range(len(questions)):
        for place, reply in enumerate(
            before(posts.answers_to, questions[i], posts.answers, ends[i])
        ):
            people[i, place] = posts.answers[reply].author
    return people
