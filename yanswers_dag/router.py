"""Names the people to ask about a question, from a home's last build and what came since."""

import os
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from threadpoolctl import ThreadpoolController

from yanswers_dag.community.barred import Barred
from yanswers_dag.embeddings.encoder import encoder_in, passage
from yanswers_dag.embeddings.space import QuestionEmbeddings, TermSpace
from yanswers_dag.errors import YanswersError
from yanswers_dag.features import paper
from yanswers_dag.features.extractor import FeatureExtractor
from yanswers_dag.home import Home
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import Tokenised, labels_of, seconds, text_of
from yanswers_dag.models.clusters import Cascade
from yanswers_dag.models.layout import (
    CASCADE_FILE,
    ENCODER_FOLDER,
    INDEX_FOLDER,
    LAYOUT,
    RANKER_FILE,
    SPACE_FILE,
)
from yanswers_dag.models.ranker import LARGEST_POOL, Ranker
from yanswers_dag.models.reasons import reasons_for
from yanswers_dag.plurals import count
from yanswers_dag.posts import Answer, Question
from yanswers_dag.retrieval.candidates import CANDIDATES
from yanswers_dag.store import builds
from yanswers_dag.store.raw import check_format

METHODS = ("ranker", "cascade")
# Data that ends longer ago than this is an archive, and is asked as of its end.
ARCHIVE_AGE = timedelta(days=30)
NO_EMBEDDING = np.zeros(0, np.int8)
HomeLike = str | os.PathLike[str] | Home | None


class ChanceOutOfReach(YanswersError):
    """No pool of sensible size has the chance that was asked for."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    user_id: str
    name: str  # The id, where the source has no names.
    # That this person answers, given that someone other than the asker does within seven days.
    probability: float
    reasons: list[str]
    last_seen_at: datetime


class Router:
    """Not safe to share between threads without a lock."""

    def __init__(self, build: builds.Build, index: PostIndex, barred: Barred) -> None:
        self.build_id = build.fingerprint
        self.revision: int = build.summary["revision"]
        self.community: str = build.summary["community"]
        self.made_up: bool = build.summary["made_up"]
        self.fitted_at = datetime.fromisoformat(build.summary["fitted_at"])
        self._index = index
        self._barred = barred
        self._encoder = encoder_in(build.path / ENCODER_FOLDER)
        self._embeddings = QuestionEmbeddings.load(
            index, TermSpace.load(build.path / SPACE_FILE), build.path
        )
        self._extractor = FeatureExtractor(self._embeddings)
        self._threads = ThreadpoolController().select(user_api="blas")
        self._ranker = Ranker.load(build.path / RANKER_FILE)
        self._cascade = Cascade.load(build.path / CASCADE_FILE)

    @classmethod
    def load(cls, home: HomeLike = None) -> "Router":
        home = Home.find(home)
        check_format(home)
        build = builds.current(home, "router")
        if build is None:
            raise YanswersError(f"{home.path} has no model yet. Build one: {home.command('run')}")
        if build.summary["layout"] != LAYOUT:
            raise YanswersError(
                f"Another version built the model in {home.path}. Rebuild it: {home.command('run')}"
            )
        return cls(build, PostIndex.load(build.path / INDEX_FOLDER), Barred(home))

    @staticmethod
    def latest_build_id(home: HomeLike = None) -> str | None:
        build = builds.current(Home.find(home), "router")
        return build.fingerprint if build else None

    @property
    def data_ends_at(self) -> datetime:
        return datetime.fromtimestamp(self._index.ends_at, UTC)

    def present(self) -> datetime:
        """The moment to ask a new question as of."""
        now, end = datetime.now(UTC), self.data_ends_at
        # A site's clock may run a little ahead of this one.
        return now if now - ARCHIVE_AGE <= end <= now else end

    def notes(self, method: str = "ranker") -> list[str]:
        """What a reader of the suggestions should know about them."""
        notes = []
        if self.made_up:
            notes.append("This is the demo community: its people and posts are made up.")
        if self.data_ends_at < datetime.now(UTC) - ARCHIVE_AGE:
            notes.append(
                f"The data ends on {self.data_ends_at:%Y-%m-%d}, so this is asked as of then."
            )
        if method == "ranker" and not self._ranker.learned:
            notes.append(
                "There is too little history to learn from, so people are ranked by recent "
                "activity and the chances are rough."
            )
        return notes

    def knows(self, question_id: str) -> bool:
        return bool(self._index.question_rows.find(keys_of([str(question_id)]))[0] >= 0)

    def knows_answer(self, answer_id: str) -> bool:
        return bool(self._index.answer_rows.find(keys_of([str(answer_id)]))[0] >= 0)

    def observe(self, post: Question | Answer) -> None:
        """In memory only. Observing a post again updates it."""
        if isinstance(post, Question):
            post_id, user_id, name = post.question_id, post.asker_id, post.asker_name
            content = post.title, post.body, post.category, post.tags
            if (
                all(part is None for part in content)
                and not post.restricted
                and self.knows(post_id)
            ):
                return  # Such as a note that it was closed, which must not wipe its text.
        else:
            post_id, user_id, name = post.answer_id, post.user_id, post.user_name
            if not self.knows(post.question_id):
                raise YanswersError(
                    f"Answer {post_id!r} is to question {post.question_id!r}, "
                    "which is not known. Observe the question first."
                )
        if not text_of(post_id):
            raise YanswersError("A post needs an id to be observed.")
        tokenised = Tokenised.of(post)
        self._index.add(tokenised)
        if isinstance(post, Question):
            if self._encoder:
                self._index.set_text_embeddings(tokenised.questions["key"], self._embedding(post))
            rows = self._index.question_rows.find(tokenised.questions["key"])
            self._embeddings.embed(rows)
            texts = [str(post_id)], [text_of(post.title)], [text_of(post.url)]
            self._index.catalogue.add_questions(rows, *texts)
        else:
            rows = self._index.answer_rows.find(tokenised.answers["key"])
            self._index.catalogue.add_answers(rows, [text_of(post.body)], [post.links])
        if user_id := text_of(user_id):
            self._index.name_people([user_id], [text_of(name)])

    def route(
        self,
        question: Question,
        k: int | None = 5,
        *,
        chance: float | None = None,
        method: str = "ranker",
        at: datetime | None = None,
    ) -> list[Suggestion]:
        """The `k` likeliest answerers, or the smallest pool with that `chance` of holding one.

        `k=None` gives the whole pool. Posts later than `at`, by default the question's own time,
        are not used. Bots, suspended or deleted accounts, and people who have opted out or are
        away are never named.
        """
        if method not in METHODS:
            raise YanswersError(f"The method must be ranker or cascade, not {method!r}.")
        if k is not None and k < 0:
            raise YanswersError(f"k must not be negative, and is {k}.")
        if chance is not None and not 0 < chance < 1:
            raise YanswersError(f"The chance must be between 0 and 1, and is {chance}.")
        if chance is not None and method == "cascade":
            raise YanswersError("Only the ranker can size a pool by chance; the cascade takes k.")
        tokenised = Tokenised.of(question)
        now = seconds(at or question.asked_at)
        if method == "cascade":
            return self._from_cluster(Query.of_new(self._index, tokenised, NO_EMBEDDING, now), k)

        query = Query.of_new(self._index, tokenised, self._embedding(question), now)
        size = CANDIDATES if chance else max(k or 0, CANDIDATES)
        people, votes = self._extractor.candidates(query, size + len(self._barred.refreshed()))
        allowed = self._may_be_named(people, query.now)
        size = max(CANDIDATES, int(np.searchsorted(allowed.cumsum(), k or 0)) + 1)
        extracted = self._extractor.extract(query, people[:size], votes[:size])
        # On a busy machine, waiting for a second thread takes far longer than these small products.
        with self._threads.limit(limits=1):
            ranking = self._ranker.rank(extracted.features, allowed)
        if chance is not None and (k := ranking.pool_size(chance)) is None:
            best = ranking.pool_chances[:LARGEST_POOL]
            raise ChanceOutOfReach(
                f"No pool of up to {LARGEST_POOL} people has a chance of {chance:.0%} to hold an "
                f"answerer. The most that any has is {best.max(initial=0):.0%}."
            )
        chosen = ranking.order[:k]
        reasons = reasons_for(question, tokenised, self._extractor, extracted, chosen)
        return self._suggest(query, extracted.people[chosen], ranking.probabilities[:k], reasons)

    def _may_be_named(self, people: np.ndarray, now: float) -> np.ndarray:
        if not (barred := self._barred.refreshed()):
            return np.ones(len(people), bool)
        # Someone who is away today is not named for a question of last week either.
        now = max(now, time.time())
        named = zip(self._index.ids_of(people), self._index.names_of(people), strict=True)
        return np.array([not barred.includes(id_, name, now) for id_, name in named], bool)

    def _embedding(self, question: Question) -> np.ndarray:
        if self._encoder is None:
            return NO_EMBEDDING
        title, body = text_of(question.title), text_of(question.body)
        return self._encoder.encode(passage(*labels_of(question), title, body))

    def _from_cluster(self, query: Query, k: int | None) -> list[Suggestion]:
        cascade = self._cascade
        path = cascade.tree.paths(paper.of_query(self._index, query), cascade.levels)
        cluster = cascade.pools.narrowest(path)[0]
        rows, questions = cascade.pools.rows_of(cluster), int(cascade.pools.questions[cluster])
        people = self._index.person_rows.find(cascade.pools.people[rows])
        here = self._index.debuts.store["answered"][people] < query.now
        kept = np.flatnonzero((people >= 0) & (people != query.asker) & here)
        kept = kept[: None if k is None else k + len(self._barred.refreshed())]
        kept = kept[self._may_be_named(people[kept], query.now)][:k]
        answers = cascade.pools.answers[rows][kept]
        reasons = [
            [f"answered {number:,} of the {count(questions, 'question')} in this one's cluster"]
            for number in answers.tolist()
        ]
        return self._suggest(query, people[kept], answers / (questions + 1), reasons)

    def _suggest(
        self, query: Query, people: np.ndarray, probabilities: np.ndarray, reasons: list[list[str]]
    ) -> list[Suggestion]:
        index = self._index
        seen = index.last_posts(people, query.now).tolist()
        return [
            Suggestion(user_id, name or user_id, probability, why, datetime.fromtimestamp(at, UTC))
            for user_id, name, probability, why, at in zip(
                index.ids_of(people),
                index.names_of(people),
                probabilities.tolist(),
                reasons,
                seen,
                strict=True,
            )
        ]
