"""Posts sent to the service. They are safe here from the reply on, and join the raw crawl later."""

import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeVar

from pydantic import TypeAdapter

from yanswers_dag.home import Home
from yanswers_dag.posts import Answer, Question
from yanswers_dag.store.sqlite import transaction

if TYPE_CHECKING:
    from yanswers_dag.tables import Batch

SCHEMA = (
    """CREATE TABLE posts (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        received_at TEXT NOT NULL,
        kind TEXT NOT NULL CHECK (kind IN ('question', 'answer')),
        post TEXT NOT NULL,  -- JSON, with the table's columns
        revision INTEGER     -- the first revision of the raw crawl known to hold it
    )""",
    "CREATE INDEX posts_by_revision ON posts (revision)",
)
_CODECS: dict[str, TypeAdapter] = {"question": TypeAdapter(Question), "answer": TypeAdapter(Answer)}
Post = TypeVar("Post", Question, Answer)


class Journal:
    def __init__(self, home: Home) -> None:
        self._path = home.journal

    def append(self, questions: Iterable[Question], answers: Iterable[Answer]) -> None:
        """Stores all of the posts or none, and returns once they are on disk."""
        now = datetime.now(UTC).isoformat()
        rows = [
            (now, kind, _CODECS[kind].dump_json(post).decode())
            for kind, posts in (("question", questions), ("answer", answers))
            for post in posts
        ]
        with self._transaction(write=True) as database:
            database.executemany(
                "INSERT INTO posts (received_at, kind, post) VALUES (?, ?, ?)", rows
            )

    def pending(self) -> "tuple[Batch, int] | None":
        """The posts not yet merged, each once, and the position for `mark_merged`."""
        with self._transaction(write=False) as database:
            rows = database.execute(
                "SELECT position, received_at, kind, post FROM posts"
                " WHERE revision IS NULL ORDER BY position"
            ).fetchall()
        if not rows:
            return None
        from yanswers_dag.tables import Batch  # A run with nothing new does without Polars.

        posts = [_CODECS[kind].validate_json(post) for _, _, kind, post in rows]
        questions = _folded((p.question_id, p) for p in posts if isinstance(p, Question))
        answers = _folded((p.answer_id, p) for p in posts if isinstance(p, Answer))
        position, received_at, *_ = rows[-1]
        seen_at = datetime.fromisoformat(received_at)
        return Batch.of(questions, answers, seen_at=seen_at), position

    def mark_merged(self, position: int, revision: int) -> None:
        """Notes that this revision of the raw crawl holds every post up to `position`."""
        self._amend(
            "UPDATE posts SET revision = ? WHERE revision IS NULL AND position <= ?",
            revision,
            position,
        )

    def reopen_after(self, revision: int) -> None:
        """A raw crawl that was restored or begun again lacks what later revisions held."""
        self._amend("UPDATE posts SET revision = NULL WHERE revision > ?", revision)

    def drop_before(self, moment: float) -> None:
        """No revision is to get the posts that were received by then."""
        self._amend(
            "UPDATE posts SET revision = 0 WHERE revision IS NOT 0 AND received_at < ?",
            datetime.fromtimestamp(moment, UTC).isoformat(),
        )

    def missing_from(self, revision: int, after: int = 0) -> list[tuple[int, Question | Answer]]:
        """The posts past position `after` that this revision may lack, as they arrived."""
        with self._transaction(write=False) as database:
            rows = database.execute(
                "SELECT position, kind, post FROM posts"
                " WHERE position > ? AND (revision IS NULL OR revision > ?) ORDER BY position",
                (after, revision),
            ).fetchall()
        return [(position, _CODECS[kind].validate_json(post)) for position, kind, post in rows]

    def _amend(self, statement: str, *values: object) -> None:
        if self._path.exists():
            with self._transaction(write=True) as database:
                database.execute(statement, values)

    def _transaction(self, *, write: bool) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._path, SCHEMA, write=write)


def _folded(versions: Iterable[tuple[str, Post]]) -> list[Post]:
    """As in a merge, a later version keeps what it leaves blank, and lifts no restriction."""
    posts: dict[str, Post] = {}
    for id_, post in versions:
        stated = {
            name: value
            for name, value in asdict(post).items()
            if value or name in ("closed", "accepted")
        }
        posts[id_] = replace(posts.get(id_, post), **stated)
    return list(posts.values())
