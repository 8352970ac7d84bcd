"""The candidates for a question and their features: the one path for training and routing."""

from typing import NamedTuple

import numpy as np

from yanswers_dag.features import habits, presence, topic
from yanswers_dag.features.candidates import CANDIDATES, VOTES, Shortlist
from yanswers_dag.features.columns import AS_IS, Columns
from yanswers_dag.features.containers import before
from yanswers_dag.features.digest import DAY
from yanswers_dag.features.history import Histories
from yanswers_dag.features.matching import Matcher
from yanswers_dag.features.query import Query
from yanswers_dag.features.space import Places
from yanswers_dag.features.text import TAG

# The same for every candidate; it tells the ranker how far to trust the rest.
CONTEXT = Columns(
    words=1.0,
    tags=1.0,
    asker_questions=1.0,
    asker_answers=1.0,
    nearest=0.05,
    category_share=1e-3,
    hour=(AS_IS,) * 2,
)
GROUPS = {
    "votes": VOTES,
    "activity": presence.ACTIVITY,
    "rhythm": presence.RHYTHM,
    "terms": topic.TERMS,
    "closeness": topic.CLOSENESS,
    "habits": habits.HABITS,
    "asking": habits.ASKING,
    "context": CONTEXT,
}
FEATURES = [name for group in GROUPS.values() for name in group.names]
_FLOORS = np.concatenate([group.floors for group in GROUPS.values()])
_LOGGED = _FLOORS != AS_IS


class Description(NamedTuple):
    people: np.ndarray
    features: np.ndarray
    groups: dict[str, np.ndarray]  # The features by name, before any logarithm.
    term_counts: np.ndarray  # For each candidate and term, the questions that they answered,
    since_term: np.ndarray  # and the days since the last.


class Describer:
    """Reuses its working memory, so keep one a thread."""

    def __init__(self, places: Places) -> None:
        self.state, self.places = places.state, places
        self.matcher, self._shortlist = Matcher(), Shortlist()
        self.histories = Histories.room_for(CANDIDATES)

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

        out = {name: group.blank(len(people)) for name, group in GROUPS.items()}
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
        place, direction = self.places.of_terms(query.terms, query.kinds)
        out["closeness"]["to_taste"] = (self.places.tastes_of(people) * direction).sum(axis=1)
        out["closeness"]["distinctness"] = (direction @ direction) ** 0.5
        topic.closeness(
            past.sizes, past.ages, past.threads, self.places.table.store, place, out["closeness"]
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

        CONTEXT.matrix(out["context"])[:] = self._context(query)

        raw = np.concatenate(
            [GROUPS[name].matrix(records) for name, records in out.items()], axis=1
        )
        features = np.where(
            _LOGGED, np.log(np.abs(raw) + np.maximum(_FLOORS, np.float32(1e-6))), raw
        )
        return Description(people, features, out, counts, since)

    def _context(self, query: Query) -> list[float]:
        state, matcher = self.state, self.matcher
        hour = 2 * np.pi * query.now / DAY
        return [
            query.words,
            int(np.count_nonzero(query.kinds == TAG)),
            len(
                before(
                    state.questions_by.arrays, query.asker, state.questions.store, query.asked_at
                )
            ),
            len(before(state.answers_by.arrays, query.asker, state.answers.store, query.asked_at)),
            matcher.likeness[:1].sum(),
            matcher.frequency[0] / (matcher.searched + 1),
            np.sin(hour),
            np.cos(hour),
        ]
