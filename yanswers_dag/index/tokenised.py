"""Tokenised posts: ids and text turned into the numbers that the index holds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from yanswers_dag.errors import YanswersError
from yanswers_dag.index.containers import HashIndex
from yanswers_dag.index.text import (
    BODY,
    CATEGORY,
    MAX_ANSWER_CHARS,
    MAX_ANSWER_TERMS,
    MAX_TAGS,
    MAX_TERMS,
    TAG,
    TERM,
    TITLE,
    code_points,
    find_answer_terms,
    find_terms,
    keys_of,
)
from yanswers_dag.posts import UNCATEGORISED, Answer, Question

HOUR, DAY = 3600.0, 86400.0
# Archives do not say when an answer was accepted.
ACCEPT_DELAY = 2 * DAY

QUESTION = np.dtype(
    [
        ("key", "u8"),
        ("at", "f8"),
        ("author", "u8"),
        ("terms", "i4"),
        ("words", "i4"),
        ("sentences", "i4"),
        ("restricted", "?"),
    ]
)
ANSWER = np.dtype(
    [
        ("key", "u8"),
        ("at", "f8"),
        ("author", "u8"),
        ("thread", "u8"),
        ("accepted_at", "f8"),
        ("chars", "i4"),
        ("terms", "i4"),
    ]
)
Column = Any  # A list or an array, one value a post.


def seconds(moment: datetime) -> float:
    if not isinstance(moment, datetime):
        raise YanswersError(f"A post's time must be a datetime, not {moment!r}.")
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def text_of(value: object) -> str:
    """Ids and labels are text even where a caller holds numbers, and pandas' NaN is no value."""
    return "" if value is None or value != value else str(value)


def labels_of(question: Question) -> tuple[str, list[str]]:
    """The category and tags, tidied and with the same defaults as a stored question's."""
    given = question.tags
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    category, *tags = (
        normalize("NFC", text_of(each)).strip() for each in (question.category, *several)
    )
    tags = [tag for tag in tags if tag]
    return category or next(iter(tags), UNCATEGORISED), tags


@dataclass
class Tokenised:
    questions: np.ndarray = field(default_factory=lambda: np.zeros(0, QUESTION))
    terms: np.ndarray = field(default_factory=lambda: np.zeros(0, TERM))
    answers: np.ndarray = field(default_factory=lambda: np.zeros(0, ANSWER))
    # Answers have far more words than questions, so theirs are positions in `vocabulary`.
    answer_terms: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    vocabulary: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))

    @classmethod
    def of_questions(
        cls,
        ids: Column,
        at: Column,
        askers: Column,
        categories: Column,
        tags: Column,
        titles: Column,
        bodies: Column,
        restricted: Column,
    ) -> "Tokenised":
        pieces, kinds = [], []
        for category, some_tags, title, body in zip(categories, tags, titles, bodies, strict=True):
            kept = some_tags[:MAX_TAGS]
            pieces += [category, *kept, title, body]
            kinds += [CATEGORY, *[TAG] * len(kept), TITLE, BODY]
        points, bounds = code_points([piece.lower() for piece in pieces])
        terms = np.empty(len(ids) * MAX_TERMS, TERM)
        sizes = np.zeros((len(ids), 3), np.int32)
        used = find_terms(points, bounds, np.array(kinds, np.uint8), terms, sizes)
        rows = np.zeros(len(ids), QUESTION)
        rows["key"], rows["at"], rows["author"] = keys_of(ids), at, keys_of(askers)
        rows["restricted"] = restricted
        rows["terms"], rows["words"], rows["sentences"] = sizes.T
        return cls(questions=rows, terms=terms[:used].copy())

    @classmethod
    def of_answers(
        cls,
        ids: Column,
        at: Column,
        users: Column,
        threads: Column,
        accepted: Column,
        accepted_at: Column,
        chars: Column,
        bodies: Column,
    ) -> "Tokenised":
        """`accepted_at` is NaN where it is not known. `bodies` may be cut short of `chars`."""
        rows = np.zeros(len(ids), ANSWER)
        rows["key"], rows["author"], rows["thread"] = map(keys_of, (ids, users, threads))
        rows["at"], rows["chars"] = at, chars
        when = np.where(np.isnan(accepted_at), rows["at"] + ACCEPT_DELAY, accepted_at)
        rows["accepted_at"] = np.where(accepted, when, np.inf)
        points, bounds = code_points([body[:MAX_ANSWER_CHARS].lower() for body in bodies])
        keys, sizes = np.empty(len(ids) * MAX_ANSWER_TERMS, np.uint64), np.zeros(len(ids), np.int32)
        used, vocabulary = find_answer_terms(points, bounds, keys, sizes), HashIndex()
        rows["terms"], terms = sizes, vocabulary.add(keys[:used])
        return cls(answers=rows, answer_terms=terms, vocabulary=vocabulary.keys.rows.copy())

    @classmethod
    def of(cls, post: Question | Answer) -> "Tokenised":
        if isinstance(post, Question):
            category, tags = labels_of(post)
            return cls.of_questions(
                [str(post.question_id)],
                [seconds(post.asked_at)],
                [text_of(post.asker_id)],
                [category],
                [tags],
                [text_of(post.title)],
                [text_of(post.body)],
                [bool(post.restricted)],
            )
        return cls.of_answers(
            [str(post.answer_id)],
            [seconds(post.answered_at)],
            [text_of(post.user_id)],
            [str(post.question_id)],
            [bool(post.accepted)],
            [
                seconds(post.accepted_at)
                if post.accepted_at and text_of(post.accepted_at)
                else np.nan
            ],
            [len(text_of(post.body))],
            [text_of(post.body)],
        )

    @classmethod
    def joined(cls, parts: Iterable["Tokenised"]) -> "Tokenised":
        """Holds one part at a time. Unlike an array, a `bytearray` grows without being copied."""
        buffers, vocabulary = [bytearray() for _ in range(4)], HashIndex()
        for part in parts:
            answer_terms = vocabulary.add(part.vocabulary)[part.answer_terms]
            columns = part.questions, part.terms, part.answers, answer_terms
            for buffer, column in zip(buffers, columns, strict=True):
                buffer += column.tobytes()
        kinds = QUESTION, TERM, ANSWER, np.dtype(np.int32)
        questions, terms, answers, answer_terms = (
            np.frombuffer(buffer, kind) for buffer, kind in zip(buffers, kinds, strict=True)
        )
        return cls(questions, terms, answers, answer_terms, vocabulary.keys.rows)

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Tokenised":
        with np.load(path) as arrays:
            return cls(**arrays)
