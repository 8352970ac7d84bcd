"""`yanswers ui`: Dagster's real web server and daemon."""

import socket
from contextlib import contextmanager

import dagster as dg
import requests
from dagster._core.definitions.run_request import InstigatorType

from yanswers_dag import Router
from yanswers_dag.defs.partitions import EVERYTHING
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.defs.conftest import built, instance_of  # noqa: F401
from yanswers_dag_tests.defs.support import (
    PATIENCE_SECONDS,
    call,
    command_line,
    free_port,
    listens,
    started,
    wait_for,
    write_new_threads,
)

# ruff: noqa: F811
LOCATION = "yanswers_dag.definitions"


@contextmanager
def ui(home):
    port = free_port()
    with started(home, command_line("yanswers", "ui", "--port", port)) as process:
        wait_for(lambda: listens(port) or process.poll() is not None)
        yield f"http://127.0.0.1:{port}"
        process.terminate()
        process.wait(PATIENCE_SECONDS)
        assert not listens(port)


def finished_run(instance, earlier=0):
    runs = instance.get_runs()
    return len(runs) > earlier and runs[0].is_finished and runs[0]


def made_in(instance, run):
    entries = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    return [entry.asset_materialization for entry in entries]


def test_a_drop_that_touches_3_of_50_categories_is_one_run_3_partitions_and_one_refit(
    built, instance_of
):
    instance = instance_of(built)
    touched = ["hops", "topic-17", "topic-4"]
    before = RawCrawl(built).categories
    # No schedule may fall due in the middle of this test.
    with built.settings_file.open("a") as settings:
        settings.write('refresh_cron = "0 0 29 2 *"')

    def sensor_has_looked_since(moment):
        sensors = instance.all_instigator_state(instigator_type=InstigatorType.SENSOR)
        [sensor] = (sensor for sensor in sensors if sensor.instigator_name == "inbox")
        ticks = instance.get_ticks(sensor.instigator_origin_id, sensor.selector_id, after=moment)
        return any(tick.end_timestamp for tick in ticks)

    with ui(built):
        write_new_threads(built.inbox, touched)
        run = wait_for(lambda: finished_run(instance, earlier=1))
        ended = instance.get_run_record_by_id(run.run_id).end_time
        wait_for(lambda: sensor_has_looked_since(ended))

    assert run.is_success and run.tags["dagster/sensor_name"] == "inbox"
    assert instance.get_runs_count() == 2
    made = made_in(instance, run)
    assert sorted(one.partition for one in made if one.partition) == touched
    assert [one.metadata["reused"].value for one in made if one.asset_key.path == ["ranker"]] == [
        False
    ]
    after = RawCrawl(built).categories
    assert len(after) == 50
    assert sorted(key for key in after if after[key] != before[key]) == touched
    assert Router.load(built).knows("q-topic-17")


def backfill(address, assets, partitions, **config):
    """What the UI sends when partitions are materialized."""
    launch = "mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) "
    parameters = {
        "assetSelection": [{"path": key.path} for key in assets],
        "partitionNames": partitions,
        "runConfigData": {"ops": {"raw_crawl": {"config": config}}},
    }
    if len(assets) > 1:
        repository = {"repositoryName": "__repository__", "repositoryLocationName": LOCATION}
        parameters["selector"] = {
            "partitionSetName": "refresh_partition_set",
            "repositorySelector": repository,
        }
    request = {"query": launch + "{ __typename } }", "variables": {"p": parameters}}
    assert "LaunchBackfillSuccess" in requests.post(f"{address}/graphql", json=request).text


def test_from_an_empty_home_to_the_demo_to_a_real_source_and_one_partition(
    home, instance_of, page, tmp_path
):
    instance = instance_of(home)
    home.settings_file.write_text('[pipeline]\nrefresh_cron = "0 0 29 2 *"')
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    with ui(home) as address:
        wait_for(lambda: instance.has_dynamic_partition("categories", EVERYTHING))
        page.goto(f"{address}/locations/{LOCATION}/jobs/refresh")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch 1 run").click()
        run = wait_for(lambda: finished_run(instance))
        demo = RawCrawl(home).categories
        assert run.is_success and instance.get_runs_count() == 1 and Router.load(home).made_up
        assert {one.partition for one in made_in(instance, run)} >= set(demo)
        page.goto(f"{address}/assets/raw_crawl?view=partitions&partition=hops")
        page.get_by_text(str(demo["hops"].answers), exact=True).wait_for()

        page.goto(f"{address}/assets/report")
        page.goto(page.get_by_role("link", name="http://127.0.0.1").get_attribute("href"))
        assert "Made-up data" in page.inner_text("header")
        assert requests.get(page.url, headers={"Host": "elsewhere.example"}).status_code == 403

        export = write_new_threads(tmp_path / "export", ["tea", "coffee"])
        everything = {one.asset_key for one in made_in(instance, run)}
        backfill(address, everything, list(demo), sources=[str(export)])
        assert wait_for(lambda: finished_run(instance, earlier=1)).is_success
        assert sorted(instance.get_dynamic_partitions("categories")) == ["coffee", "tea"]

        with (export / "questions.csv").open("a") as questions:
            questions.write("late,2025-06-01T10:00:00Z,ann,tea,Is it stewed?\n")
        backfill(address, [dg.AssetKey("raw_crawl")], ["tea"])
        follower = wait_for(lambda: finished_run(instance, earlier=3))

    assert follower.is_success and follower.tags["dagster/sensor_name"] == "dependents"
    assert Router.load(home).knows("late")
    assert not instance.telemetry_enabled


def test_a_port_in_use_is_one_message(home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = call(home, "yanswers", "ui", "--port", port)
    assert done.stderr == f"Error: Cannot listen on port {port}. Choose another with --port.\n"
    assert not home.path.exists()
