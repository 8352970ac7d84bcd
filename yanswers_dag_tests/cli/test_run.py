import json
import signal
import subprocess

import pytest

from yanswers_dag import Router
from yanswers_dag.store.builds import current
from yanswers_dag_tests.defs.conftest import built, forum, instance_of  # noqa: F401
from yanswers_dag_tests.defs.support import (
    QUESTIONS,
    call,
    command_line,
    community,
    first_run,
    query,
    started,
    succeed,
    write_new_threads,
)
from yanswers_dag_tests.sources.sites.fakes.server import Reply

# ruff: noqa: F811
STAGES = ("tables", "cascade", "ranker", "router", "evaluation", "report")


def contents(home):
    """All but the history of runs, which also tells of those that failed."""
    files = (path for path in home.path.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files if home.dagster not in path.parents}


def builds(home):
    return [current(home, stage).path for stage in STAGES]


def count(home, table):
    return query(home, f"SELECT count(*) FROM {table}").item()


def test_a_run_shows_progress_and_ends_with_a_summary_and_what_to_type(tmp_path_factory):
    home, done = first_run(tmp_path_factory.getbasetemp())
    answers = len(community()[1])
    assert f"{QUESTIONS} questions and {answers:,} answers added, in 50 categories." in done.stdout
    assert f"Report: {home.report}" in done.stdout
    assert 'yanswers route --title "Your question"\n' in done.stdout
    assert "too little history" not in done.stdout
    assert "Writing the report" in done.stderr
    assert "Warning:" not in done.stderr and "DEBUG" not in done.stderr
    assert (count(home, "questions"), count(home, "answers")) == (QUESTIONS, answers)


def test_a_run_with_nothing_new_rebuilds_nothing_and_loads_no_data_library(built):
    built.settings_file.unlink()  # As at its first run.
    before = builds(built)
    done = succeed(built, "yanswers", "run", PYTHONPROFILEIMPORTTIME="1")
    assert done.stdout.startswith("Nothing new. Nothing to refit.")
    assert builds(built) == before
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "dagster" in imported
    assert not imported & {"polars", "duckdb", "sklearn", "numba", "matplotlib", "pandas"}


def test_a_real_dump_is_built_and_routes(home, shared):
    succeed(home, "yanswers", "run", shared / "data/native/beer.stackexchange.com.7z")
    assert (count(home, "questions"), count(home, "answers")) == (1029, 2277)
    routed = succeed(home, "yanswers", "route", "--title", "Which hops suit an IPA?", "--json")
    assert len({person["user_id"] for person in json.loads(routed.stdout)}) == 5


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "no such file"),
        (["new", "cut.xml"], "cut.xml"),
        (["new", "--category", "hosp"], "'hops'"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_home_as_it_was(
    built, tmp_path, arguments, cause
):
    write_new_threads(tmp_path / "new", ["hops"])
    (tmp_path / "cut.xml").write_text("<posts><row Id=")
    before = contents(built)
    done = call(built, "yanswers", "run", *arguments)
    assert done.returncode == 1
    assert done.stderr.count("Error: ") == 1 and cause in done.stderr.partition("Error: ")[2]
    assert "Traceback" not in done.stderr and not done.stdout
    assert contents(built) == before


def test_bad_input_creates_no_home(home):
    assert call(home, "yanswers", "run", "missing.csv").returncode == 1
    assert not home.path.exists()


def test_an_address_that_is_no_forum_leaves_the_home_as_it_was(home, forum):
    before = contents(home)
    done = call(home, "yanswers", "run", f"discourse:{forum.url}/blog")
    assert done.returncode == 1 and done.stderr.startswith("Error: ") and "/blog" in done.stderr
    assert contents(home) == before


def test_a_fault_inside_the_job_is_one_message_too(built):
    done = call(built, "yanswers", "run", "--category", "hosp")
    assert done.returncode == 1
    assert done.stderr.startswith("Error: There is no category 'hosp'. The nearest are 'hops'")
    assert done.stderr.count("\n") == 1


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_routing_outlives_a_stopped_run_and_two_runs_at_once_complete_it(built, instance_of, how):
    write_new_threads(built.inbox, ["hops"])
    last_good = Router.latest_build_id(built)
    run = command_line("yanswers", "run")
    with started(built, run, stderr=subprocess.PIPE) as stopped:
        next(line for line in stopped.stderr if line.startswith("Writing the tables"))
        stopped.send_signal(how)
        assert "Traceback" not in stopped.stderr.read()
        assert stopped.wait() != 0
    router = Router.load(built)
    assert router.build_id == last_good and not router.knows("q-hops")
    if how == signal.SIGINT:
        assert instance_of(built).get_runs(limit=1)[0].is_finished
        return

    with (
        started(built, run, stdout=subprocess.PIPE) as one,
        started(built, run, stdout=subprocess.PIPE) as other,
    ):
        said = one.stdout.read() + other.stdout.read()
        assert (one.wait(), other.wait()) == (0, 0)
    assert said.count("The models were fitted.") == said.count("Nothing to refit.") == 1
    assert Router.load(built).knows("q-hops")
    assert count(built, "questions") == QUESTIONS + 1


def test_one_failing_category_is_reported_after_the_others_are_built(home, forum):
    forum.interfere = lambda request: Reply("", 404) if "/c/malt/" in request.path else None
    names = [word for name in ("hops", "malt", "yeast") for word in ("--category", name)]
    done = call(home, "yanswers", "run", forum.source, *names)
    assert done.returncode == 1
    assert "Error: Categories that could not be crawled: 1 (malt: " in done.stderr
    assert "The home holds 30 questions" in done.stdout and home.report.exists()
    assert "too little history to learn from" in done.stdout
