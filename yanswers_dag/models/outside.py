"""Runs a scorer from outside the package where it cannot see the future."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from yanswers_dag.errors import YanswersError
from yanswers_dag.index.containers import GrowableArray
from yanswers_dag.index.frames import authors_of, name_people, tokenise_tables
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import Tokenised, text_of
from yanswers_dag.models import timeline
from yanswers_dag.models.plugins import by_name, load_class, reporting_faults
from yanswers_dag.models.registry import METHODS
from yanswers_dag.models.scorer import Past, Ranked, Request, Scorer
from yanswers_dag.posts import Answer, Post, Question, author_of


def outside_scorer(method: str, registered: Sequence[str]) -> Scorer:
    """`method` is `MODULE:NAME`, or the NAME of one of those registered."""
    places = by_name(registered)
    if ":" not in method and method not in places:
        names = ", ".join(map(repr, [*METHODS, *places]))
        raise YanswersError(f"There is no method {method!r}. Give MODULE:NAME, or one of {names}.")
    found = load_class(place := places.get(method, method))
    if not (isinstance(found, type) and issubclass(found, Scorer)):
        raise YanswersError(f"{place} must be a subclass of yanswers_dag.Scorer.")
    if found.__abstractmethods__:
        raise YanswersError(f"{place} needs a method `score(self, request)`.")
    return Sealed(found, place)


class Sealed(Scorer):
    """Gives a scorer tables and an index of its own, which get each post when its time comes."""

    def __init__(self, make: Callable[[], Scorer], name: str) -> None:
        self._make, self._name = make, name

    def fit(self, past: Past) -> None:
        self._whole, tables = past, past.read_tables()
        earlier = timeline.tables_before(*tables, past.until)
        self._own = replace(past, index=PostIndex(), read_tables=lambda: earlier)
        width = past.index.text_embeddings.store.shape[1]
        self._own.index.text_embeddings = GrowableArray(np.int8, width)
        self._add(tokenise_tables(*earlier))
        name_people(self._own.index, authors_of(*earlier))
        self._coming = timeline.events_from(*tables, past.until)[::-1]
        self._questions = {
            post.question_id: post for *_, post in self._coming if isinstance(post, Question)
        }
        self._expected = {post.answer_id for *_, post in self._coming if isinstance(post, Answer)}
        self._now = past.until
        with reporting_faults(self._name):
            self._scorer = self._make()
            self._scorer.fit(self._own)
        self.scores_are_chances = self._scorer.scores_are_chances

    def observe(self, post: Post) -> None:
        events = list(timeline.events_of(post))
        if isinstance(post, Answer):
            if post.accepted and self._has_come(post):
                del events[0]  # Only the acceptance is news.
            self._expected.add(post.answer_id)
            # A wrong clock must not bring an answer before its question.
            index = self._whole.index
            asked_at = index.questions.store["at"][
                index.question_rows.find(keys_of([post.question_id]))
            ]
            events = [each._replace(at=max(each.at, asked_at[0])) for each in events]
        for event in events:
            bisect.insort_left(self._coming, event, key=lambda each: (-each.at, -each.kind))

    def _has_come(self, answer: Answer) -> bool:
        is_shown = self._own.index.answer_rows.find(keys_of([answer.answer_id]))[0] >= 0
        return is_shown or answer.answer_id in self._expected

    def score(self, request: Request) -> Ranked:
        now = request.query.now
        if now < self._now:  # It cannot forget what it has seen since.
            self.fit(self._whole)
        while self._coming and self._coming[-1].at < now:
            self._show(self._coming.pop().post)
        self._now = now

        index, question = self._own.index, request.question
        if request.is_stored:
            question = self._questions[question.question_id]
        query = Query.of_new(index, Tokenised.of(question), request.query.embedding, now)
        query = query._replace(now=now, asked_at=request.query.asked_at)
        with reporting_faults(self._name):
            ranked = self._scorer.rank(Request(self._own, question, query, request.k))
        people = request.past.index.person_rows.find(index.person_rows.keys.store[ranked.people])
        # The raw crawl may be ahead of the router, which does not know its newest people.
        return Ranked(people[people >= 0], ranked.scores[people >= 0])

    def _show(self, post: Post) -> None:
        self._add(Tokenised.of(post))
        if user_id := text_of(author_of(post)[0]):
            self._own.index.name_people([user_id], [None])
        with reporting_faults(self._name):
            self._scorer.observe(post)

    def _add(self, posts: Tokenised) -> None:
        whole, keys = self._whole.index, posts.questions["key"]
        self._own.index.add(posts)
        embeddings = whole.text_embeddings.store[whole.question_rows.find(keys)]
        self._own.index.set_text_embeddings(keys, embeddings)
        self._own.follow(posts)
