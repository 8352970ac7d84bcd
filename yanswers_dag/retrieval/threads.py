"""Earlier threads as a reader sees them, and which of them a reader may see."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from yanswers_dag.index.containers import before, count_before, gather
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED

# Says which of the index's people may be named at a moment.
MayBeNamed = Callable[[np.ndarray, float], np.ndarray]
MOST_ANSWERERS = 5


@dataclass(frozen=True, slots=True)
class Answerer:
    user_id: str
    name: str  # The id, where the source has no names.


@dataclass(frozen=True, slots=True)
class Thread:
    question_id: str
    title: str | None
    url: str | None
    asked_at: datetime
    answers: int  # How many people other than the asker replied.
    solved: bool  # An answer is accepted.
    answered_by: list[Answerer]  # The first few, the writer of the accepted answer before them.


def thread_of(index: PostIndex, question: int, now: float, may_be_named: MayBeNamed) -> Thread:
    question_id, title, url = index.catalogue[question]
    answers = index.answers.store
    replies = answers[before(index.answers_to.arrays, question, answers, now)]
    solvers = replies["author"][replies["accepted_at"] < now]
    people = replies["author"][replies["place"] != NOT_COUNTED]
    named = people[np.argsort(~np.isin(people, solvers), kind="stable")]
    return Thread(
        question_id,
        title or None,
        url or None,
        datetime.fromtimestamp(index.questions.store["at"][question], UTC),
        len(people),
        bool(len(solvers)),
        answerers(index, named[may_be_named(named, now)][:MOST_ANSWERERS]),
    )


def answerers(index: PostIndex, people: np.ndarray) -> list[Answerer]:
    names = zip(index.ids_of(people), index.names_of(people), strict=True)
    return [Answerer(user_id, name or user_id) for user_id, name in names]


def replies_to(
    index: PostIndex, questions: np.ndarray, now: float, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each thread's first replies, and for each the place of its thread."""
    spans, items = index.answers_to.arrays
    sizes = np.minimum(count_before((spans, items), questions, index.answers.store, now), most)
    places = np.repeat(np.arange(len(questions)), sizes)
    return gather(items, spans["start"][questions], sizes), places


def matches(
    index: PostIndex, query: Query, terms: np.ndarray, posts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where these posts have the query's terms: the post, the query's term, the row in `terms`."""
    columns = np.zeros(index.term_rows.keys.size + 1, np.uint8)  # The last takes unknown terms.
    columns[query.terms] = np.arange(len(query.terms)) + 1
    sizes = posts["terms"]
    places = np.repeat(np.arange(len(posts)), sizes)
    rows = np.arange(len(places)) + (posts["first_term"] - np.cumsum(sizes) + sizes)[places]
    found = columns[terms[rows]]
    hits = np.flatnonzero(found)
    return places[hits], found[hits] - 1, rows[hits]


def is_visible(index: PostIndex, questions: np.ndarray, inside: int = -1) -> np.ndarray:
    """Marks the public questions, and those of the one restricted category that we are `inside`."""
    hidden = hidden_categories(index, inside)
    if not len(hidden):
        return np.ones(len(questions), bool)
    return ~np.isin(index.terms.store[index.questions.store["first_term"][questions]], hidden)


def hidden_categories(index: PostIndex, inside: int = -1) -> np.ndarray:
    """One flag hides a whole category, since a post that came by another way may lack its own."""
    categories = _restricted_categories(index, index.terms.size)
    return categories[categories != inside]


@lru_cache(maxsize=1)
def _restricted_categories(index: PostIndex, _grows_with_each_question: int) -> np.ndarray:
    restricted = np.flatnonzero(index.restricted.rows)
    return np.unique(index.terms.store[index.questions.store["first_term"][restricted]])
