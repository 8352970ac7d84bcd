"""Who must not be named or asked: inactive accounts, bots, and those opted out or away."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from yanswers_dag.community.wishes import FOR_GOOD, WishStore
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.sources.placeholder_names import NOBODY
from yanswers_dag.store.atomic import write_text
from yanswers_dag.store.builds import fingerprint_of
from yanswers_dag.store.demo import demo_file
from yanswers_dag.store.manifest import manifest_path
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.stamps import stamp_of


def barred_ids(home: Home) -> frozenset[str]:
    """The ids of those who must not be named now."""
    return Barred(home).refreshed().ids(datetime.now(UTC))


def prepare_barred(home: Home) -> None:
    """For the end of a run: ties new names to their ids, and keeps the next route quick."""
    with suppress(YanswersError):  # Whatever names people next will report it.
        _cached_roster(home)


class WishesUnreadable(YanswersError):
    """people.csv or the settings cannot be read, and they may bar someone."""


class Barred:
    """Follows the home's files, so that a running service obeys an edit at its next request."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._files = [home.people_file, home.settings_file, manifest_path(home)]
        self._files += [home.wishes, demo_file(home.wishes)]
        self._stamps: Sequence[object] = []
        # Until when each is barred, in epoch seconds.
        self._ids: dict[str, float] = {}
        self._names: dict[str, float] = {}
        self._seen: set[tuple[str, str]] = set()

    def refreshed(self) -> "Barred":
        # A broken link is told from a missing file, since it may hide an opt-out.
        stamps = [os.path.lexists(path) and stamp_of(path) for path in self._files]
        if stamps != self._stamps:
            try:
                roster = _cached_roster(self._home)
            except YanswersError as error:
                raise WishesUnreadable(str(error)) from None
            self._ids, self._names = roster["ids"], roster["names"]
            for user_id, wishes in WishStore(self._home).wishes().items():
                if wishes.barred_until:
                    self._bar(user_id, wishes.barred_until.timestamp())
            for user_id, name in self._seen:
                self._judge_by_name(user_id, name)
            self._stamps = stamps
        return self

    def see(self, user_id: str, name: str) -> None:
        """Takes note of the author of a post that the raw crawl may not hold yet."""
        self._seen.add((user_id, name))
        self._judge_by_name(user_id, name)

    def __len__(self) -> int:
        return len(self._ids)

    def includes(self, user_id: str, at: float) -> bool:
        return self._ids.get(user_id, 0) > at

    def ids(self, at: datetime) -> frozenset[str]:
        return frozenset(id_ for id_ in self._ids if self.includes(id_, at.timestamp()))

    def _judge_by_name(self, user_id: str, name: str) -> None:
        for text in (user_id, name):
            if re.search(NOBODY, text):
                self._bar(user_id, FOR_GOOD.timestamp())
            elif until := self._names.get(text.lower()):
                self._bar(user_id, until)

    def _bar(self, user_id: str, until: float) -> None:
        self._ids[user_id] = max(self._ids.get(user_id, 0), until)


def _cached_roster(home: Home) -> dict[str, Any]:
    """Reading the roster takes Polars, which a cold route has no time to import."""
    path, key = home.builds / "barred.json", None
    with suppress(OSError, ValueError, KeyError):  # The roster's own errors say more.
        texts = [
            os.path.lexists(f) and f.read_bytes() for f in (home.people_file, home.settings_file)
        ]
        key = fingerprint_of(RawCrawl(home).fingerprint, texts)
        return json.loads(path.read_bytes())[key]

    from yanswers_dag.community.roster import read_roster

    roster, barred = read_roster(home), {}
    for kind, listed, for_good in (
        ("ids", roster.listed, roster.inactive),
        ("names", roster.unmatched, roster.bot_names),
    ):
        until = {who: w.barred_until.timestamp() for who, w in listed.items() if w.barred_until}
        barred[kind] = until | dict.fromkeys(for_good, FOR_GOOD.timestamp())
    with suppress(OSError):  # A read-only home does without.
        write_text(path, json.dumps({key: barred}))
    return barred
