"""What it takes to show a thread to a reader, and which threads the answers point to."""

from collections.abc import Sequence

import numpy as np

from yanswers_dag.index.containers import GrowableArray, HashIndex
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.text import code_points, key_of_span, keys_of

# An answer's row, and the key of a question that it points to: 0 once it no longer does.
LINK = np.dtype([("answer", "i4"), ("target", "u8")])
# A line as short as "Thanks" or "Same problem" equals some title by chance.
SHORTEST_QUOTE, LONGEST_QUOTE = 16, 255
_SPACE, _NEWLINE = map(ord, " \n")
# What `str.strip` takes away. The last entry stands for all later code points.
_IS_BLANK = np.array([chr(point).isspace() for point in range(0x3002)])


class Catalogue:
    def __init__(self) -> None:
        self.utf8 = GrowableArray(np.uint8)
        self.bounds = GrowableArray(np.int64, 4)  # Of each question's id, title and URL in `utf8`.
        self.titles = HashIndex()
        self.first_with_title = GrowableArray(np.uint64)  # A question's key, for each title.
        self.links = GrowableArray(LINK)
        self.answers_read = GrowableArray(bool)

    def __getitem__(self, question: int) -> tuple[str, str, str]:
        """The id, title and URL. What is missing is empty."""
        start, title, url, end = self.bounds.store[question].tolist()
        text = self.utf8.store.data
        return (
            str(text[start:title], "utf-8"),
            str(text[title:url], "utf-8"),
            str(text[url:end], "utf-8"),
        )

    def first_titled(self, title: str) -> int:
        """The key of the first question with this title, or 0."""
        number = self.titles.find(keys_of([title.strip().lower()]))[0]
        return self.first_with_title.store.item(number) if number >= 0 else 0

    def add_questions(
        self, rows: np.ndarray, ids: Sequence[str], titles: Sequence[str], urls: Sequence[str]
    ) -> None:
        """Give the oldest first."""
        texts = [
            text.encode(errors="replace")
            for three in zip(ids, titles, urls, strict=True)
            for text in three
        ]
        start = self.utf8.append(np.frombuffer(b"".join(texts), np.uint8))
        bounds = np.cumsum([start, *map(len, texts)])
        self.bounds.grow_to(int(rows.max(initial=-1)) + 1)
        self.bounds.store[rows, :3], self.bounds.store[rows, 3] = (
            bounds[:-1].reshape(-1, 3),
            bounds[3::3],
        )
        known = self.titles.keys.size
        numbers = self.titles.add(keys_of([title.strip().lower() for title in titles]))
        self.first_with_title.grow_to(self.titles.keys.size)
        new = np.flatnonzero(numbers >= known)[::-1]
        self.first_with_title.store[numbers[new]] = keys_of(ids)[new]

    def add_answers(
        self, rows: np.ndarray, bodies: Sequence[str], links: Sequence[Sequence[str] | None]
    ) -> None:
        """An answer points to the threads that it links to, and to those whose title it quotes.

        Sites show a link to a thread as its title, and that is all that plain text keeps of it.
        """
        self.answers_read.grow_to(int(rows.max(initial=-1)) + 1)
        if self.answers_read.store[rows].any():
            self.links.rows["target"][np.isin(self.links.rows["answer"], rows)] = 0
        self.answers_read.store[rows] = True
        linked = [(i, str(to)) for i, targets in enumerate(links) if targets for to in targets]
        answers, targets = rows[[i for i, _ in linked]], keys_of([to for _, to in linked])
        texts, lines = _lines(*code_points([body.lower() for body in bodies]))
        titles = self.titles.find(lines)
        answers = np.append(answers, rows[texts[titles >= 0]])
        targets = np.append(targets, self.first_with_title.store[titles[titles >= 0]])
        if pointers := sorted(set(zip(answers.tolist(), targets.tolist(), strict=True))):
            self.links.append(np.array(pointers, LINK))


@kernel
def _lines(points: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each line that could be a title: which text has it, and its key once it is stripped.

    A wide gap, left where markup was, also ends a line.
    """
    most, used = len(points) // SHORTEST_QUOTE, 0
    texts, keys = np.empty(most, np.int64), np.empty(most, np.uint64)
    for text in range(len(bounds) - 1):
        at, limit = bounds[text], bounds[text + 1]
        while at < limit:
            start = end = at
            while end < limit and not _is_break(points, end, limit):
                end += 1
            at = end + 1 + (end < limit and points[end] == _SPACE)
            if SHORTEST_QUOTE <= end - start <= LONGEST_QUOTE:
                while start < end and _IS_BLANK[min(points[start], len(_IS_BLANK) - 1)]:
                    start += 1
                while start < end and _IS_BLANK[min(points[end - 1], len(_IS_BLANK) - 1)]:
                    end -= 1
                texts[used], keys[used] = text, key_of_span(points, start, end, bounds[0])
                used += 1
    return texts[:used], keys[:used]


@kernel
def _is_break(points: np.ndarray, at: int, limit: int) -> bool:
    point, following = points[np.uint64(at)], points[np.uint64(min(at + 1, limit - 1))]
    return (point == _NEWLINE) | (point == _SPACE) & (following == _SPACE) & (at + 1 < limit)
