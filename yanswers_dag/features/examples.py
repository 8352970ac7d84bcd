"""The ranker's training set: past questions routed again, with the candidates who then answered.

A question is routed as it was asked, and again at a few later moments before someone answered.
"""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from yanswers_dag.embeddings.space import QuestionEmbeddings, embed_questions
from yanswers_dag.embeddings.space_fitting import FEWEST_ANSWERS, fit_space
from yanswers_dag.features.extractor import FEATURES, FeatureExtractor
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import THREADS, kernel
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import HORIZON, NOT_COUNTED
from yanswers_dag.index.tokenised import DAY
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
_LISTS_A_TASK = 500
_LIST = np.dtype([("question", "i4"), ("wait", "f8"), ("whole", "?"), ("sampled", "?", CANDIDATES)])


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

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Examples":
        with np.load(path) as arrays:
            return cls(**arrays)


def examples_of(index: PostIndex, until: float = np.inf) -> Examples:
    """From the latest answered questions. Nothing from `until` on is used, not even as a label."""
    lists = _lists_to_replay(index, until)
    times = index.questions.store["at"][lists["question"]]
    chances = _chances(len(np.unique(lists["question"])))
    # Seeded by position, so that the sample does not depend on the order of arrival.
    lists["sampled"] = np.random.default_rng(0).random(lists["sampled"].shape, np.float32) < chances
    periods = list(_periods(index, times))
    replay = partial(_replay, until=until, weights=(1 / chances).astype(np.float32))
    with threadpool_limits(1), ThreadPoolExecutor(THREADS) as pool:
        spaces = pool.map(lambda period: fit_space(index, times[period.start]), periods)
        tasks = []
        for period, space in zip(periods, spaces, strict=True):
            embeddings = embed_questions(index, space)
            for piece in np.array_split(lists[period], len(lists[period]) // _LISTS_A_TASK + 1):
                tasks.append(pool.submit(replay, embeddings, piece))
        results = [task.result() for task in tasks]
    no_features = np.zeros((0, len(FEATURES)), np.float16)
    no_rows = (
        np.zeros(0, int),
        np.zeros(0, np.int32),
        no_features,
        np.zeros(0, bool),
        np.zeros(0, np.float32),
    )
    sizes, *columns = map(np.concatenate, zip(*results or [no_rows], strict=True))
    return Examples(
        np.append(0, np.cumsum(sizes)),
        lists["question"].copy(),
        times + lists["wait"],
        lists["whole"].copy(),
        *columns,
    )


def _chances(questions: int) -> np.ndarray:
    """For each place in a list, the chance that a negative there is sampled."""
    return np.minimum(min(ROWS / max(questions, 1), MOST_NEGATIVES) * _ODDS / _ODDS.sum(), 1)


def _lists_to_replay(index: PostIndex, until: float) -> np.ndarray:
    """Each question at those of its waits after which someone answered, the oldest first."""
    answers = index.answers.rows
    counted = np.flatnonzero((answers["place"] != NOT_COUNTED) & (answers["at"] < until))
    threads, delays = answers["thread"][counted], answers["delay"][counted]
    questions = index.all_questions[EVERYONE]
    questions = questions[np.isin(questions, threads)][-MOST_QUESTIONS:]
    position = np.full(index.questions.size, -1)
    position[questions] = np.arange(len(questions))
    positions = position[threads]  # For each answer, its question's place in `questions`.
    positions, delays = positions[positions >= 0], delays[positions >= 0]

    # The very latest have had only their quickest answers, which are the easiest to foresee.
    times = index.questions.store["at"][questions]
    settled = max(int((times <= times.max(initial=0) - HORIZON / 2).sum()), len(times) * 9 // 10)
    first = np.full(len(questions), np.inf)  # The delay of each question's first answer.
    np.minimum.at(first, positions, delays)

    random, lists = np.random.default_rng(0), np.zeros((len(questions), len(WAITS)), _LIST)
    kept, lists["question"] = np.zeros(lists.shape, bool), questions[:, None]
    for band, (days, share, whole) in enumerate(zip(WAITS, SHARES, WHOLE_LISTS, strict=True)):
        waits = lists["wait"][:, band] = DAY * random.choice(days, len(questions))
        after, unanswered = delays - waits[positions], (first > waits) | (waits == 0)
        kept[positions[((after > 0) | (band == 0)) & (after <= HORIZON)], band] = True
        # Answers after days are scarce, so those to threads that have one already count too.
        kept[:, band] &= (unanswered | (waits >= DAY)) & (random.random(len(waits)) < share)
        eligible = np.flatnonzero((kept[:, band] & unanswered)[:settled])
        lists["whole"][eligible[::-2][: min(whole, len(eligible) // 5)], band] = True
    return lists[kept]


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


def _replay(
    embeddings: QuestionEmbeddings, lists: np.ndarray, until: float, weights: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each list's size; then each row's person, features, whether they answered, and weight."""
    index, extractor, results = embeddings.index, FeatureExtractor(embeddings), []
    for question, wait, whole, sampled in lists.tolist():
        query = Query.of_stored(index, question, wait)
        people, votes = extractor.candidates(query)
        end = min(until, math.nextafter(query.now + HORIZON, math.inf))
        rows, answered, stands_for = _label(
            index.answers_to.arrays,
            index.answers.store,
            question,
            end,
            people,
            weights * sampled,
            whole,
        )
        people, features = extractor.extract(query, people[rows], votes.take(rows, axis=0))
        results.append(([len(rows)], people, features, answered, stands_for))
    sizes, people, features, answered, stands_for = map(np.concatenate, zip(*results, strict=True))
    return sizes, people, features.astype(np.float16), answered, stands_for


@kernel
def _label(
    answers_to: tuple,
    answers: np.ndarray,
    question: int,
    end: float,
    people: np.ndarray,
    weights: np.ndarray,
    whole: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places to keep in a list, whether each person replied before `end`, and their weights."""
    answered, has_answerer = np.zeros(len(people), np.bool_), False
    for reply in before(answers_to, question, answers, end):
        for place in range(len(people)):
            if people[place] == answers[reply].author:
                answered[place] = has_answerer = True
    rows, stands_for, kept = np.empty(len(people), np.int64), np.empty(len(people), np.float32), 0
    for place in range(len(people)):
        # A list without an answerer teaches no order.
        weight = 1 if answered[place] else weights[place] * has_answerer
        if weight or whole:
            rows[kept], answered[kept], stands_for[kept] = place, answered[place], weight
            kept += 1
    return rows[:kept], answered[:kept], stands_for[:kept]
