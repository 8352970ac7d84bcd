"""Who was invited to what. An invitation is written here before it is sent, never after."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from yanswers_dag.home import Home
from yanswers_dag.store.builds import fingerprint_of
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.sqlite import transaction


class Status(StrEnum):
    SENT = "sent"
    # It may have arrived: no clear reply came, or the process died around the send.
    UNCERTAIN = "uncertain"
    # It certainly did not arrive, because the channel is down or shut to us.
    FAILED = "failed"
    # It certainly did not arrive, because the channel will not take this message or recipient.
    REFUSED = "refused"

    @property
    def may_have_arrived(self) -> bool:
        return self in (Status.SENT, Status.UNCERTAIN)


SCHEMA = (
    """CREATE TABLE attempts (
        question_id TEXT NOT NULL,
        user_id TEXT NOT NULL,
        name TEXT,
        round INTEGER NOT NULL,
        invited_at TEXT NOT NULL,
        probability REAL NOT NULL,
        status TEXT NOT NULL CHECK (status IN ('sent', 'uncertain', 'failed', 'refused'))
    )""",
    """CREATE UNIQUE INDEX nobody_twice ON attempts (question_id, user_id)
        WHERE status IN ('sent', 'uncertain')""",
    """CREATE TABLE draws (
        question_id TEXT PRIMARY KEY,
        drawn_at TEXT NOT NULL,
        held_back INTEGER NOT NULL
    )""",
)


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at inviting one person to one question."""

    question_id: str
    user_id: str
    name: str | None
    round: int
    invited_at: datetime
    status: Status = Status.UNCERTAIN
    probability: float = 0.0


class Record:
    def __init__(self, home: Home) -> None:
        # What was sent about the demo must not count for the real community that replaces it.
        made_up = RawCrawl(home).made_up
        self._path = home.invitations.with_stem("demo-invitations") if made_up else home.invitations

    def attempts(self) -> list[Attempt]:
        with self._transaction(write=False) as database:
            rows = database.execute(
                "SELECT question_id, user_id, name, round, invited_at, status, probability"
                " FROM attempts ORDER BY rowid"
            ).fetchall()
        return [
            Attempt(question, user, name, round_, datetime.fromisoformat(at), Status(status), p)
            for question, user, name, round_, at, status, p in rows
        ]

    def claim(self, attempts: Sequence[Attempt]) -> None:
        """Stores one message's invitations as uncertain. Fails if any may have arrived before."""
        rows = [
            (a.question_id, a.user_id, a.name, a.round, _text(a.invited_at), a.probability)
            for a in attempts
        ]
        with self._transaction(write=True) as database:
            database.executemany(
                "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, 'uncertain')", rows
            )

    def settle(self, attempts: Sequence[Attempt], status: Status) -> None:
        """Stores how the delivery of claimed invitations ended."""
        with self._transaction(write=True) as database:
            database.executemany(
                "UPDATE attempts SET status = ? WHERE question_id = ? AND user_id = ?"
                " AND status IN ('sent', 'uncertain')",
                [(status.value, a.question_id, a.user_id) for a in attempts],
            )

    def draws(self) -> dict[str, bool]:
        """Whether each question that took part in the hold-back draw was held back."""
        with self._transaction(write=False) as database:
            rows = database.execute("SELECT question_id, held_back FROM draws").fetchall()
        return {question_id: bool(held_back) for question_id, held_back in rows}

    def add_draws(self, draws: Iterable[tuple[str, bool]], at: datetime) -> None:
        """A question's first draw stands for good."""
        if rows := [(question_id, _text(at), held_back) for question_id, held_back in draws]:
            with self._transaction(write=True) as database:
                database.executemany("INSERT OR IGNORE INTO draws VALUES (?, ?, ?)", rows)

    def counts(self) -> list[tuple[str, int]]:
        with self._transaction(write=False) as database:
            return database.execute(
                "SELECT status, count(*) FROM attempts GROUP BY status"
                " UNION ALL SELECT 'draws', count(*) FROM draws ORDER BY 1"
            ).fetchall()

    def _transaction(self, *, write: bool) -> AbstractContextManager[sqlite3.Connection]:
        return transaction(self._path, SCHEMA, write=write)


def record_fingerprint(home: Home) -> str:
    """Changes whenever the record does: rows are only ever added, or settled once."""
    return fingerprint_of(Record(home).counts())


def _text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()
