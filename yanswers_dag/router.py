"""Names the people to ask about a question, from a home's last build and what came since."""

import copy
import math
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import tee

import numpy as np
from threadpoolctl import ThreadpoolController

from yanswers_dag.community.barred import Barred
from yanswers_dag.embeddings.encoder import encoder_in, passage
from yanswers_dag.embeddings.encoder_files import ENCODER_FOLDER
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.index.core import core_before
from yanswers_dag.index.post_index import INDEX_FOLDER, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import Tokenised, labels_of, seconds, text_of
from yanswers_dag.models.fits import Fits
from yanswers_dag.models.layout import LAYOUT
from yanswers_dag.models.ranker import LARGEST_POOL, Ranking
from yanswers_dag.models.registry import DEFAULT
from yanswers_dag.models.scorer import Past, Ranked, Request, Scorer, extracted_ahead
from yanswers_dag.posts import ARCHIVE_AGE, Answer, Post, Question, author_of, key_of
from yanswers_dag.raw.observed import Observed
from yanswers_dag.retrieval.experts import Expert, find_experts
from yanswers_dag.retrieval.similar import find_similar
from yanswers_dag.retrieval.threads import Thread
from yanswers_dag.store import builds
from yanswers_dag.store.demo import DEMO_NOTE
from yanswers_dag.store.raw import check_format

NO_EMBEDDING = np.zeros(0, np.int8)
NO_PEOPLE = np.zeros(0, np.int32)
# For fewer questions than this, starting threads takes longer than they save.
WORTH_THREADS = 16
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


@dataclass(frozen=True, slots=True)
class _Options:
    """What the caller of a route wants."""

    k: int | None
    chance: float | None
    method: str
    explain: bool
    spare_core: bool
    min_probability: float = 0

    def __post_init__(self) -> None:
        if self.k is not None and self.k < 0:
            raise YanswersError(f"k must not be negative, and is {self.k}.")
        if self.chance is not None and not 0 < self.chance < 1:
            raise YanswersError(f"The chance must be between 0 and 1, and is {self.chance}.")


class Router:
    """Not safe to share between threads without a lock."""

    def __init__(self, build: builds.Build, index: PostIndex, home: Home) -> None:
        self.build_id = build.fingerprint
        self.revision: int = build.summary["revision"]
        self.community: str = build.summary["community"]
        self.made_up: bool = build.summary["made_up"]
        self.fitted_at = datetime.fromisoformat(build.summary["fitted_at"])
        self.observed = Observed(home, self.knows_post)
        self._home, self._index, self._journal_position = home, index, 0
        self._barred = Barred(home)
        self._encoder = encoder_in(build.path / ENCODER_FOLDER)
        self._threads = ThreadpoolController().select(user_api="blas")
        self._fits = Fits(home, build.path, index, self.fitted_at.timestamp(), self.observed)
        self._scorers = self._fits.published

    @classmethod
    def load(cls, home: HomeLike = None, build: builds.Build | None = None) -> "Router":
        """That build, or else the last, with the posts that the service has taken in since."""
        home = Home.find(home)
        check_format(home)
        build = build or builds.current(home, "router")
        if build is None:
            raise YanswersError(f"{home.path} has no model yet. Build one: {home.command('run')}")
        if build.summary["layout"] != LAYOUT:
            raise YanswersError(
                f"Another version built the model in {home.path}. Rebuild it: {home.command('run')}"
            )
        router = cls(build, PostIndex.load(build.path / INDEX_FOLDER), home)
        if home.journal.exists():
            router.catch_up(*router.missing_posts())
        return router

    @staticmethod
    def latest_build_id(home: HomeLike = None) -> str | None:
        build = builds.current(Home.find(home), "router")
        return build.fingerprint if build else None

    def fitted_before(self, moment: datetime) -> "Router":
        """A router over the same posts, with models that have learned only from earlier ones.

        They are fitted in memory when first used. What either router observes, both know.
        """
        router = copy.copy(self)
        router._scorers = self._fits.before(seconds(moment))
        return router

    @property
    def past(self) -> Past:
        """The index, with the embeddings and the feature extractor of this router's models."""
        return self._scorers.past

    @property
    def data_ends_at(self) -> datetime:
        return datetime.fromtimestamp(self._index.ends_at, UTC)

    def present(self) -> datetime:
        """The moment to ask a new question as of."""
        now, end = datetime.now(UTC), self.data_ends_at
        # A site's clock may run a little ahead of this one.
        return now if now - ARCHIVE_AGE <= end <= now else end

    def notes(self, method: str | None = DEFAULT) -> list[str]:
        """What a reader of the suggestions should know about them."""
        notes = []
        if self.made_up:
            notes.append(DEMO_NOTE)
        if self.data_ends_at < datetime.now(UTC) - ARCHIVE_AGE:
            notes.append(
                f"The data ends on {self.data_ends_at:%Y-%m-%d}, so this is asked as of then."
            )
        return notes + (self._scorers[method].notes() if method else [])

    def knows(self, question_id: str) -> bool:
        return bool(self._index.question_rows.find(keys_of([str(question_id)]))[0] >= 0)

    def knows_post(self, post: Post) -> bool:
        rows = self._index.answer_rows if isinstance(post, Answer) else self._index.question_rows
        return bool(rows.find(keys_of([str(key_of(post)[1])]))[0] >= 0)

    def observe(self, post: Post) -> None:
        """In memory only. Observing a post again updates the fields that it gives."""
        (whole,) = self.observed.complete([post])
        self._take_in(whole)

    def missing_posts(self) -> tuple[list[Post], int]:
        """The journal's posts that this router lacks, and the position after them.

        This is the slow half of catching up. It changes nothing, so it may run beside routes.
        """
        from yanswers_dag.raw.journal import Journal  # A cold route seldom needs it.

        entries = Journal(self._home).missing_from(self.revision, self._journal_position)
        posts = self.observed.complete([entry.post for entry in entries])
        return posts, entries[-1].position if entries else self._journal_position

    def catch_up(self, posts: list[Post], position: int) -> None:
        for post in posts:
            with suppress(YanswersError):  # An answer whose question has since been deleted.
                self._take_in(post)
        self._journal_position = position

    def _take_in(self, post: Post) -> None:
        """The quick half of `observe`, for a post that `observed.complete` has made whole."""
        post_id = key_of(post)[1]
        if not post_id:
            raise YanswersError("A post needs an id to be observed.")
        if isinstance(post, Question):
            row = self._index.question_rows.find(keys_of([post_id]))[0]
            # The raw crawl may since have dropped the version that said so.
            if post.restricted is None and row >= 0 and self._index.restricted.store[row]:
                post = replace(post, restricted=True)
        elif not self.knows(post.question_id):
            raise YanswersError(
                f"Answer {post_id!r} is to question {post.question_id!r}, "
                "which is not known. Observe the question first."
            )
        tokenised = Tokenised.of(post)
        self._index.add(tokenised)
        self.observed.keep(post)
        if self._encoder and isinstance(post, Question):
            self._index.set_text_embeddings(tokenised.questions["key"], self._embedding(post))
        user_id, name = map(text_of, author_of(post))
        if user_id:
            self._index.name_people([user_id], [name])
            self._barred.see(user_id, name)
        self._fits.observe(post, tokenised)

    def route(
        self,
        question: Question,
        k: int | None = 5,
        *,
        chance: float | None = None,
        method: str = DEFAULT,
        at: datetime | None = None,
        explain: bool = True,
        spare_core: bool = False,
    ) -> list[Suggestion]:
        """The `k` likeliest answerers, or the smallest pool with that `chance` of holding one.

        `k=None` gives the whole pool. Nothing is used that came after `at`, by default the
        question's own time, so for a past moment earlier models are fitted first. Bots, suspended
        or deleted accounts, and people who have opted out or are away are never named.
        `spare_core` also leaves out the few who gave half of the last 90 days' answers.
        """
        options = _Options(k, chance, method, explain, spare_core)
        request, scorer = self._request(question, at, options)
        # On a busy machine, waiting for a second thread takes far longer than these small products.
        with self._threads.limit(limits=1):
            return self._suggest(request, scorer, options)

    def route_all(
        self,
        questions: Iterable[Question],
        k: int | None = 5,
        *,
        chance: float | None = None,
        method: str = DEFAULT,
        at: datetime | None = None,
        explain: bool = True,
        spare_core: bool = False,
        min_probability: float = 0,
    ) -> list[list[Suggestion]]:
        """As `route` for each, but on several cores. A `chance` out of reach gives nobody.

        People below `min_probability` are left out, which saves naming and explaining them.
        """
        options, named = _Options(k, chance, method, explain, spare_core, min_probability), []
        questions = list(questions)
        in_threads = method == DEFAULT and len(questions) >= WORTH_THREADS
        asked, to_score = tee(self._request(question, at, options) for question in questions)
        requests = (request for request, _ in asked)
        with self._threads.limit(limits=1):
            ahead = extracted_ahead(requests) if in_threads else requests
            for request, (_, scorer) in zip(ahead, to_score, strict=True):
                try:
                    named.append(self._suggest(request, scorer, options))
                except ChanceOutOfReach:
                    named.append([])
        return named

    def similar(
        self, question: Question, k: int = 5, *, answered: bool = False, at: datetime | None = None
    ) -> list[Thread]:
        """The earlier threads most likely to answer it: with `answered`, only answered ones."""
        moment = at or question.asked_at
        self._barred.refreshed()
        return find_similar(self.past.embeddings, question, k, moment, answered, self._may_be_named)

    def experts(self, topic: str, k: int = 5, *, at: datetime | None = None) -> list[Expert]:
        """Those who know a topic, given as words or a tag. Nobody, if nobody has answered on it."""
        self._barred.refreshed()
        return find_experts(self._index, topic, k, at or self.present(), self._may_be_named)

    def _request(
        self, question: Question, at: datetime | None, options: _Options
    ) -> tuple[Request, Scorer]:
        tokenised, now = Tokenised.of(question), seconds(at or question.asked_at)
        query = Query.of_new(self._index, tokenised, self._embedding(question), now)
        if now <= seconds(question.asked_at) and self._fits.is_replay(query):
            # Where times are whole days, posts with the question's own time include its answers.
            query = query._replace(now=now)
        is_past = query.now < self.past.until
        scorers = self._fits.at_checkpoint(query.now) if is_past else self._scorers
        spared = core_before(self._index, query.now) if options.spare_core else NO_PEOPLE
        k, barred = 0 if options.chance else options.k or 0, len(self._barred.refreshed())
        may_name = partial(self._may_be_named, now=query.now, spared=spared)
        request = Request(scorers.past, question, query, k, may_name, barred + len(spared))
        request.tokenised = tokenised
        return request, scorers[options.method]

    def _may_be_named(
        self, people: np.ndarray, now: float, spared: np.ndarray = NO_PEOPLE
    ) -> np.ndarray:
        """As of the last look at the home's files, which each public call takes once."""
        allowed = ~np.isin(people, spared) if len(spared) else np.ones(len(people), bool)
        if not (barred := self._barred):
            return allowed
        # Someone who is away today is not named for a question of last week either.
        now = max(now, time.time())
        ids = self._index.ids_of(people)
        return allowed & ~np.array([barred.includes(user_id, now) for user_id in ids], bool)

    def _embedding(self, question: Question) -> np.ndarray:
        if self._encoder is None:
            return NO_EMBEDDING
        title, body = text_of(question.title), text_of(question.body)
        return self._encoder.encode(passage(*labels_of(question), title, body))

    def _suggest(self, request: Request, scorer: Scorer, options: _Options) -> list[Suggestion]:
        index, query, ranked = self._index, request.query, scorer.rank(request)
        k = _pool_size(ranked, options.chance, options.method) if options.chance else options.k
        people = ranked.people[: None if k is None else k + request.most_barred + 1]
        places = np.flatnonzero((people != query.asker) & request.may_name(people))[:k]
        probabilities = ranked.scores if scorer.scores_are_chances else ranked.shares
        places = places[probabilities[places] >= options.min_probability]
        people, probabilities = people[places], probabilities[places]
        if not options.explain:
            reasons: list[list[str]] = [[] for _ in places]
        elif ranked.explain:
            reasons = ranked.explain(places)
        else:
            reasons = [[f"scores {s:.3g} by “{options.method}”"] for s in ranked.scores[places]]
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


def _pool_size(ranked: Ranked, chance: float, method: str) -> int:
    if ranked.pool_chances is None:
        raise YanswersError(f"Only the ranker can size a pool by chance; {method} takes k.")
    if (size := Ranking(*ranked[:2], ranked.pool_chances).pool_size(chance)) is None:
        best = ranked.pool_chances[:LARGEST_POOL].max(initial=0)
        raise ChanceOutOfReach(
            f"No pool of up to {LARGEST_POOL} people has a chance of {100 * chance:g}% to hold an "
            f"answerer. The most that any has is {math.floor(100 * best)}%."
        )
    return size
