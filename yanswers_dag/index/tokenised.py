"""Tokenised posts: ids and text turned into the numbers that the index holds."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from yanswers_dag.errors import YanswersError
from yanswers_dag.index.catalogue import POINTER, pointers_of
from yanswers_dag.index.containers import HashIndex
from yanswers_dag.index.text import (
    BODY,
    CATEGORY,
    MAX_ANSWER_TERMS,
    MAX_TAGS,
    MAX_TERMS,
    TAG,
    TERM,
    TITLE,
    Texts,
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
        ("title", "u8"),  # In lower case.
        ("restricted", "?"),
        ("shown", "i4", 3),  # The bytes in its id, title and URL.
        ("terms", "i4"),
        ("words", "i4"),
        ("sentences", "i4"),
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


class Tokenised(NamedTuple):
    questions: np.ndarray = np.zeros(0, QUESTION)
    terms: np.ndarray = np.zeros(0, TERM)
    shown: np.ndarray = np.zeros(0, np.uint8)  # Each question's id, title and URL, as UTF-8.
    answers: np.ndarray = np.zeros(0, ANSWER)
    pointers: np.ndarray = np.zeros(0, POINTER)
    # Answers have far more words than questions, so theirs are positions in `vocabulary`.
    answer_terms: np.ndarray = np.zeros(0, np.int32)
    vocabulary: np.ndarray = np.zeros(0, np.uint64)

    @classmethod
    def of_questions(
        cls, rows: np.ndarray, pieces: Texts, kinds: np.ndarray, shown: bytes
    ) -> "Tokenised":
        """Fills in the counts of the `rows`. The `pieces` are as `find_terms` takes them."""
        terms, sizes = np.empty(len(rows) * MAX_TERMS, TERM), np.zeros((len(rows), 3), np.int32)
        used = find_terms(*code_points(pieces), kinds.astype(np.uint8), terms, sizes)
        rows["terms"], rows["words"], rows["sentences"] = sizes.T
        return cls(rows, terms[:used], np.frombuffer(shown, np.uint8))

    @classmethod
    def of_answers(
        cls, rows: np.ndarray, accepted: np.ndarray, bodies: Texts, links: tuple[np.ndarray, Texts]
    ) -> "Tokenised":
        """`accepted_at` is NaN in the `rows` where it is not known. `bodies` are in lower case."""
        when = rows["accepted_at"]
        when = np.where(np.isnan(when), rows["at"] + ACCEPT_DELAY, when)
        rows["accepted_at"] = np.where(accepted, when, np.inf)
        text, vocabulary = code_points(bodies), HashIndex()
        keys = np.empty(len(rows) * MAX_ANSWER_TERMS, np.uint64)
        sizes = np.zeros(len(rows), np.int32)
        terms = vocabulary.add(keys[: find_answer_terms(*text, keys, sizes)])
        rows["terms"], pointers = sizes, pointers_of(rows["key"], *text, links)
        return cls(
            answers=rows, pointers=pointers, answer_terms=terms, vocabulary=vocabulary.keys.rows
        )

    @classmethod
    def of(cls, post: Question | Answer) -> "Tokenised":
        return cls._of_question(post) if isinstance(post, Question) else cls._of_answer(post)

    @classmethod
    def _of_question(cls, post: Question) -> "Tokenised":
        (category, tags), title = labels_of(post), text_of(post.title)
        texts = str(post.question_id), title, text_of(post.url)
        shown = [text.encode(errors="replace") for text in texts]
        key, asker, titled = keys_of([texts[0], text_of(post.asker_id), title.strip().lower()])
        row = key, seconds(post.asked_at), asker, titled, bool(post.restricted), [*map(len, shown)]
        pieces = [each.lower() for each in (category, *tags[:MAX_TAGS], title, text_of(post.body))]
        kinds = np.array([CATEGORY, *[TAG] * (len(pieces) - 3), TITLE, BODY])
        rows = np.array([(*row, 0, 0, 0)], QUESTION)
        return cls.of_questions(rows, pieces, kinds, b"".join(shown))

    @classmethod
    def _of_answer(cls, post: Answer) -> "Tokenised":
        ids = str(post.answer_id), text_of(post.user_id), str(post.question_id)
        (key, author, thread), body = keys_of(ids), text_of(post.body)
        when = np.nan
        if post.accepted_at and text_of(post.accepted_at):
            when = seconds(post.accepted_at)
        row = key, seconds(post.answered_at), author, thread, when, len(body), 0
        targets = [str(target) for target in post.links or ()]
        links, accepted = (np.zeros(len(targets), int), targets), np.array([bool(post.accepted)])
        return cls.of_answers(np.array([row], ANSWER), accepted, [body.lower()], links)

    @classmethod
    def joined(cls, parts: Iterable["Tokenised"]) -> "Tokenised":
        """Holds one part at a time. Unlike an array, a `bytearray` grows without being copied."""
        buffers, vocabulary = [bytearray() for _ in cls._fields[:-1]], HashIndex()
        for *columns, answer_terms, words in parts:
            columns.append(vocabulary.add(words)[answer_terms])
            for buffer, column in zip(buffers, columns, strict=True):
                buffer += column.view(np.uint8).data
        arrays = map(np.frombuffer, buffers, (empty.dtype for empty in cls()))
        return cls._make([*arrays, vocabulary.keys.rows])
