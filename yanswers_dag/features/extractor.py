"""The candidates for a question and their features: the one path for training and routing."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.embeddings.space import QuestionEmbeddings
from yanswers_dag.features import habits, presence, topic
from yanswers_dag.features.answer_text import ANSWER_TEXT, answer_text
from yanswers_dag.features.closeness import CLOSENESS, COSINES, closeness, threads_of_asker
from yanswers_dag.features.context import CONTEXT, context
from yanswers_dag.features.history import Histories, read_histories
from yanswers_dag.features.wait import WAIT, wait_features
from yanswers_dag.index.columns import Columns
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import Posts
from yanswers_dag.index.query import Query, days_waited
from yanswers_dag.retrieval.candidates import CANDIDATES, SOURCES, VOTES, generate, top
from yanswers_dag.retrieval.matching import Matcher, Matches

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


class Extracted(NamedTuple):
    people: np.ndarray
    features: np.ndarray


class FeatureExtractor:
    """Reuses its working memory, so each thread needs its own."""

    def __init__(self, embeddings: QuestionEmbeddings) -> None:
        self.index, self.embeddings = embeddings.index, embeddings
        self.matcher, self.histories = Matcher(), Histories.room_for(CANDIDATES)
        # Zeros for each person and each term, which kernels borrow as look-up tables.
        self._marks, self._term_weights = np.zeros(0, np.int32), np.zeros(0, np.uint16)

    def candidates(self, query: Query, size: int = CANDIDATES) -> tuple[np.ndarray, np.ndarray]:
        """The candidates, likeliest first, and their votes."""
        index = self.index
        if len(self._marks) < index.people.size:
            self._marks = np.zeros(len(index.people.store), np.int32)
        if len(self._term_weights) < index.term_rows.keys.size:
            self._term_weights = np.zeros(len(index.term_rows.keys.store), np.uint16)
        matches = self.matcher.match(index, query)
        people, votes = generate(index.posts, query, matches, self._marks)
        best = top(votes[:, -1], size)
        return people[best], votes.take(best, axis=0)

    def extract(self, query: Query, people: np.ndarray, votes: np.ndarray) -> Extracted:
        """The features of any part of the last `candidates`."""
        if len(people) > len(self.histories.sizes):
            self.histories = Histories.room_for(len(people))
        embeddings, past, out = self.embeddings, self.histories, COLUMNS.blank(len(people))
        embedding, direction = embeddings.of_terms(query.terms, query.kinds)
        out["to_user"] = np.einsum("ij,j->i", embeddings.of_users(people), direction)
        out["distinctness"] = (direction @ direction) ** 0.5
        of_asker = _extract(
            self.index.posts,
            query,
            self.matcher.matches,
            people,
            votes,
            embeddings.by_terms.store,
            embedding,
            past,
            self._marks,
            self._term_weights,
            out,
        )
        features = COLUMNS.matrix(out)
        if embeddings.has_text:
            out, embedding = COSINES.blank(len(people)), embeddings.of_text(query.embedding)
            closeness(past, of_asker, embeddings.by_text.store, embedding, out)
            features = np.hstack([features, COSINES.matrix(out)])
        return Extracted(people, features)


@kernel
def _extract(
    posts: Posts,
    query: Query,
    matches: Matches,
    people: np.ndarray,
    votes: np.ndarray,
    embeddings: np.ndarray,
    embedding: np.ndarray,
    past: Histories,
    marks: np.ndarray,
    term_weights: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    """One call for all groups, so that the GIL is free throughout. Returns the asker's threads."""
    for c in range(len(out)):
        for source in range(SOURCES):
            out[c].votes[source] = votes[c, source]
        out[c].blend = votes[c, SOURCES]
    read_histories(posts, people, query.now, matches.shared, past)
    of_asker = threads_of_asker(posts, query)
    presence.activity(past, out)
    presence.rhythm(past, out)
    wait_features(past, days_waited(query), out)
    topic.terms(past, query.kinds, matches, out)
    closeness(past, of_asker, embeddings, embedding, out)
    answer_text(posts, query.terms, matches, past, term_weights, out)
    habits.habits(posts.answers, query.now, past, out)
    habits.asking(posts, query.now, matches, people, out)
    context(posts, query, matches, marks, out)
    return of_asker
