"""What a person wants of invitations, and `wishes.sqlite`, which keeps what yanswers was told."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from yanswers_dag.home import Home
from yanswers_dag.store.demo import own_file
from yanswers_dag.store.sqlite import transaction

FOR_GOOD = datetime.max.replace(tzinfo=UTC)
SCHEMA = (
    """CREATE TABLE wishes (
        user_id TEXT PRIMARY KEY,
        opted_out INTEGER NOT NULL DEFAULT 0,
        away_until TEXT,
        less INTEGER NOT NULL DEFAULT 0
    )""",
    # Whom each name in people.csv meant when it first matched.
    "CREATE TABLE ties (name TEXT, user_id TEXT, PRIMARY KEY (name, user_id))",
)


@dataclass(frozen=True)
class Wishes:
    opted_out: bool = False
    away_until: datetime | None = None
    daily_cap: int | None = None
    # How many times the person has replied "less".
    less: int = 0
    email: str | None = field(default=None, repr=False)

    @property
    def barred_until(self) -> datetime | None:
        return FOR_GOOD if self.opted_out else self.away_until

    def allow(self, now: datetime) -> bool:
        return self.barred_until is None or self.barred_until <= now


def strictest(rows: Iterable[tuple[str, Wishes]]) -> dict[str, Wishes]:
    """Folds each person's rows into one."""
    grouped = defaultdict(list)
    for user_id, wishes in rows:
        grouped[user_id].append(wishes)
    return {
        user_id: Wishes(
            any(row.opted_out for row in theirs),
            max((row.away_until for row in theirs if row.away_until), default=None),
            min((row.daily_cap for row in theirs if row.daily_cap is not None), default=None),
            max(row.less for row in theirs),
            next((row.email for row in theirs if row.email), None),
        )
        for user_id, theirs in grouped.items()
    }


class PeopleDatabase:
    """A SQLite file about people. Each of `formats` is the statements that make that format."""

    def __init__(self, home: Home, path: Path, *formats: Sequence[str]) -> None:
        self.path = own_file(home, path)
        self.transaction = partial(transaction, self.path, formats[0], upgrades=formats[1:])

    def read(self, query: str, *values: object) -> list[Any]:
        with self.transaction(write=False) as database:
            return database.execute(query, values).fetchall()

    def write(self, statement: str, *rows: Sequence[object]) -> None:
        """Runs it once for each row of values, all or none."""
        with self.transaction(write=True) as database:
            database.executemany(statement, rows)


class WishStore(PeopleDatabase):
    """Wishes from people's replies and from the service's pages. people.csv is never rewritten."""

    def __init__(self, home: Home) -> None:
        super().__init__(home, home.wishes, SCHEMA)

    def wishes(self) -> dict[str, Wishes]:
        return {
            user_id: Wishes(bool(opted_out), away and datetime.fromisoformat(away), less=less)
            for user_id, opted_out, away, less in self.read("SELECT * FROM wishes")
        }

    def opt_out(self, user_id: str) -> None:
        self._update(user_id, "opted_out = 1")

    def pause(self, user_id: str, until: datetime) -> None:
        self._update(user_id, "away_until = ?", until.astimezone(UTC).isoformat())

    def ask_less(self, user_id: str) -> None:
        self._update(user_id, "less = less + 1")

    def resume(self, user_id: str) -> None:
        self._update(user_id, "opted_out = 0, away_until = NULL, less = 0")

    def ties(self) -> dict[str, set[str]]:
        ties = defaultdict(set)
        for name, user_id in self.read("SELECT name, user_id FROM ties"):
            ties[name].add(user_id)
        return dict(ties)

    def replace_ties(self, ties: Mapping[str, Collection[str]]) -> None:
        rows = [(name, user_id) for name, user_ids in ties.items() for user_id in user_ids]
        with self.transaction(write=True) as database:
            database.execute("DELETE FROM ties")
            database.executemany("INSERT INTO ties VALUES (?, ?)", rows)

    def forget(self, user_id: str) -> None:
        if self.path.exists():
            self.write("DELETE FROM wishes WHERE user_id = ?", [user_id])
            self.write("DELETE FROM ties WHERE user_id = ?", [user_id])

    def _update(self, user_id: str, change: str, *values: object) -> None:
        with self.transaction(write=True) as database:
            database.execute("INSERT OR IGNORE INTO wishes (user_id) VALUES (?)", [user_id])
            database.execute(f"UPDATE wishes SET {change} WHERE user_id = ?", [*values, user_id])
