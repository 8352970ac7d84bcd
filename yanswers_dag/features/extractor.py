"""The candidates for a question and their features: the one path for training and routing."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.embeddings.space import QuestionEmbeddings
from yanswers_dag.features import habits, presence, topic
from yanswers_dag.features.closeness import CLOSENESS, MEANING, closeness, threads_of_asker
from yanswers_dag.features.context import CONTEXT, context
from yanswers_dag.features.history import Histories
from yanswers_dag.index.columns import AS_IS
from yanswers_dag.index.query import Query
from yanswers_dag.retrieval.candidates import CANDIDATES, VOTES, Shortlist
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


class Description(NamedTuple):
    people: np.ndarray
    features: np.ndarray
    groups: dict[str, np.ndarray]  # The features by name, before any logarithm.
    term_counts: np.ndarray  # For each candidate and term, the questions that they answered,
    since_term: np.ndarray  # and the days since the last.


class FeatureExtractor:
    """Reuses its working memory, so keep one a thread."""

    def __init__(self, places: QuestionEmbeddings) -> None:
        self.state, self.places = places.state, places
        self.matcher, self._shortlist = Matcher(), Shortlist()
        self.histories = Histories.room_for(CANDIDATES)
        # It comes last, so that `FEATURES` names the same columns with or without it.
        self._groups = GROUPS | ({"meaning": MEANING} if places.has_meanings else {})
        floors = np.concatenate([group.floors for group in self._groups.values()])
        self._logged, self._floors = floors != AS_IS, np.maximum(floors, np.float32(1e-6))

    def shortlist(self, query: Query, size: int = CANDIDATES) -> tuple[np.ndarray, np.ndarray]:
        """The candidates, likeliest first, and their votes."""
        self.matcher.match(self.state, query)
        return self._shortlist.pick(self.state, query, self.matcher, size)

    def describe(self, query: Query, people: np.ndarray, votes: np.ndarray) -> Description:
        """The features of any part of the last `shortlist`."""
        state, matcher = self.state, self.matcher
        if len(people) > len(self.histories.sizes):
            self.histories = Histories.room_for(len(people))
        past = self.histories
        past.read(state, people, query.now, matcher)

        out = {name: group.blank(len(people)) for name, group in self._groups.items()}
        counts = np.zeros((len(people), len(query.terms)), np.int32)
        since = np.zeros(counts.shape, np.float32)
        by = state.questions_by.arrays, state.answers_by.arrays
        posts = state.questions.store, state.answers.store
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
            state.debuts.store,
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
            state.answers_to.arrays,
            *posts,
            query.now,
            matcher.shared,
            matcher.weights,
            people,
            out["asking"],
        )

        CONTEXT.matrix(out["context"])[:] = context(state, query, matcher)

        raw = np.concatenate(
            [group.matrix(out[name]) for name, group in self._groups.items()], axis=1
        )
        features = np.where(self._logged, np.log(np.abs(raw) + self._floors), raw)
        return Description(people, features, out, counts, since)

    def _closeness(
        self, query: Query, people: np.ndarray, of_asker: np.ndarray, out: dict[str, np.ndarray]
    ) -> None:
        places, past = self.places, self.histories
        threads = past.sizes, past.ages, past.threads, of_asker
        place, direction = places.of_terms(query.terms, query.kinds)
        closeness(*threads, places.table.store, place, out["closeness"])
        out["closeness"]["to_taste"] = (places.tastes_of(people) * direction).sum(axis=1)
        out["closeness"]["distinctness"] = (direction @ direction) ** 0.5
        if places.has_meanings:
            meaning = places.meaning_of(query.embedding)
            closeness(*threads, places.meanings.store, meaning, out["meaning"])
