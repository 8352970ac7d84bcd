"""The index: every post, listed by person, thread and term, in time order.

It keeps no running totals. Features are read from it as of a moment, so training, evaluation and
routing share one piece of code, and a post can be observed late or more than once.
"""

import copy
import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yanswers_dag.community.ends import POSTS_NEEDED, end_of_activity
from yanswers_dag.index.catalogue import Catalogue
from yanswers_dag.index.containers import GrowableArray, HashIndex, Lists, before, gather
from yanswers_dag.index.derived import place_answers, update_people
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.records import ANSWER, DEBUT, PERSON, QUESTION, TIMELINE
from yanswers_dag.index.text import Texts, code_points, hash_each, keys_of
from yanswers_dag.index.tokenised import DAY, HOUR, Tokenised

INDEX_FOLDER = "index"  # In a build.
EVERYONE = 0  # The owner of the lists of all posts.


class Posts(NamedTuple):
    """An index's arrays, as one argument for compiled code. Adding posts may replace them."""

    questions: np.ndarray
    answers: np.ndarray
    timelines: np.ndarray
    answer_terms: np.ndarray
    questions_by: tuple
    questions_with: tuple
    all_questions: tuple
    answers_by: tuple
    answers_to: tuple
    all_answers: tuple


class PostIndex:
    def __init__(self) -> None:
        self.question_rows, self.answer_rows = HashIndex(), HashIndex()
        self.person_rows, self.term_rows = HashIndex(), HashIndex()
        self.questions, self.answers = GrowableArray(QUESTION), GrowableArray(ANSWER)
        self.people, self.letters = GrowableArray(PERSON), GrowableArray(np.uint32)
        self.debuts = GrowableArray(DEBUT)  # For each person.
        self.timelines = GrowableArray(TIMELINE)  # For each item of `answers_by`.
        # Each question's terms, its category first.
        self.terms, self.term_kinds = GrowableArray(np.int32), GrowableArray(np.uint8)
        self.answer_terms = GrowableArray(np.int32)  # Numbered like the questions' terms.
        self.restricted = GrowableArray(bool)  # For each question.
        self.text_embeddings = GrowableArray(np.int8, 0)  # Likewise, if there is an encoder.
        self.questions_by, self.questions_with, self.all_questions = Lists(), Lists(), Lists()
        self.answers_by, self.answers_to, self.all_answers = Lists(), Lists(), Lists()
        self.catalogue = Catalogue()
        self.replaced = 0  # How many posts have been, since it was made or loaded.
        self._end: tuple[tuple, float] = (), 0.0
        self.all_questions.spans.grow_to(1)
        self.all_answers.spans.grow_to(1)

    @property
    def posts(self) -> Posts:
        return Posts(
            self.questions.store,
            self.answers.store,
            self.timelines.store,
            self.answer_terms.store,
            self.questions_by.arrays,
            self.questions_with.arrays,
            self.all_questions.arrays,
            self.answers_by.arrays,
            self.answers_to.arrays,
            self.all_answers.arrays,
        )

    def add(self, tokenised: Tokenised) -> None:
        """Takes in new posts and replaces known ones. Each answer's question must be known.

        The answers' terms are used up: they are the largest array, so they are not copied.
        """
        if len(tokenised.questions):
            self._add_questions(tokenised)
        if len(tokenised.answers):
            self._add_answers(tokenised)

    def set_text_embeddings(self, keys: np.ndarray, embeddings: np.ndarray) -> None:
        """Keeps the sentence embeddings of known questions."""
        self.text_embeddings.store[self.question_rows.find(keys)] = embeddings

    def with_text_embeddings(self, keys: np.ndarray, embeddings: np.ndarray) -> "PostIndex":
        """An index that shares all else with this one, so neither may take more posts."""
        index = copy.copy(self)
        index.text_embeddings = GrowableArray(np.int8, embeddings.shape[1])
        index.text_embeddings.grow_to(self.questions.size)
        index.set_text_embeddings(keys, embeddings)
        return index

    def name_people(self, ids: Texts, names: Texts) -> None:
        """Keeps the text behind people's keys. A missing name leaves the known one."""
        rows = self._people(keys_of(ids))
        for column, texts in (("id", ids), ("name", names)):
            points, bounds = code_points(texts)
            known, keys = self.people.store[column], hash_each(points, bounds)
            fresh, sizes = (keys != 0) & (keys != known["key"][rows]), np.diff(bounds)
            starts = _starts(self.letters.append(points[np.repeat(fresh, sizes)]), sizes[fresh])
            known["key"][rows[fresh]] = keys[fresh]
            known["bounds"][rows[fresh]] = np.column_stack([starts, starts + sizes[fresh]])

    def ids_of(self, people: np.ndarray) -> list[str]:
        return self._texts("id", people)

    def names_of(self, people: np.ndarray) -> list[str]:
        return self._texts("name", people)

    def last_posts(self, people: np.ndarray, now: float) -> np.ndarray:
        """When each of them last posted before `now`; 0 if never."""
        return _last_posts(self.posts, people, now)

    @property
    def ends_at(self) -> float:
        """The time of the latest post, but for any misdated far ahead, or tried on an archive."""
        now = time.time()
        version = now // HOUR, self.questions.size, self.answers.size, self.replaced
        if self._end[0] != version:  # The service asks several times for each route.
            self._end = version, self._end_before(now + DAY)
        return self._end[1]

    def _end_before(self, limit: float) -> float:
        pairs = (self.all_questions, self.questions.store), (self.all_answers, self.answers.store)
        latest = [
            posts["at"][before(lists.arrays, EVERYONE, posts, limit)[-POSTS_NEEDED:]]
            for lists, posts in pairs
        ]
        return end_of_activity(np.concatenate(latest))

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for name, table in _arrays_in(self):
            table.save(folder / f"{name}.npy")
        sizes = {name: table.size for name, table in _arrays_in(self)}
        (folder / "sizes.json").write_text(json.dumps(sizes), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "PostIndex":
        index = cls()
        sizes = json.loads((folder / "sizes.json").read_text(encoding="utf-8"))
        for name, table in _arrays_in(index):
            table.map(folder / f"{name}.npy", sizes[name])
        return index

    def _texts(self, column: str, people: np.ndarray) -> list[str]:
        letters, bounds = self.letters.store.data, self.people.store[column]["bounds"][people]
        return [str(letters[start:end], "utf-32-le") for start, end in bounds.tolist()]

    def _people(self, keys: np.ndarray) -> np.ndarray:
        rows = self.person_rows.add(keys)
        for table in (self.people, self.debuts, self.questions_by.spans, self.answers_by.spans):
            table.grow_to(self.person_rows.keys.size)
        return rows

    def _terms(self, keys: np.ndarray) -> np.ndarray:
        rows = self.term_rows.add(keys)
        self.questions_with.spans.grow_to(self.term_rows.keys.size)
        return rows

    def _add_questions(self, tokenised: Tokenised) -> None:
        posts, terms = tokenised.questions, tokenised.terms
        first_term = self.terms.append(self._terms(terms["key"]))
        self.term_kinds.append(terms["kind"])
        order = np.lexsort((posts["key"], posts["at"]))
        starts = _starts(first_term, posts["terms"])[order]
        texts = _starts(self.catalogue.utf8.append(tokenised.shown), posts["shown"].sum(axis=1))
        posts = posts.take(order)
        rows = self.question_rows.add(posts["key"])
        self.catalogue.add_questions(rows, posts, texts[order])
        known = rows[rows < self.questions.size]
        self.replaced += len(known)
        former = self.questions.store["author"][known]
        for lists, owners, listed in self._question_links(known):
            lists.remove(owners, listed)

        for table in (self.questions, self.restricted, self.text_embeddings, self.answers_to.spans):
            table.grow_to(self.question_rows.keys.size)
        store = self.questions.store
        for column in ("at", "key", "terms", "words", "sentences"):
            store[column][rows] = posts[column]
        self.restricted.store[rows] = posts["restricted"]
        store["first_term"][rows], store["author"][rows] = starts, self._people(posts["author"])
        for lists, owners, listed in self._question_links(rows):
            lists.add(owners, listed, self.questions)
        self._update_derived(known, np.append(former, store["author"][rows]))

    def _add_answers(self, tokenised: Tokenised) -> None:
        posts = tokenised.answers
        first_term = self.answer_terms.take_over(tokenised.answer_terms)
        _renumber(self.answer_terms.rows[first_term:], self._terms(tokenised.vocabulary))
        starts = _starts(first_term, posts["terms"])
        threads = self.question_rows.find(posts["thread"])
        at = np.maximum(posts["at"], self.questions.store["at"][threads])
        order = np.lexsort((posts["key"], at)).astype(np.int32)
        rows = self.answer_rows.add(posts["key"][order])
        known = rows[rows < self.answers.size]
        self.catalogue.add_links(tokenised.pointers, self.answer_rows, known)
        self.replaced += len(known)
        former = self.answers.store[known]
        for lists, owners, listed in self._answer_links(known):
            lists.remove(owners, listed)

        self.answers.grow_to(self.answer_rows.keys.size)
        store = self.answers.store
        store["at"][rows], store["thread"][rows] = at[order], threads[order]
        store["key"][rows], store["chars"][rows] = posts["key"][order], posts["chars"][order]
        store["first_term"][rows], store["terms"][rows] = starts[order], posts["terms"][order]
        store["accepted_at"][rows] = np.maximum(posts["accepted_at"], at)[order]
        store["author"][rows] = self._people(posts["author"][order])
        del starts, at, order  # The lists below take as much memory again.
        for lists, owners, listed in self._answer_links(rows):
            lists.add(owners, listed, self.answers)
        # With counts, NumPy sorts instead of hashing, which is far quicker here.
        touched, _ = np.unique(np.append(former["thread"], threads), return_counts=True)
        self._update_derived(touched, np.append(former["author"], store["author"][rows]))

    def _question_links(self, rows: np.ndarray) -> Iterable[tuple[Lists, np.ndarray, np.ndarray]]:
        if not len(rows):
            return
        posts = self.questions.store[rows]
        yield self.all_questions, np.full_like(rows, EVERYONE), rows
        yield self.questions_by, posts["author"].copy(), rows
        terms = gather(self.terms.store, posts["first_term"].copy(), posts["terms"].copy())
        yield self.questions_with, terms, np.repeat(rows, posts["terms"])

    def _answer_links(self, rows: np.ndarray) -> Iterable[tuple[Lists, np.ndarray, np.ndarray]]:
        if not len(rows):
            return
        yield self.all_answers, np.full_like(rows, EVERYONE), rows
        yield self.answers_by, self.answers.store["author"][rows], rows
        yield self.answers_to, self.answers.store["thread"][rows], rows

    def _update_derived(self, threads: np.ndarray, people: np.ndarray) -> None:
        posts = self.questions.store, self.answers.store
        changed = np.zeros(self.people.size + 1, bool)  # The last is the unknown person, -1.
        changed[people] = True
        place_answers(
            self.answers_to.arrays, *posts, threads, np.zeros(len(changed), np.int32), changed
        )
        self.timelines.grow_to(self.answers_by.items.size)
        update_people(
            self.answers_by.arrays,
            self.answers.store,
            np.flatnonzero(changed[:-1]),
            self.debuts.store,
            self.timelines.store,
        )


def _starts(first: int, sizes: np.ndarray) -> np.ndarray:
    return first + np.cumsum(sizes) - sizes


def _arrays_in(container: object, prefix: str = "") -> Iterator[tuple[str, GrowableArray]]:
    for name, part in vars(container).items():
        if isinstance(part, GrowableArray):
            yield prefix + name, part
        elif isinstance(part, HashIndex | Lists | Catalogue):
            yield from _arrays_in(part, f"{prefix}{name}.")


@kernel
def _renumber(numbers: np.ndarray, new: np.ndarray) -> None:
    """In place: NumPy's indexing would make two copies of the index's largest array."""
    for i in range(len(numbers)):
        numbers[i] = new[numbers[i]]


@kernel
def _last_posts(posts: Posts, people: np.ndarray, now: float) -> np.ndarray:
    questions_by, answers_by = posts.questions_by, posts.answers_by
    questions, answers = posts.questions, posts.answers
    times = np.zeros(len(people))
    for i in range(len(people)):
        for question in before(questions_by, people[i], questions, now)[-1:]:
            times[i] = questions[question].at
        for answer in before(answers_by, people[i], answers, now)[-1:]:
            times[i] = max(times[i], answers[answer].at)
    return times
