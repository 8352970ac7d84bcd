"""Who was invited to what. An invitation is written here before it is sent, never after."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from filelock import FileLock

from yanswers_dag.community.wishes import FOR_GOOD, PeopleDatabase, WishStore
from yanswers_dag.home import Home
from yanswers_dag.store.builds import fingerprint_of
from yanswers_dag.store.sqlite import compact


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
FORMAT_2 = (
    """CREATE TABLE exclusions (
        kind TEXT NOT NULL CHECK (kind IN ('dismissed', 'withdrawn', 'unreachable')),
        id TEXT NOT NULL,  -- a person's if unreachable, else a question's
        until TEXT NOT NULL,
        PRIMARY KEY (kind, id)
    )""",
    """CREATE TABLE conversations (
        external_id TEXT PRIMARY KEY,
        user_id TEXT NOT NULL,
        topic_id INTEGER,
        last_post_id INTEGER NOT NULL,
        read_at TEXT NOT NULL
    )""",
)
# How long the site's "no" is believed before it is asked again.
RECHECK_AFTER = timedelta(hours=6)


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


@dataclass
class Conversation:
    """A private message on the forum, to which its recipient may reply."""

    external_id: str
    user_id: str
    topic_id: int | None = None
    last_post_id: int = 0
    read_at: datetime = field(default_factory=lambda: datetime.now(UTC))


class Record(PeopleDatabase):
    def __init__(self, home: Home) -> None:
        super().__init__(home, home.invitations, SCHEMA, FORMAT_2)

    def attempts(self) -> list[Attempt]:
        rows = self.read(
            "SELECT question_id, user_id, name, round, invited_at, status, probability"
            " FROM attempts ORDER BY rowid"
        )
        return [
            Attempt(question, user, name, round_, datetime.fromisoformat(at), Status(status), p)
            for question, user, name, round_, at, status, p in rows
        ]

    def arrived(self) -> list[Attempt]:
        """The invitations that arrived, or may have."""
        return [one for one in self.attempts() if one.status.may_have_arrived]

    def claim(self, attempts: Sequence[Attempt]) -> None:
        """Stores one message's invitations as uncertain. Fails if any may have arrived before."""
        rows = [
            (a.question_id, a.user_id, a.name, a.round, _text(a.invited_at), a.probability)
            for a in attempts
        ]
        self.write("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, 'uncertain')", *rows)

    def settle(self, attempts: Sequence[Attempt], status: Status) -> None:
        """Stores how the delivery of claimed invitations ended."""
        self.write(
            "UPDATE attempts SET status = ? WHERE question_id = ? AND user_id = ?"
            " AND status IN ('sent', 'uncertain')",
            *[(status.value, a.question_id, a.user_id) for a in attempts],
        )

    def draws(self) -> dict[str, bool]:
        """Whether each question that took part in the hold-back draw was held back."""
        rows = self.read("SELECT question_id, held_back FROM draws")
        return {question_id: bool(held_back) for question_id, held_back in rows}

    def add_draws(self, draws: Iterable[tuple[str, bool]], at: datetime) -> None:
        """A question's first draw stands for good."""
        if rows := [(question_id, _text(at), held_back) for question_id, held_back in draws]:
            self.write("INSERT OR IGNORE INTO draws VALUES (?, ?, ?)", *rows)

    def dismiss(self, question_id: str) -> None:
        """An admin's word that nobody is to be invited to this question."""
        self._exclude("dismissed", question_id, FOR_GOOD)

    def restore(self, question_id: str) -> None:
        self.write("DELETE FROM exclusions WHERE kind = 'dismissed' AND id = ?", [question_id])

    def dismissed(self) -> set[str]:
        return self._excluded("dismissed")

    def withdraw(self, question_id: str) -> None:
        """The site has just shown that this question is not public and waiting."""
        self._exclude("withdrawn", question_id, datetime.now(UTC) + RECHECK_AFTER)

    def withdrawn(self) -> set[str]:
        return self._excluded("withdrawn")

    def mark_unreachable(self, user_id: str) -> None:
        self._exclude("unreachable", user_id, datetime.now(UTC) + RECHECK_AFTER)

    def unreachable(self) -> set[str]:
        return self._excluded("unreachable")

    def conversations(self) -> list[Conversation]:
        """The longest unread first."""
        rows = self.read("SELECT * FROM conversations ORDER BY read_at")
        return [
            Conversation(external_id, user_id, topic_id, post_id, datetime.fromisoformat(at))
            for external_id, user_id, topic_id, post_id, at in rows
        ]

    def keep_conversation(self, conversation: Conversation) -> None:
        *fields, read_at = astuple(conversation)
        self.write("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)", [*fields, _text(read_at)])

    def drop_conversation(self, conversation: Conversation) -> None:
        self.write("DELETE FROM conversations WHERE external_id = ?", [conversation.external_id])

    def forget(self, user_id: str) -> None:
        if self.path.exists():
            self.write("DELETE FROM attempts WHERE user_id = ?", [user_id])
            self.write("DELETE FROM conversations WHERE user_id = ?", [user_id])
            self.write("DELETE FROM exclusions WHERE kind = 'unreachable' AND id = ?", [user_id])
            compact(self.path)

    def _exclude(self, kind: str, id_: str, until: datetime) -> None:
        self.write("REPLACE INTO exclusions VALUES (?, ?, ?)", [kind, id_, _text(until)])

    def _excluded(self, kind: str) -> set[str]:
        query = "SELECT id FROM exclusions WHERE kind = ? AND until > ?"
        return {id_ for (id_,) in self.read(query, kind, _text(datetime.now(UTC)))}


def sending_lock(home: Home) -> FileLock:
    return FileLock(home.invitations.with_suffix(".lock"))


def forget(home: Home, user_id: str) -> None:
    """Erases a person's invitations, conversations and stored wishes, down to the bytes."""
    with sending_lock(home):
        Record(home).forget(user_id)
        WishStore(home).forget(user_id)


def record_fingerprint(home: Home) -> str:
    """Changes whenever the invitations, the draws or the dismissals do."""
    counts = Record(home).read(
        "SELECT status, count(*) FROM attempts GROUP BY status"
        " UNION ALL SELECT 'draws', count(*) FROM draws"
        " UNION ALL SELECT 'dismissed', group_concat(id) FROM exclusions"
        " WHERE kind = 'dismissed' ORDER BY 1"
    )
    return fingerprint_of(counts)


def _text(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()
