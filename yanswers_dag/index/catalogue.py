"""What it takes to show a thread to a reader, and which threads the answers point to."""

from collections.abc import Iterator, Sequence

import numpy as np

from yanswers_dag.index.containers import GrowableArray, HashIndex
from yanswers_dag.index.text import keys_of

# An answer's row, and the key of a question that it points to: 0 once it no longer does.
LINK = np.dtype([("answer", "i4"), ("target", "u8")])
# A line as short as "Thanks" or "Same problem" equals some title by chance.
QUOTED_TITLE_LENGTHS = range(16, 256)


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
        pointers: set[tuple[int, int]] = set()
        posts = list(zip(rows.tolist(), bodies, links, strict=True))
        if linked := [(row, str(to)) for row, _, targets in posts for to in targets or ()]:
            answers, ids = zip(*linked, strict=True)
            pointers.update(zip(answers, keys_of(ids).tolist(), strict=True))
        if quoted := [(row, line) for row, body, _ in posts for line in _lines(body)]:
            answers, lines = zip(*quoted, strict=True)
            titles = self.titles.find(keys_of(lines))
            pointers.update(
                (answers[i], self.first_with_title.store.item(titles[i]))
                for i in np.flatnonzero(titles >= 0).tolist()
            )
        if pointers:
            self.links.append(np.array(sorted(pointers), LINK))


def _lines(body: str) -> Iterator[str]:
    """The lines that could be titles. A wide gap, left where markup was, also ends a line."""
    for line in body.replace("  ", "\n").split("\n"):
        if len(line) in QUOTED_TITLE_LENGTHS:
            yield line.strip().lower()
