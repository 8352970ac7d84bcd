import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.record import Attempt, Record, Status, record_fingerprint

NOW = datetime(2025, 3, 1, tzinfo=UTC)
FIRST, SECOND = Attempt("q1", "7", "Ann", 1, NOW), Attempt("q2", "7", "Ann", 1, NOW)


def test_reading_creates_nothing(home):
    assert Record(home).attempts() == []
    assert not home.path.exists()


@pytest.mark.parametrize("status", [Status.SENT, Status.UNCERTAIN])
def test_what_may_have_arrived_cannot_be_claimed_again(home, status):
    record = Record(home)
    record.claim([FIRST])
    record.settle([FIRST], status)
    with pytest.raises(YanswersError):
        Record(home).claim([SECOND, FIRST])
    assert record.attempts() == [replace(FIRST, status=status)]


def test_what_certainly_failed_can_be_and_every_step_changes_the_fingerprint(home):
    record, seen = Record(home), [record_fingerprint(home)]
    for status in (Status.FAILED, Status.SENT):
        record.claim([FIRST])
        seen.append(record_fingerprint(home))
        record.settle([FIRST], status)
        seen.append(record_fingerprint(home))
    assert [attempt.status for attempt in record.attempts()] == [Status.FAILED, Status.SENT]
    assert len(set(seen)) == len(seen)


def test_a_first_draw_stands(home):
    Record(home).add_draws([("q1", True)], NOW)
    Record(home).add_draws([("q1", False), ("q2", False)], NOW)
    assert Record(home).draws() == {"q1": True, "q2": False}


def test_a_newer_format_is_refused(home):
    Record(home).claim([FIRST])
    with closing(sqlite3.connect(home.invitations)) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(YanswersError, match="Upgrade yanswers"):
        Record(home).attempts()


def test_a_damaged_record_is_not_taken_for_an_empty_one(home):
    home.path.mkdir()
    home.invitations.write_text("not a database, but long enough to be read as one" * 10)
    with pytest.raises(YanswersError, match=r"invitations\.sqlite"):
        Record(home).attempts()
