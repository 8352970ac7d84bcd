"""What it takes to show a thread to a reader, and which threads the answers point to."""

import numpy as np

from yanswers_dag.index.containers import GrowableArray, HashIndex
from yanswers_dag.index.kernel import kernel, subkernel
from yanswers_dag.index.text import Texts, key_of_span, keys_of

# An answer's key, and that of a question that it links to, or of a line that may be a title.
POINTER = np.dtype([("answer", "u8"), ("key", "u8"), ("is_title", "?")])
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

    def add_questions(self, rows: np.ndarray, posts: np.ndarray, starts: np.ndarray) -> None:
        """Tokenised questions, the oldest first, and where their texts start in `utf8`."""
        self.bounds.grow_to(int(rows.max()) + 1)
        self.bounds.store[rows] = np.column_stack([starts, posts["shown"]]).cumsum(axis=1)
        known = self.titles.keys.size
        numbers = self.titles.add(posts["title"])
        self.first_with_title.grow_to(self.titles.keys.size)
        new = np.flatnonzero(numbers >= known)[::-1]
        self.first_with_title.store[numbers[new]] = posts["key"][new]

    def add_links(self, pointers: np.ndarray, answer_rows: HashIndex, known: np.ndarray) -> None:
        """The answers that were `known` before lose the links that they had."""
        if len(known):
            self.links.rows["target"][np.isin(self.links.rows["answer"], known)] = 0
        titles = self.titles.find(pointers["key"])
        kept = ~pointers["is_title"] | (titles >= 0)
        pointers, quoted = pointers[kept], self.first_with_title.store[titles[kept]]
        links = np.empty(len(pointers), LINK)
        links["answer"] = answer_rows.find(pointers["answer"])
        links["target"] = np.where(pointers["is_title"], quoted, pointers["key"])
        self.links.append(np.unique(links))


def pointers_of(
    answers: np.ndarray, points: np.ndarray, bounds: np.ndarray, links: tuple[np.ndarray, Texts]
) -> np.ndarray:
    """An answer points to the threads that it links to, and to those whose title it quotes.

    Sites show a link to a thread as its title, and that is all that plain text keeps of it.
    `links` has the place of each link's answer among the keys of the `answers`, and its target.
    """
    quoting, lines = _lines(points, bounds)
    pointers = np.zeros(len(lines) + len(links[0]), POINTER)
    pointers["answer"] = answers[np.concatenate([quoting, links[0]])]
    pointers["key"] = np.concatenate([lines, keys_of(links[1])])
    pointers["is_title"][: len(lines)] = True
    return pointers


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


@subkernel
def _is_break(points: np.ndarray, at: int, limit: int) -> bool:
    point, following = points[np.uint64(at)], points[np.uint64(min(at + 1, limit - 1))]
    return (point == _NEWLINE) | (point == _SPACE) & (following == _SPACE) & (at + 1 < limit)
