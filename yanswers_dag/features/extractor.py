"""The candidates for a question and their features: the one path for training and routing."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yanswers_dag.embeddings.space import SIZE, QuestionEmbeddings, Vectors, embed
from yanswers_dag.features import habits, presence, topic
from yanswers_dag.features.answer_text import ANSWER_TEXT, answer_text
from yanswers_dag.features.closeness import (
    CLOSENESS,
    COSINES,
    closeness,
    threads_of_asker,
    to_users,
)
from yanswers_dag.features.context import CONTEXT, context
from yanswers_dag.features.history import Histories, read_histories
from yanswers_dag.features.wait import WAIT, wait_features
from yanswers_dag.index.columns import Columns
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import Posts
from yanswers_dag.index.query import Queries, Query, days_waited, query_at
from yanswers_dag.index.records import NOBODY
from yanswers_dag.retrieval.candidates import CANDIDATES, SOURCES, VOTES, generate
from yanswers_dag.retrieval.matching import NEIGHBOURS, Matches, clear, match
from yanswers_dag.retrieval.top import top

COLUMNS = Columns(
    VOTES,
    presence.ACTIVITY,
    presence.RHYTHM,
    WAIT,
    topic.TERMS,
    CLOSENESS,
    ANSWER_TEXT,
    habits.HABITS,
    habits.ASKING,
    CONTEXT,
)
# With text embeddings, their `COSINES` follow these.
FEATURES = COLUMNS.names


# Threads take queries in blocks of this many.
BLOCK = 128


class Extracted(NamedTuple):
    candidates: np.ndarray  # People's rows in the index, likeliest first.
    described: np.ndarray  # The places of those among them who have a row of features.
    features: np.ndarray
    neighbours: np.ndarray  # The earlier questions that are most like this one, best first.
    similarity: np.ndarray

    @property
    def people(self) -> np.ndarray:
        return self.candidates[self.described]


class _Found(NamedTuple):
    """The parts of `Extracted`, with a row for each query. `sizes` says how much of it is used."""

    candidates: np.ndarray
    described: np.ndarray
    neighbours: np.ndarray
    similarity: np.ndarray
    sizes: np.ndarray


class _Memory(NamedTuple):
    """What kernels borrow as look-up tables, and leave all 0. The last match stays in `shared`."""

    marks: np.ndarray  # For each person,
    term_weights: np.ndarray  # each term,
    shared: np.ndarray  # and each question.
    met: np.ndarray


class FeatureExtractor(threading.local):
    """Any thread may use it: each gets working memory of its own."""

    _memory: _Memory
    _matches: Matches

    def __init__(self, embeddings: QuestionEmbeddings) -> None:
        self.index, self.embeddings = embeddings.index, embeddings
        self._histories = Histories.room_for(CANDIDATES)
        self._sizes: tuple[int, ...] = ()
        self._last: Query | None = None

    def extract(self, query: Query, size: int = CANDIDATES, depth: int = CANDIDATES) -> Extracted:
        """The first `depth` candidates, and the features of the first `size`."""
        return self.extract_all([query], np.ones((1, size), bool), depth)[0]

    def matches(self, query: Query) -> Matches:
        """It is good until this thread's next query."""
        if query is not self._last:
            self.extract(query, 0, 0)
        return self._matches

    def extract_all(
        self,
        queries: Sequence[Query],
        places: np.ndarray,
        depth: int = CANDIDATES,
        people: np.ndarray | None = None,
    ) -> list[Extracted]:
        """Row i of `places` marks the candidates of query i to describe. Row i of `people` adds
        those people, if they are within the width of `places`."""
        count, embeddings, block = len(queries), self.embeddings, Queries.of(queries)
        people = np.empty((count, 0), np.int32) if people is None else people
        found = _Found(
            np.empty((count, depth), np.int32),
            np.empty(places.shape, np.int32),
            np.empty((count, NEIGHBOURS), np.int32),
            np.empty((count, NEIGHBOURS), np.float32),
            np.empty((count, 3), np.int64),
        )
        room = min(int(np.count_nonzero(places) + np.count_nonzero(people != NOBODY)), places.size)
        out, of_text = COLUMNS.blank(room), COSINES.blank(room * embeddings.has_text)
        if embeddings.has_text:
            block = block._replace(embeddings=embeddings.of_text(block.embeddings))
        self._prepare(places.shape[1])
        tables = embeddings.vectors, embeddings.by_terms.store, embeddings.by_text.store
        memory, posts = (self._memory, self._histories), self.index.posts
        self._matches = _extract(
            posts, block, places, people, *tables, *memory, found, out, of_text
        )
        self._last, features = queries[-1], COLUMNS.matrix(out)
        if embeddings.has_text:
            features = np.hstack([features, COSINES.matrix(of_text)])
        results, start = [], 0
        for i, (listed, described, near) in enumerate(found.sizes.tolist()):
            rows, start = features[start : start + described], start + described
            candidates = found.candidates[i, :listed], found.described[i, :described]
            neighbours = found.neighbours[i, :near], found.similarity[i, :near]
            results.append(Extracted(*candidates, rows, *neighbours))
        return results

    def _prepare(self, people: int) -> None:
        index = self.index
        sizes = len(index.people.store), len(index.term_rows.keys.store), len(index.questions.store)
        if self._last and sizes == self._sizes:
            clear(self._matches.shared, self._matches.met)
        else:
            kinds = np.int32, np.uint16, np.uint64, np.int32
            self._memory = _Memory(*map(np.zeros, np.add([*sizes, sizes[2]], 1), kinds))
        self._sizes = sizes
        if people > len(self._histories.sizes):
            self._histories = Histories.room_for(people)


@kernel
def _extract(
    posts: Posts,
    queries: Queries,
    places: np.ndarray,
    wanted: np.ndarray,
    vectors: Vectors,
    by_terms: np.ndarray,
    by_text: np.ndarray,
    memory: _Memory,
    past: Histories,
    found: _Found,
    all_out: np.ndarray,
    of_text: np.ndarray,
) -> Matches:
    """One call for a whole block, so that the GIL is free throughout. Returns the last match."""
    used, dirty, embedding = 0, 0, np.empty(SIZE, np.int8)
    chosen = np.empty(places.shape[1], np.int32)
    for q in range(len(places)):
        clear(memory.shared, memory.met[:dirty])
        query = query_at(queries, q)
        matches = match(posts, query, memory.shared, memory.met)
        dirty = len(matches.met)
        for i in range(len(matches.neighbours)):
            found.neighbours[q, i] = matches.neighbours[i]
            found.similarity[q, i] = matches.similarity[i]

        voted, votes, blends = generate(posts, query, matches, memory.marks)
        best, size = top(blends, found.candidates.shape[1]), 0
        for place in range(len(best)):
            person = found.candidates[q, place] = voted[best[place]]
            if place < places.shape[1] and (places[q, place] or person in wanted[q]):
                row = all_out[used + size]
                found.described[q, size], chosen[size] = place, person
                row.blend, size = blends[best[place]], size + 1
                for source in range(SOURCES):
                    row.votes[source] = votes[best[place], source]
        found.sizes[q, 0], found.sizes[q, 1] = len(best), size
        found.sizes[q, 2] = len(matches.neighbours)

        people, out = chosen[:size], all_out[used : used + size]
        read_histories(posts, people, query.now, matches.shared, past)
        presence.activity(past, out)
        presence.rhythm(past, out)
        wait_features(past, days_waited(query), out)
        topic.terms(past, query.kinds, matches, out)
        to_users(vectors, embed(vectors, query.terms, query.kinds, embedding), people, out)
        of_asker = threads_of_asker(posts, query)
        closeness(past, of_asker, by_terms, embedding, out)
        if len(of_text):
            closeness(past, of_asker, by_text, query.embedding, of_text[used : used + size])
        answer_text(posts, query.terms, matches, past, memory.term_weights, out)
        habits.habits(posts.answers, query.now, past, out)
        habits.asking(posts, query.now, matches, people, out)
        context(posts, query, matches, memory.marks, out)
        used += size
    return matches
