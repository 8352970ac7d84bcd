from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test, freeze_time

from yanswers_dag.defs import runs
from yanswers_dag.defs.assembly import build_definitions
from yanswers_dag.defs.history import erase_history, prune_history
from yanswers_dag.defs.instance import instance_folder
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.raw.merge import merge
from yanswers_dag_tests.defs.support import execute, write_new_threads
from yanswers_dag_tests.invitations.receiver import Receiver

STATUS = dg.DagsterRunStatus


@pytest.fixture
def instance(built, instance_of):
    built.settings_file.write_text("[pipeline]\ninbox_quiet_seconds = 0")
    return instance_of(built)


def add_run(instance, home, status, tags=()):
    return create_run_for_test(
        instance, "refresh", status=status, tags=runs.home_tag(home) | dict(tags)
    )


def sense(instance, home, cursor=None, name="inbox"):
    defs = build_definitions(home)
    with dg.build_sensor_context(
        instance, cursor=cursor, definitions=defs, resources=defs.resources
    ) as context:
        return defs.resolve_sensor_def(name).evaluate_tick(context)


def requested(instance, home, job):
    defs = build_definitions(home)
    with dg.build_schedule_context(instance, resources=defs.resources) as context:
        return defs.resolve_schedule_def(f"{job}_schedule").evaluate_tick(context).run_requests


def test_an_empty_inbox_starts_nothing_and_many_drops_start_one_run(built, instance):
    assert not sense(instance, built).run_requests
    write_new_threads(built.inbox, ["hops"])
    write_new_threads(built.inbox / "more", ["malt"])
    assert len(sense(instance, built).run_requests) == 1


def test_a_failing_run_is_tried_three_times_and_then_blocks_nothing(built, instance):
    write_new_threads(built.inbox, ["hops"])
    attempts = 0
    while (tick := sense(instance, built)).run_requests:
        attempts += 1
        assert attempts <= 3
        add_run(instance, built, STATUS.FAILURE, tick.run_requests[0].tags)
    assert attempts == 3
    [reason] = (built.inbox / "rejected").glob("*.reason.txt")
    assert "attempt 3" in reason.read_text()

    write_new_threads(built.inbox, ["malt"])
    [request] = sense(instance, built, tick.cursor).run_requests
    assert request.tags["yanswers/attempt"] == "1"


def test_a_run_that_failed_after_reading_the_inbox_is_retried(built, instance):
    add_run(instance, built, STATUS.FAILURE, {"dagster/sensor_name": "inbox"})
    assert sense(instance, built).run_requests[0].tags["yanswers/attempt"] == "2"


def test_runs_do_not_pile_up(built, instance):
    write_new_threads(built.inbox, ["hops"])
    merge(built, [], remember="discourse:http://127.0.0.1:1")
    add_run(instance, built, STATUS.NOT_STARTED, {"dagster/schedule_name": "refresh_schedule"})
    assert not sense(instance, built).run_requests
    assert not requested(instance, built, "invite")
    assert not requested(instance, built, "refresh")


def test_a_run_is_waited_for_until_it_has_stored_its_status_unless_it_was_killed(built, instance):
    write_new_threads(built.inbox, ["hops"])
    run = add_run(instance, built, STATUS.NOT_STARTED)
    with freeze_time(datetime.now(UTC) - timedelta(hours=1)):
        instance.report_dagster_event(dg.DagsterEvent("PIPELINE_START", "refresh"), run.run_id)
    with runs.taking_turn(instance, built, run.run_id):
        assert not sense(instance, built).run_requests
        as_if_killed = instance.get_run_by_id(run.run_id).tags
    assert not sense(instance, built).run_requests
    instance.add_run_tags(run.run_id, as_if_killed)
    assert sense(instance, built).run_requests
    assert instance.get_run_by_id(run.run_id).is_failure


def test_cancelling_a_run_rejects_no_file(built, instance):
    write_new_threads(built.inbox, ["hops"])
    add_run(instance, built, STATUS.CANCELED, sense(instance, built).run_requests[0].tags)
    assert sense(instance, built).run_requests and not (built.inbox / "rejected").exists()


def test_what_a_crawl_left_behind_is_rebuilt_once(built, instance, tmp_path):
    assert not sense(instance, built, name="dependents").run_requests
    ingest(built, [str(write_new_threads(tmp_path / "export", ["hops"]))])
    tick = sense(instance, built, name="dependents")
    [request] = tick.run_requests
    assert request.run_config["ops"]["raw_crawl"]["config"]["recrawl"] is False
    assert not sense(instance, built, tick.cursor, "dependents").run_requests


def test_the_team_hears_once_of_each_spell_of_failing_scheduled_runs(built, instance, monkeypatch):
    cursor, heard = None, []
    with Receiver() as receiver:
        monkeypatch.setenv("YANSWERS_TEAM_URL", f"json://{receiver.address}/hook")
        for outcome in "ffsffffsfff":
            status = STATUS.FAILURE if outcome == "f" else STATUS.SUCCESS
            add_run(instance, built, status, {"dagster/schedule_name": "invite_schedule"})
            cursor = sense(instance, built, cursor, "failing_schedules").cursor
            heard.append(len(receiver.received))
    assert heard == [0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2]


def test_old_runs_are_pruned_but_not_an_assets_last_nor_another_homes(home, instance_of, tmp_path):
    instance, export = instance_of(home), str(write_new_threads(tmp_path / "export", ["hops"]))
    first = execute(home, instance, select=["raw_crawl", "questions"], sources=[export])
    _, last = (execute(home, instance, select=["raw_crawl"]) for _ in range(2))
    other = add_run(instance, Home(tmp_path / "other"), STATUS.SUCCESS)
    prune_history(instance, home, days=1)
    assert instance.get_runs_count() == 4
    prune_history(instance, home, days=-1)
    assert set(instance.get_run_ids()) == {first.run_id, last.run_id, other.run_id}


@pytest.mark.parametrize("in_use", ["home/dagster", "elsewhere"])
def test_erasing_the_history_leaves_no_byte_of_a_post(
    home, instance_of, tmp_path, monkeypatch, in_use
):
    def files_with_title():
        return [p for p in home.dagster.rglob("*") if p.is_file() and b"it flat" in p.read_bytes()]

    export = str(write_new_threads(tmp_path / "export", ["hops"]))
    execute(home, instance_of(home), select=["raw_crawl", "questions"], sources=[export])
    assert files_with_title()
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / in_use))
    erase_history(home)
    assert not files_with_title()
    assert instance_folder(home) == tmp_path / in_use


def test_schedules_leave_an_empty_home_alone(home, instance_of):
    instance = instance_of(home)
    assert not requested(instance, home, "refresh") and not requested(instance, home, "invite")


def test_a_home_of_files_is_refitted_but_not_crawled(built, instance):
    assert requested(instance, built, "refresh") and not requested(instance, built, "invite")


def test_a_site_is_crawled_no_more_often_than_the_setting_allows(built, instance):
    merge(built, [], remember="discourse:http://127.0.0.1:1")
    [request] = requested(instance, built, "invite")
    assert request.run_config["ops"]["raw_crawl"]["config"]["inbox"] is False
    add_run(instance, built, STATUS.SUCCESS, request.tags)
    assert not requested(instance, built, "invite")


@pytest.mark.parametrize(
    ("minutes", "cron"), [(15, "*/15 * * * *"), (45, "*/15 * * * *"), (120, "0 * * * *")]
)
def test_the_schedules_are_on_and_follow_the_settings(home, minutes, cron):
    home.path.mkdir()
    home.settings_file.write_text(f"[crawl]\nevery_minutes = {minutes}")
    schedules = build_definitions(home).schedules
    assert {s.job_name: s.cron_schedule for s in schedules} == {
        "invite": cron,
        "refresh": "0 3 * * *",
    }
    assert {s.default_status for s in schedules} == {dg.DefaultScheduleStatus.RUNNING}


def test_a_mistyped_cron_expression_names_its_setting(home):
    home.path.mkdir()
    home.settings_file.write_text('[pipeline]\nrefresh_cron = "daily"')
    with pytest.raises(YanswersError, match="refresh_cron: 'daily'"):
        build_definitions(home)


def test_a_first_crawl_that_stopped_before_any_post_is_carried_on(home, instance_of):
    merge(home, [], remember="discourse:http://127.0.0.1:1")
    assert requested(instance_of(home), home, "invite")
