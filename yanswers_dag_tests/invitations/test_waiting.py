import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from click.testing import CliRunner

from yanswers_dag import Answer, Question
from yanswers_dag.cli import main
from yanswers_dag.invitations.outcomes import outcomes
from yanswers_dag.invitations.record import Attempt, Record
from yanswers_dag.invitations.waiting import HomePosts, waiting_list
from yanswers_dag.posts import Person
from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.raw.merge import merge
from yanswers_dag.tables import Batch

NOW = datetime.now(UTC).replace(microsecond=0)
HOUR = timedelta(hours=1)


def asked(name, hours_ago=1, asker_id="asker", **rest):
    at = NOW - hours_ago * HOUR
    return Question(question_id=name, asked_at=at, asker_id=asker_id, title=f"{name}?", **rest)


def replied(name, user_id, hours_ago=0.5, body=None):
    at = NOW - hours_ago * HOUR
    return Answer(
        answer_id=f"{name} {user_id}", question_id=name, user_id=user_id, answered_at=at, body=body
    )


@pytest.fixture
def forum(home):
    questions = [
        asked("long ago", 24 * 40),
        asked("stalled", 24 * 50),
        asked("oldest", 72, url="https://forum.example/t/1"),
        asked("echoed", 3),
        asked("closed", closed=True),
        asked("pinned", pinned=True),
        asked("restricted", 2, category="staff", restricted=True),
        asked("unflagged", category="staff"),
        asked("answered"),
        asked("asked and answered by unknown users", asker_id=None),
        asked("answered ahead of this clock"),
    ]
    answers = [
        replied("stalled", "other", 24 * 49),
        replied("stalled", "asker", 5, "It still fails."),
        replied("echoed", "other", body="Same problem here, any update?"),
        replied("answered", "other"),
        replied("asked and answered by unknown users", None),
        replied("answered ahead of this clock", "other", -0.5),
    ]
    merge(home, [Batch.of(questions, answers)])
    return home


def command(home, *options):
    return CliRunner().invoke(main, ["waiting", "--home", str(home.path), *options])


def test_the_demo_is_said_to_be_made_up_beside_the_json(home):
    merge(home, [Batch.of([asked("first")])], made_up=True)
    result = command(home, "--json")
    assert [row["question_id"] for row in json.loads(result.stdout)] == ["first"]
    assert result.stderr.count("made up") == 1


def test_only_public_waiting_questions_may_be_sent(forum):
    found = HomePosts(forum).waiting(pl.col("asked_at") > NOW - 100 * HOUR, None)
    assert [question.question_id for question in found] == ["oldest", "echoed"]


def test_the_list_has_the_longest_wait_first_and_who_has_been_asked(forum):
    Record(forum).claim([Attempt("oldest", "7", "Bo\x1b[31m", 1, NOW - HOUR)])
    Record(forum).dismiss("echoed")
    rows = json.loads(command(forum, "--json", "--as-of", (NOW + HOUR).isoformat()).stdout)
    assert [(row["question_id"], row["status"], row["hours"]) for row in rows] == [
        ("oldest", "waiting", 73),
        ("stalled", "stalled", 6),
        ("echoed", "waiting", 4),
        ("restricted", "waiting", 3),
        ("unflagged", "waiting", 2),
    ]
    lines = command(forum).stdout.splitlines()
    assert lines[0] == "   3 d  waiting  oldest? (https://forum.example/t/1)"
    assert lines[1].strip() == "Asked: Bo[31m"
    assert lines[3].endswith("[dismissed]") and lines[5].endswith("[restricted]")
    assert lines[-1].endswith("4 waiting, 1 stalled.")


def test_the_list_at_an_earlier_time_and_further_back(forum):
    Record(forum).claim([Attempt("oldest", "7", "Bo", 1, NOW - HOUR)])
    then = waiting_list(forum, NOW - 10 * HOUR, days=60).threads
    assert [(each.question.question_id, each.invited) for each in then] == [
        ("long ago", []),
        ("oldest", []),
    ]


def test_an_archive_is_listed_as_of_its_end(home):
    merge(home, [Batch.of([asked("old", 24 * 400), asked("last", 24 * 399)])])
    found = waiting_list(home)
    assert (found.as_of, len(found.threads)) == (NOW - 24 * 399 * HOUR, 2)


def test_one_trial_post_does_not_move_an_archives_end(home):
    archive = [asked(f"old {day}", 24 * day) for day in range(400, 420)]
    merge(home, [Batch.of([*archive, asked("trial")])])
    assert waiting_list(home).as_of == NOW - 24 * 400 * HOUR


def test_bad_input_gets_one_message(home):
    assert "holds no community yet" in command(home).stderr
    assert "is not a time" in command(home, "--as-of", "03/04/2027").stderr
    assert not home.path.exists()


def test_a_forgotten_persons_question_is_neither_listed_nor_sent(forum):
    Forgotten(forum).add(question_id=["oldest"])
    found = HomePosts(forum).waiting(pl.col("asked_at") > NOW - 100 * HOUR, None)
    assert [question.question_id for question in found] == ["echoed"]
    assert "oldest" not in command(forum).stdout


def test_the_invited_are_listed_under_their_present_names(forum):
    Record(forum).claim([Attempt("oldest", "other", "Before", 1, NOW - HOUR)])
    merge(forum, [Batch.of(people=[Person(user_id="other", name="After")])])
    assert "Asked: After" in command(forum).stdout
    assert [person.name for person in outcomes(forum).load] == ["After"]
