"""Real Redis and real workers on loopback."""

import shutil
import subprocess
from contextlib import ExitStack

import dagster as dg
import pytest
from filelock import FileLock
from polars.testing import assert_frame_equal

from yanswers_dag import Router
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.warehouse.database import TABLES
from yanswers_dag_tests.building import build_tables
from yanswers_dag_tests.defs.support import (
    call,
    command_line,
    free_port,
    kill,
    listens,
    query,
    started,
    succeed,
    wait_for,
)

pytest.importorskip("dagster_celery")


@pytest.fixture
def start_worker(home, forum, program):
    """Points the home at a new Redis, and gives a function that starts a worker of that name."""
    port = free_port()
    with home.settings_file.open("a") as settings:
        settings.write(f'\n[pipeline]\ncelery_broker = "redis://127.0.0.1:{port}/0"\n')
    with ExitStack() as stack:
        redis = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        stack.enter_context(started(home, redis, stdout=subprocess.DEVNULL))
        wait_for(lambda: listens(port))

        def start(name):
            log = home.path.parent / f"{name}.log"
            command = command_line("celery", "-A", "yanswers_dag.defs.worker", "worker")
            command += ["-n", name, "-c", "1", "-l", "INFO", "-f", str(log), "--without-mingle"]
            worker = stack.enter_context(started(home, command))
            wait_for(lambda: log.exists() and f"{name} ready." in log.read_text())
            return worker

        yield start


def workers_of(instance, steps):
    """The worker of each step of the latest run whose name starts with `steps`."""
    run = instance.get_runs(limit=1)[0]
    return [
        event.engine_event_data.metadata["Celery worker"].value
        for entry in instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ENGINE_EVENT)
        if "Celery worker" in (event := entry.dagster_event).engine_event_data.metadata
        and event.step_key.startswith(steps)
    ]


def test_two_workers_give_the_same_tables_and_a_killed_one_publishes_nothing(
    home, forum, start_worker, instance_of, tmp_path
):
    alone = Home(tmp_path / "alone")
    shutil.copytree(home.path, alone.path)
    ingest(alone, [forum.source])
    build_tables(alone)
    workers = {f"celery@{name}": start_worker(name) for name in ("one", "two")}

    done = succeed(home, "yanswers", "run", forum.source)

    assert done.stdout.startswith("45 questions and 45 answers added, in 3 categories.")
    for table in TABLES:
        everything = f"FROM {table} ORDER BY ALL"
        assert_frame_equal(query(home, everything), query(alone, everything))
    instance = instance_of(home)
    assert len(workers_of(instance, "raw_crawl.crawl[")) == 3
    assert set(workers_of(instance, "")) == set(workers)

    last_good, tables = Router.latest_build_id(home), home.warehouse.read_bytes()
    forum.community.ask("hops")
    with home.settings_file.open("a") as settings:
        settings.write("celery_lost_seconds = 4\ncelery_crawl_steps = 1")
    # The step cannot end while this lock is held, so the kill is sure to land inside it.
    with (
        FileLock(home.builds / "tables.lock"),
        started(home, command_line("yanswers", "run"), stderr=subprocess.PIPE) as run,
    ):
        wait_for(lambda: instance.get_runs_count() == 2)
        [busy] = wait_for(lambda: workers_of(instance, "warehouse"))
        kill(workers[busy])
        said = run.stderr.read()
        assert run.wait() == 1
    assert "worker stopped answering" in said and "Traceback" not in said
    assert instance.get_runs(limit=1)[0].is_failure
    assert Router.load(home).build_id == last_good and home.warehouse.read_bytes() == tables


def test_a_run_with_no_worker_says_how_to_start_one(home, start_worker):
    done = call(home, "yanswers", "run")
    assert done.returncode == 1
    assert done.stderr == (
        "Error: No Celery worker answers. "
        "Start one with: celery -A yanswers_dag.defs.worker worker\n"
    )
