"""Invitations from end to end: a built home, the command line, and real HTTP on loopback."""

import json
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from yanswers_dag import Answer, Question
from yanswers_dag.cli import main
from yanswers_dag.community.wishes import WishStore
from yanswers_dag.invitations import planning
from yanswers_dag.invitations.invite import invite, invite_one
from yanswers_dag.invitations.outcomes import outcomes
from yanswers_dag.invitations.record import Record, Status
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.merge import merge
from yanswers_dag.store import builds
from yanswers_dag.tables import Batch
from yanswers_dag_tests.building import update_router
from yanswers_dag_tests.invitations.community import (
    NOW,
    WAITING,
    backdate_the_record,
    copy_community,
)
from yanswers_dag_tests.invitations.receiver import HANG_UP, Receiver

SECRET = "s3cret-0123456789"
SEATS = 3 * len(WAITING)


@pytest.fixture
def channel(home, monkeypatch):
    """The team channel of a home in which four questions are waiting."""
    copy_community(home)
    with Receiver() as receiver:
        monkeypatch.setenv("YANSWERS_TEAM_URL", f"json://{receiver.address}/{SECRET}")
        configure(home)
        yield receiver


def configure(home, channel="team", **settings):
    # Whatever the hour, the questions are due and their seats are filled.
    rules = {"channel": channel, "min_age_minutes": 30, "quiet_hours": False, "min_chance": 0}
    lines = [f"{key} = {json.dumps(value)}" for key, value in (rules | settings).items()]
    home.settings_file.write_text("\n".join(["[invitations]", *lines]))


def command(home, *options):
    return CliRunner().invoke(main, ["invite", "--home", str(home.path), *options])


def arrivals(receiver):
    """How often each (question, person) reached the team channel."""
    messages = [request.fields["message"] for request in receiver.received]
    return Counter(
        (question_id, message.split(",")[0].removeprefix("Hello member"))
        for message in messages
        for question_id in WAITING
        if f"https://forum.example/t/{question_id}\n" in message
    )


def files(home):
    """But for the cache of who is barred, which any reader may refresh."""
    paths = [p for p in home.path.rglob("*") if p.is_file() and p.name != "barred.json"]
    return {path: path.stat().st_mtime_ns for path in paths}


def test_without_send_the_plan_is_shown_and_nothing_happens(home, channel):
    configure(home, send=True)  # That is for the schedule.
    before = files(home)
    plan = json.loads(command(home, "--json").stdout)
    assert Counter(line["question_id"] for line in plan) == dict.fromkeys(WAITING, 3)
    assert "Nothing was sent" in command(home).stdout
    assert files(home) == before
    assert not channel.received


def test_without_a_channel_send_shows_the_plan_and_says_what_is_missing(home, channel):
    home.settings_file.write_text(home.settings_file.read_text().replace('channel = "team"', ""))
    result = command(home, "--send")
    assert result.exit_code == 1
    assert WAITING["w1"] in result.stdout
    assert result.stdout.count("[not tried]") == SEATS
    assert "No channel is set up" in result.stderr
    assert not home.invitations.exists()


def test_the_schedule_sends_only_when_its_setting_says_so(home, channel):
    assert invite(home).summary["planned"] == SEATS
    assert not channel.received
    configure(home, send=True)
    assert invite(home).summary["sent"] == SEATS


def test_each_person_gets_one_message_and_a_second_run_sends_nothing(home, channel):
    sent = json.loads(command(home, "--send", "--json").stdout)
    assert command(home, "--send").exit_code == 0
    assert arrivals(channel) == {(line["question_id"], line["user_id"]): 1 for line in sent}
    assert len(channel.received) == len({line["user_id"] for line in sent}) < SEATS
    for request in channel.received:
        assert "To stop these messages" in request.fields["message"]
        assert not {"@", "<", "*"} & set(request.fields["message"])
    assert outcomes(home).invitations == SEATS


def test_a_second_round_a_day_later_and_no_third(home, channel):
    for expected in [SEATS, SEATS, 0]:
        assert len(invite(home, send=True).invitations) == expected
        backdate_the_record(home, days=1)
    assert list(arrivals(channel).values()) == [1] * 2 * SEATS


def test_a_plan_for_another_time_is_not_sent(home, channel):
    result = command(home, "--send", "--as-of", NOW.isoformat())
    assert result.exit_code == 1
    assert "--send cannot go with --as-of" in result.stderr
    assert not channel.received


def test_a_home_with_no_live_site_sends_only_from_recent_data(home, channel):
    configure(home, max_data_age_hours=0.5)
    slip = Question(question_id="slip", asked_at=NOW + timedelta(days=400), title="Next year")
    merge(home, [Batch.of([slip])])
    result = command(home, "--send")
    assert result.exit_code == 1
    assert "max_data_age_hours" in result.stderr
    assert not channel.received
    assert not Record(home).attempts()


def test_a_dismissal_or_an_opt_out_counts_even_in_the_middle_of_a_run(home, channel):
    plan = invite(home).invitations
    *_, last = dict.fromkeys(line.user_id for line in plan)
    late = next(line.question_id for line in reversed(plan) if line.user_id != last)

    def meanwhile():
        Record(home).dismiss(late)
        WishStore(home).opt_out(last)
        return 200

    channel.script.append(meanwhile)
    result = invite(home, send=True)
    del channel.received[0]
    assert not result.fault
    assert arrivals(channel)
    assert not [pair for pair in arrivals(channel) if late in pair or last in pair]
    assert late not in {line.question_id for line in invite(home).invitations}


def test_a_delivery_that_certainly_failed_is_tried_again(home, channel):
    channel.script.append(503)
    failed = command(home, "--send")
    assert failed.exit_code == 1
    assert "did not arrive (HTTP 503)" in failed.stderr
    (rejected,) = channel.received
    channel.received.clear()

    assert command(home, "--send").exit_code == 0
    assert list(arrivals(channel).values()) == [1] * SEATS
    assert channel.received[0].fields["message"].split(",")[0] in rejected.fields["message"]
    assert SECRET not in failed.output
    assert SECRET.encode() not in home.invitations.read_bytes()


def test_a_delivery_that_may_have_arrived_is_not(home, channel):
    channel.script.append(HANG_UP)
    assert "may or may not have arrived" in command(home, "--send").stderr
    assert command(home, "--send").exit_code == 0
    assert list(arrivals(channel).values()) == [1] * SEATS


def test_a_run_killed_around_a_send_leads_to_no_duplicate(home, channel):
    arrived, killed = threading.Event(), threading.Event()

    def hold_the_reply():
        arrived.set()
        killed.wait(60)
        return HANG_UP

    channel.script.extend([200, hold_the_reply])
    program = Path(sys.executable).with_name("yanswers")
    with subprocess.Popen([program, "invite", "--send", "--home", home.path]) as process:
        try:
            assert arrived.wait(120)
        finally:
            process.kill()
    killed.set()
    assert {a.status for a in Record(home).attempts()} == {Status.SENT, Status.UNCERTAIN}

    assert command(home, "--send").exit_code == 0
    assert list(arrivals(channel).values()) == [1] * SEATS


def test_runs_at_the_same_time_send_each_invitation_once(home, channel):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: invite(home, send=True), range(3)))
    assert sorted(len(result.invitations) for result in results) == [0, 0, SEATS]
    assert list(arrivals(channel).values()) == [1] * SEATS


def test_people_csv_is_obeyed(home, channel):
    first, second, *_ = dict.fromkeys(line.user_id for line in invite(home).invitations)
    home.people_file.write_text(f"user_id;opted_out\n{first};yes\nmember{second};1\nzed;1\n")
    result = invite(home, send=True)
    assert len(result.invitations) == SEATS
    assert not {first, second} & {user_id for _, user_id in arrivals(channel)}
    assert any("lists zed" in note for note in result.notes)


def test_someone_who_has_only_asked_is_not_invited_even_if_seats_stay_empty(home):
    asked = [
        Question(question_id=asker, asker_id=asker, asked_at=NOW - timedelta(days=days), title="?")
        for asker, days in [("ann", 3), ("bob", 2), ("cy", 1)]
    ]
    answer = Answer(answer_id="a", question_id="ann", user_id="dee", answered_at=asked[1].asked_at)
    merge(home, [Batch.of(asked, [answer])])
    update_router(home)
    planned = [(line.question_id, line.user_id) for line in invite(home).invitations]
    assert sorted(planned) == [("bob", "dee"), ("cy", "dee")]


def test_an_unreadable_people_csv_stops_the_sending(home, channel):
    home.people_file.write_text("user_id,opted_out\n7,perhaps\n")
    result = command(home, "--send")
    assert result.exit_code == 1
    assert "people.csv, line 2" in result.stderr
    assert not channel.received


def test_a_question_held_back_stays_held_back(home, channel):
    configure(home, hold_back=0.5)
    first = invite(home, send=True)
    held_back = {question_id for question_id, held in Record(home).draws().items() if held}
    assert 0 < first.held_back == len(held_back) < len(WAITING)
    configure(home, hold_back=0)
    invite(home, send=True)
    assert {question_id for question_id, _ in arrivals(channel)} == WAITING.keys() - held_back
    assert outcomes(home).trial.held_back.questions == len(held_back)


def test_someone_known_only_from_posted_posts_can_be_routed_to_and_invited(home, channel):
    earlier = NOW - timedelta(minutes=5)
    Journal(home).append(
        [Question(question_id="posted", asked_at=earlier, title="Dry hop")],
        [Answer(answer_id="new", question_id="posted", user_id="newcomer", answered_at=earlier)],
    )
    route = ["route", "--home", str(home.path), "--title", "Dry hop", "-k", "200", "--json"]
    assert '"newcomer"' in CliRunner().invoke(main, route).stdout
    (line,) = invite_one(home, "w3", "newcomer").invitations
    assert (line.user_id, line.status) == ("newcomer", Status.SENT)


def test_an_admins_choice_who_opts_out_meanwhile_is_not_written_to(home, channel, monkeypatch):
    chosen, explain = invite(home).invitations[0], planning.with_reasons

    def opt_out_first(*arguments):
        WishStore(home).opt_out(chosen.user_id)
        return explain(*arguments)

    monkeypatch.setattr(planning, "with_reasons", opt_out_first)
    assert "Nothing was sent" in invite_one(home, chosen.question_id, chosen.user_id).fault
    assert not channel.received


def test_a_plan_ranks_with_the_router_that_it_is_given(home, channel):
    router = builds.current(home, "router")
    router.path.with_name(builds.POINTER).unlink()
    assert len(invite(home, router=router).invitations) == SEATS


def test_posts_that_the_service_took_in_count_before_they_are_merged(home, channel):
    earlier = NOW - timedelta(hours=1)
    Journal(home).append(
        [
            Question(question_id="w2", asked_at=earlier, closed=True),
            Question(question_id="s", asked_at=earlier),  # Still restricted.
            Question(question_id="posted", asked_at=earlier, title="Cloudy lager"),
        ],
        [Answer(answer_id="new", question_id="w1", user_id="7", answered_at=NOW)],
    )
    assert {line.question_id for line in invite(home).invitations} == {"w3", "w4", "posted"}


def test_old_data_has_nothing_waiting_and_says_how_to_see_a_plan(home, channel):
    result = command(home, "--as-of", (NOW + timedelta(days=30)).isoformat())
    assert "nothing to send" in result.stdout
    assert "--as-of" in result.stdout
    assert f"--home {home.path}" in result.stdout


def test_bad_input_gets_one_message(home):
    assert "holds no community yet" in command(home).stderr
    assert "is not a time" in command(home, "--as-of", "03/04/2027").stderr
    assert not home.path.exists()
