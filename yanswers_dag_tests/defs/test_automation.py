from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test, freeze_time

from yanswers_dag.defs import runs
from yanswers_dag.defs.assembly import build_definitions
from yanswers_dag.defs.automation import inbox_sensor
from yanswers_dag.errors import YanswersError
from yanswers_dag.raw.merge import merge
from yanswers_dag_tests.defs.support import write_new_threads

STATUS = dg.DagsterRunStatus


@pytest.fixture
def instance(built, instance_of):
    built.settings_file.write_text("[pipeline]\ninbox_quiet_seconds = 0")
    return instance_of(built)


def add_run(instance, home, status, tags=()):
    return create_run_for_test(
        instance, "refresh", status=status, tags=runs.home_tag(home) | dict(tags)
    )


def sense(instance, cursor=None):
    return inbox_sensor.evaluate_tick(dg.build_sensor_context(instance, cursor=cursor))


def requested(instance, home, job):
    schedule = build_definitions(home).resolve_schedule_def(f"{job}_schedule")
    return schedule.evaluate_tick(dg.build_schedule_context(instance)).run_requests


def test_an_empty_inbox_starts_nothing_and_many_drops_start_one_run(built, instance):
    assert not sense(instance).run_requests
    write_new_threads(built.inbox, ["hops"])
    write_new_threads(built.inbox / "more", ["malt"])
    assert len(sense(instance).run_requests) == 1


def test_a_failing_run_is_tried_three_times_and_then_blocks_nothing(built, instance):
    write_new_threads(built.inbox, ["hops"])
    attempts = 0
    while (tick := sense(instance)).run_requests:
        attempts += 1
        assert attempts <= 3
        add_run(instance, built, STATUS.FAILURE, tick.run_requests[0].tags)
    assert attempts == 3
    [reason] = (built.inbox / "rejected").glob("*.reason.txt")
    assert "attempt 3" in reason.read_text()

    write_new_threads(built.inbox, ["malt"])
    [request] = sense(instance, tick.cursor).run_requests
    assert request.tags["yanswers/attempt"] == "1"


def test_a_run_that_failed_after_reading_the_inbox_is_retried(built, instance):
    add_run(instance, built, STATUS.FAILURE, {"dagster/sensor_name": "inbox"})
    assert sense(instance).run_requests[0].tags["yanswers/attempt"] == "2"


def test_runs_do_not_pile_up(built, instance):
    write_new_threads(built.inbox, ["hops"])
    merge(built, [], remember="discourse:http://127.0.0.1:1")
    add_run(instance, built, STATUS.NOT_STARTED, {"dagster/schedule_name": "refresh_schedule"})
    assert not sense(instance).run_requests
    assert not requested(instance, built, "invite")
    assert not requested(instance, built, "refresh")


def test_a_long_run_is_waited_for_and_a_killed_one_is_not(built, instance):
    write_new_threads(built.inbox, ["hops"])
    run = add_run(instance, built, STATUS.NOT_STARTED)
    with freeze_time(datetime.now(UTC) - timedelta(hours=1)):
        instance.report_dagster_event(dg.DagsterEvent("PIPELINE_START", "refresh"), run.run_id)
    with runs.taking_turn(instance, run.run_id):
        assert not sense(instance).run_requests
    assert sense(instance).run_requests
    assert instance.get_run_by_id(run.run_id).is_failure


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
