"""Turns ids and text into 64-bit keys, so that no vocabulary has to be fitted or stored."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Union

import numpy as np

from yanswers_dag.index.kernel import kernel, subkernel

if TYPE_CHECKING:
    import polars as pl

Texts = Union[Sequence[str | None], "pl.Series"]
# Where a term first comes up. The last two are words that the body then uses again.
CATEGORY, TAG, TITLE, BODY, TITLE_AGAIN, BODY_AGAIN = range(6)
# A long question is known by its earliest terms.
MAX_TERMS = 128
MAX_TAGS = 12
# An answer is known by the first distinct words in its opening characters.
MAX_ANSWER_TERMS, MAX_ANSWER_CHARS = 48, 800
# Words match on their first letters: a stemmer that needs no language.
STEM = 6
_BASIS, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
# Keys fall in this many buckets. A word whose bucket its text has not used yet is no repeat.
_BUCKETS = np.uint64(1024)

# `place` is a label's number among its question's, or where a word starts in its title or body.
TERM = np.dtype([("key", "u8"), ("place", "u2"), ("kind", "u1")])


def code_points(texts: Texts) -> tuple[np.ndarray, np.ndarray]:
    """All the texts in one array, and the bounds of each. A missing text is empty."""
    if isinstance(texts, Sequence):
        present = [text or "" for text in texts]
        joined, bounds = "".join(present), np.array([0, *accumulate(map(len, present))])
    else:
        joined, sizes = texts.str.join().item(), texts.str.len_chars().fill_null(0).to_numpy()
        bounds = np.append(0, sizes.cumsum(dtype=np.int64))
    return np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32), bounds


def keys_of(ids: Texts) -> np.ndarray:
    """One key for each id; 0 for a missing one."""
    return hash_each(*code_points(ids))


@subkernel
def key_of_span(points: np.ndarray, start: int, end: int, salt: int) -> np.uint64:
    key = _BASIS + np.uint64(salt)
    for at in range(start, end):
        key = (key ^ np.uint64(points[np.uint64(at)])) * _PRIME  # Unsigned needs no sign check.
        key ^= key >> np.uint64(29)
    return key


@kernel
def hash_each(points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(bounds) - 1, np.uint64)
    for i in range(len(keys)):
        if bounds[i + 1] > bounds[i]:
            keys[i] = key_of_span(points, bounds[i], bounds[i + 1], bounds[0])
    return keys


@subkernel
def _is_letter(point: int) -> bool:
    if point < 0xC0:
        return 97 <= point <= 122 or 48 <= point <= 57
    punctuation = 0x2000 <= point <= 0x303F or 0xFE00 <= point <= 0xFF20 or point >= 0x1F000
    return not (punctuation or point == 0x60C or point == 0x61F or point == 0x964)


@subkernel
def word_end(points: np.ndarray, start: int, limit: int) -> int:
    """Where the word at `start` ends. In Chinese and Japanese each character is a word."""
    end = start
    while end < limit and _is_letter(points[np.uint64(end)]):
        if 0x3040 <= points[np.uint64(end)] <= 0x9FFF:
            return max(end, start + 1)
        end += 1
    return end


@kernel
def find_terms(
    points: np.ndarray, bounds: np.ndarray, kinds: np.ndarray, terms: np.ndarray, sizes: np.ndarray
) -> int:
    """Fills `terms`, and each question's count of terms, words and sentences in `sizes`.

    Each question is a run of lower-case pieces: its category, its tags, its title, its body.
    """
    question, first_piece, first, used = -1, 0, 0, 0
    last_use = np.full(_BUCKETS, -1)
    for piece in range(len(kinds)):
        kind, start, limit = int(kinds[piece]), bounds[piece], bounds[piece + 1]
        if kind == CATEGORY:
            question, first_piece, first = question + 1, piece, used
        at, in_sentence = start, False
        while at < limit:
            end = limit if kind <= TAG else word_end(points, at, limit)
            if end == at:
                point = points[at]
                stop = point == 46 or point == 63 or point == 33
                if point == 0x3002 or (stop and (at + 1 == limit or points[at + 1] <= 32)):
                    in_sentence = False
                at += 1
                continue
            if kind > TAG:
                sizes[question, 1] += 1
                sizes[question, 2] += not in_sentence
                in_sentence = True
            if used - first < MAX_TERMS:
                stem_end = end if kind <= TAG else min(end, at + STEM)
                key = key_of_span(points, at, stem_end, min(kind, TITLE))
                earlier = first if last_use[key % _BUCKETS] == question else used
                last_use[key % _BUCKETS] = question
                while earlier < used and terms[earlier].key != key:
                    earlier += 1
                if earlier == used:
                    terms[used].key, terms[used].kind = key, kind
                    terms[used].place = (
                        piece - first_piece if kind <= TAG else min(at - start, 0xFFFF)
                    )
                    used += 1
                    sizes[question, 0] += 1
                elif kind == BODY and terms[earlier].kind <= BODY:
                    terms[earlier].kind += TITLE_AGAIN - TITLE
            at = end
    return used


@kernel
def find_answer_terms(
    points: np.ndarray, bounds: np.ndarray, keys: np.ndarray, sizes: np.ndarray
) -> int:
    """Fills `keys` with each lower-case text's words, and `sizes` with how many each has."""
    used, last_use = 0, np.full(_BUCKETS, -1)
    for text in range(len(sizes)):
        at, first = bounds[text], used
        limit = min(bounds[text + 1], at + MAX_ANSWER_CHARS)
        while at < limit and used - first < MAX_ANSWER_TERMS:
            end = word_end(points, at, limit)
            # Latin words of one or two letters would use up the room and say little.
            if end - at > 2 or (end > at and points[at] > 0x24F):
                key, repeats = key_of_span(points, at, min(end, at + STEM), TITLE), 0
                for earlier in range(first if last_use[key % _BUCKETS] == text else used, used):
                    repeats += keys[np.uint64(earlier)] == key
                keys[used], last_use[key % _BUCKETS] = key, text
                used += repeats == 0
            at = max(end, at + 1)
        sizes[text] = used - first
    return used
