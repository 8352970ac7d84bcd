"""Posts sent to the service. They are safe here from the reply on, and join the raw crawl later."""

import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import TypeAdapter

from yanswers_dag.home import Home
from yanswers_dag.posts import Answer, Post, Question
from yanswers_dag.raw.observed import unless_forgotten
from yanswers_dag.store.sqlite import compact, transaction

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
_ID = "kind, json_extract(post, '$.' || kind || '_id')"
_COLUMNS = "position, received_at, kind, post"
# Format 1 stored a flag that was left out as false, and took an empty field to say nothing.
_MAY_BE_BLANK = "closed restricted accepted tags title body url asker_name user_name"
UPGRADE = [
    f"""UPDATE posts SET post = json_remove(post, '$.{name}')
        WHERE json_extract(post, '$.{name}') IN (0, '', '[]')"""
    for name in _MAY_BE_BLANK.split()
]
_CODECS: dict[str, TypeAdapter] = {"question": TypeAdapter(Question), "answer": TypeAdapter(Answer)}


class Entry(NamedTuple):
    position: int
    received_at: datetime
    post: Post


class Journal:
    def __init__(self, home: Home) -> None:
        self._home = home

    def append(self, questions: Iterable[Question], answers: Iterable[Answer]) -> None:
        """Stores all of the posts or none, and returns once they are on disk."""
        posts: list[Post] = [*questions, *answers]
        now = datetime.now(UTC).isoformat()
        self._home.create()
        with self._transaction(write=True) as database:
            database.executemany(
                "INSERT INTO posts (received_at, kind, post) VALUES (?, ?, ?)",
                [(now, *_encoded(post)) for post in unless_forgotten(self._home, posts)],
            )

    def pending(self) -> list[Entry]:
        """The posts not yet merged, as they arrived."""
        with self._transaction(write=False) as database:
            return _entries(database, "revision IS NULL")

    def missing_from(self, revision: int, after: int = 0) -> list[Entry]:
        """The posts past position `after` that this revision may lack, as they arrived."""
        with self._transaction(write=False) as database:
            lacking = "position > ? AND (revision IS NULL OR revision > ?)"
            return _entries(database, lacking, after, revision)

    def mark_merged(self, position: int, revision: int) -> None:
        """Notes that this revision holds every post up to `position`, and drops old versions."""
        from yanswers_dag.raw.posted import folded  # A run with nothing new does without Polars.

        with self._transaction(write=True) as database:
            database.execute(
                "UPDATE posts SET revision = ? WHERE revision IS NULL AND position <= ?",
                (revision, position),
            )
            repeated = (
                f"SELECT {_ID} FROM posts WHERE revision > 0 GROUP BY 1, 2 HAVING count() > 1"
            )
            versions = _entries(database, f"revision > 0 AND ({_ID}) IN ({repeated})")
            latest = folded(versions)
            _rewrite(database, latest)
            dropped = {entry.position for entry in versions} - {entry.position for entry in latest}
            database.executemany("DELETE FROM posts WHERE position = ?", [(p,) for p in dropped])

    def erase_forgotten(self) -> None:
        if self._home.journal.exists():
            with self._transaction(write=True) as database:
                entries = _entries(database, "true")
                posts = unless_forgotten(self._home, [entry.post for entry in entries])
                _rewrite(
                    database, [e._replace(post=p) for e, p in zip(entries, posts, strict=True)]
                )
            compact(self._home.journal)

    def reopen_after(self, revision: int) -> None:
        """A raw crawl that was restored or begun again lacks what later revisions held."""
        self._amend("UPDATE posts SET revision = NULL WHERE revision > ?", revision)

    def drop_before(self, moment: float) -> None:
        """No revision is to get the posts that were received by then."""
        until = datetime.fromtimestamp(moment, UTC).isoformat()
        self._amend("DELETE FROM posts WHERE received_at < ?", until)

    def _amend(self, statement: str, *values: object) -> None:
        if self._home.journal.exists():
            with self._transaction(write=True) as database:
                database.execute(statement, values)

    def _transaction(self, *, write: bool) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._home.journal, SCHEMA, write=write, upgrades=[UPGRADE])


def _encoded(post: Post) -> tuple[str, str]:
    kind = "question" if isinstance(post, Question) else "answer"
    return kind, _CODECS[kind].dump_json(post).decode()


def _entries(database: sqlite3.Connection, condition: str, *values: object) -> list[Entry]:
    query = f"SELECT {_COLUMNS} FROM posts WHERE {condition} ORDER BY position"
    return [
        Entry(position, datetime.fromisoformat(received_at), _CODECS[kind].validate_json(post))
        for position, received_at, kind, post in database.execute(query, values)
    ]


def _rewrite(database: sqlite3.Connection, entries: list[Entry]) -> None:
    database.executemany(
        "UPDATE posts SET post = ? WHERE position = ?",
        [(_encoded(entry.post)[1], entry.position) for entry in entries],
    )
