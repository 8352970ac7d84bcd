"""A small made-up community, and the product's commands as real processes."""

import contextlib
import functools
import os
import signal
import socket
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import dagster as dg
import duckdb
import polars as pl

from yanswers_dag.defs import build_definitions
from yanswers_dag.home import Home
from yanswers_dag.sources.demo import demo_batch

CATEGORIES = ["hops", *(f"topic-{number}" for number in range(49))]
QUESTIONS = 500
PATIENCE_SECONDS = 300


@functools.cache
def community():
    batch = demo_batch(QUESTIONS)
    return batch.questions.with_columns(category=pl.Series(CATEGORIES * 10)), batch.answers


def write_community(folder):
    folder.mkdir(parents=True)
    for name, table in zip(("questions", "answers"), community(), strict=True):
        table.write_parquet(folder / f"{name}.parquet")
    return folder


def write_new_threads(folder, categories):
    """One answered question in each category, later than all of the community's."""
    folder.mkdir(parents=True, exist_ok=True)
    asked_at = community()[1]["answered_at"].max() + timedelta(hours=1)
    answered_at = asked_at + timedelta(minutes=5)
    (folder / "questions.csv").write_text(
        "question_id,asked_at,asker_id,category,title\n"
        + "".join(f"q-{c},{asked_at.isoformat()},newcomer,{c},Is it flat?\n" for c in categories)
    )
    (folder / "answers.csv").write_text(
        "answer_id,question_id,user_id,answered_at\n"
        + "".join(f"a-{c},q-{c},helper,{answered_at.isoformat()}\n" for c in categories)
    )
    return folder


def write_waiting_questions(folder, asked_at, number):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "questions.csv").write_text(
        "question_id,asked_at,category,title\n"
        + "".join(
            f"w{n},{asked_at.isoformat()},hops,Which hops suit an IPA?\n" for n in range(number)
        )
    )
    return folder


def execute(home, instance, job="refresh", select=None, tags=None, configs=(), **ingest):
    configs = dict(configs) | ({"raw_crawl": ingest} if ingest else {})
    return (
        build_definitions(home)
        .resolve_job_def(job)
        .execute_in_process(
            {"ops": {name: {"config": config} for name, config in configs.items()}},
            instance,
            asset_selection=select and [dg.AssetKey(name) for name in select],
            tags=tags,
        )
    )


def made(result):
    return [event.materialization for event in result.get_asset_materialization_events()]


def metadata(result, name):
    [*_, last] = (one for one in made(result) if one.asset_key.path == [name])
    return {key: value.value for key, value in last.metadata.items()}


def environment(home, **more):
    ours = {k: v for k, v in os.environ.items() if k != "DAGSTER_HOME"}
    return ours | {"YANSWERS_HOME": str(home.path), "DAGSTER_DISABLE_TELEMETRY": "1"} | more


def command_line(program, *arguments):
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def call(home, *command, **more_environment):
    return subprocess.run(
        command_line(*command),
        env=environment(home, **more_environment),
        cwd=home.path.parent,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )


def succeed(home, *command, **more_environment):
    done = call(home, *command, **more_environment)
    assert done.returncode == 0, done.stderr
    return done


@contextlib.contextmanager
def started(home, command, **options):
    """A process in a group of its own, so that its children end with it."""
    with subprocess.Popen(
        command,
        env=environment(home),
        cwd=home.path.parent,
        text=True,
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            kill(process)


def kill(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def wait_for(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@functools.cache
def first_run(session_folder):
    """The home that `yanswers run` builds from the community, and what it printed."""
    folder = session_folder / "first-run"
    home = Home(folder / "home")
    return home, succeed(home, "yanswers", "run", write_community(folder / "export"))


def query(home, sql):
    with duckdb.connect(home.warehouse, read_only=True) as database:
        return database.sql(sql).pl()
