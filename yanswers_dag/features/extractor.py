"""The candidates for a question and their features: the one path for training and routing."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.embeddings.space import QuestionEmbeddings
from yanswers_dag.features import habits, presence, topic
from yanswers_dag.features.closeness import CLOSENESS, TEXT_CLOSENESS, closeness, threads_of_asker
from yanswers_dag.features.context import CONTEXT, context
from yanswers_dag.features.history import Histories
from yanswers_dag.index.columns import AS_IS
from yanswers_dag.index.query import Query
from yanswers_dag.retrieval.candidates import CANDIDATES, VOTES, CandidateGenerator
from yanswers_dag.retrieval.matching import Matcher

GROUPS = {
    "votes": VOTES,
    "activity": presence.ACTIVITY,
    "rhythm": presence.RHYTHM,
    "terms": topic.TERMS,
    "closeness": CLOSENESS,
    "habits": habits.HABITS,
    "asking": habits.ASKING,
    "context": CONTEXT,
}
FEATURES = [name for group in GROUPS.values() for name in group.names]


class Extracted(NamedTuple):
    people: np.ndarray
    features: np.ndarray
    groups: dict[str, np.ndarray]  # The features by name, before any logarithm.
    term_counts: np.ndarray  # For each candidate and term, the questions that they answered,
    since_term: np.ndarray  # and the days since the last.


class FeatureExtractor:
    """Reuses its working memory, so each thread needs its own."""

    def __init__(self, embeddings: QuestionEmbeddings) -> None:
        self.index, self.embeddings = embeddings.index, embeddings
        self.matcher, self._generator = Matcher(), CandidateGenerator()
        self.histories = Histories.room_for(CANDIDATES)
        # It comes last, so that `FEATURES` names the same columns with or without it.
        self._groups = GROUPS | ({"text_closeness": TEXT_CLOSENESS} if embeddings.has_text else {})
        floors = np.concatenate([group.floors for group in self._groups.values()])
        self._logged, self._floors = floors != AS_IS, np.maximum(floors, np.float32(1e-6))

    def candidates(self, query: Query, size: int = CANDIDATES) -> tuple[np.ndarray, np.ndarray]:
        """The candidates, likeliest first, and their votes."""
        self.matcher.match(self.index, query)
        return self._generator.pick(self.index, query, self.matcher, size)

    def extract(self, query: Query, people: np.ndarray, votes: np.ndarray) -> Extracted:
        """The features of any part of the last `candidates`."""
        index, matcher = self.index, self.matcher
        if len(people) > len(self.histories.sizes):
            self.histories = Histories.room_for(len(people))
        past = self.histories
        past.read(index, people, query.now, matcher)

        out = {name: group.blank(len(people)) for name, group in self._groups.items()}
        counts = np.zeros((len(people), len(query.terms)), np.int32)
        since = np.zeros(counts.shape, np.float32)
        by = index.questions_by.arrays, index.answers_by.arrays
        posts = index.questions.store, index.answers.store
        VOTES.matrix(out["votes"])[:] = votes
        presence.activity(past.sizes, past.totals, past.ages, out["activity"])
        presence.rhythm(past.sizes, past.ages, out["rhythm"])
        topic.terms(
            past.sizes,
            past.ages,
            past.shared,
            query.kinds,
            matcher.frequency,
            matcher.searched,
            counts,
            since,
            out["terms"],
        )
        self._closeness(
            query, people, threads_of_asker(*by, *posts, query.asker, query.asked_at), out
        )
        habits.habits(
            *posts,
            index.debuts.store,
            query.now,
            query.asked_at,
            query.asker,
            query.words,
            past.sizes,
            past.answers,
            out["habits"],
        )
        habits.asking(
            *by,
            index.answers_to.arrays,
            *posts,
            query.now,
            matcher.shared,
            matcher.weights,
            people,
            out["asking"],
        )

        CONTEXT.matrix(out["context"])[:] = context(index, query, matcher)

        raw = np.concatenate(
            [group.matrix(out[name]) for name, group in self._groups.items()], axis=1
        )
        features = np.where(self._logged, np.log(np.abs(raw) + self._floors), raw)
        return Extracted(people, features, out, counts, since)

    def _closeness(
        self, query: Query, people: np.ndarray, of_asker: np.ndarray, out: dict[str, np.ndarray]
    ) -> None:
        embeddings, past = self.embeddings, self.histories
        threads = past.sizes, past.ages, past.threads, of_asker
        embedding, direction = embeddings.of_terms(query.terms, query.kinds)
        closeness(*threads, embeddings.by_terms.store, embedding, out["closeness"])
        out["closeness"]["to_user"] = (embeddings.of_users(people) * direction).sum(axis=1)
        out["closeness"]["distinctness"] = (direction @ direction) ** 0.5
        if embeddings.has_text:
            of_text = embeddings.of_text(query.embedding)
            closeness(*threads, embeddings.by_text.store, of_text, out["text_closeness"])
