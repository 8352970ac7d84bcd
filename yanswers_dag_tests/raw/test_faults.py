"""Runs that are killed, run out of disk or overlap, in real processes."""

import itertools
import json
import multiprocessing
import os
import resource
import shutil
import signal
import sys
from dataclasses import replace

import duckdb
import polars as pl
import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.raw import spool
from yanswers_dag.raw.merge import merge
from yanswers_dag.store import commit
from yanswers_dag.store.manifest import FORMAT, manifest_path, read_manifest, write_manifest
from yanswers_dag.store.raw import RawCrawl, check_format
from yanswers_dag_tests.building import build_tables
from yanswers_dag_tests.raw.posts import answer, batch, contents, question, stored

BEFORE = (question(1), answer(1, to=1), question(2, "malt"))
CHANGE = (question(1, "yeast"), answer(3, to=2))

# Each child is forked from a server that has done the imports, and no work.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([__name__, "yanswers_dag.warehouse.database"])


def in_child(function, *arguments):
    child = processes.Process(target=function, args=arguments)
    child.start()
    return child


def exit_code(child):
    child.join()
    return child.exitcode


def store(home, *posts):
    merge(home, [batch(*posts, checkpoints={posts[0].question_id: len(posts)})])


def killed_at(step, folder, function, *arguments):
    """SIGKILL just before the `step`th time that a file in `folder` is made, moved or removed."""
    steps = itertools.count(1)

    def watch(event, details):
        writes = event == "open" and details[2] & os.O_CREAT
        changes = writes or event in ("os.rename", "os.remove")
        if changes and str(details[0]).startswith(str(folder)) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    function(*arguments)


def state(home):
    return stored(home), RawCrawl(home).checkpoints


def state_for_outsiders(home):
    tables = (pl.read_delta(str(home.raw / name)) for name in ("questions", "answers", "people"))
    return [sorted(table.rows()) for table in tables]


def stray_files(home):
    """Those that neither a table nor its log accounts for, even after a vacuum."""
    with commit.committing(home) as writer:
        writer.vacuum(retention_hours=0)
    expected = {path for table in writer.tables.values() for path in table.paths()}
    files = {p for p in home.raw.rglob("*") if p.is_file() and p.parent.name != "_delta_log"}
    return files - expected - {manifest_path(home), home.raw / "merge.lock"}


@pytest.mark.parametrize("earlier", [(), BEFORE], ids=["first merge", "later merge"])
def test_a_merge_killed_at_any_step_happened_wholly_or_not_at_all(tmp_path, earlier):
    start, posts = Home(tmp_path / "start"), CHANGE if earlier else BEFORE[:2]
    start.path.mkdir()
    if earlier:
        store(start, *earlier)
    finished = Home(shutil.copytree(start.path, tmp_path / "finished"))
    store(finished, *posts)
    for step in itertools.count(1):
        home = Home(shutil.copytree(start.path, tmp_path / str(step)))
        if exit_code(in_child(killed_at, step, home.path, store, home, *posts)) != -signal.SIGKILL:
            break
        assert state(home) in (state(start), state(finished))
        store(home, *posts)
        assert state(home) == state(finished)
        assert state_for_outsiders(home) == state_for_outsiders(finished)
        assert not stray_files(home)
    assert step > 7
    assert state(home) == state(finished)


def published_answers(home):
    with duckdb.connect(home.warehouse, read_only=True) as database:
        query = "SELECT (SELECT count(*) FROM answers), (SELECT sum(answers) FROM user_stats)"
        [(answers, counted)] = database.sql(query).fetchall()
    assert answers == counted
    return answers


@pytest.fixture
def outdated(home):
    """A home whose tables hold one answer, and its raw crawl two."""
    store(home, *BEFORE)
    build_tables(home)
    store(home, *CHANGE)
    return home


def test_a_build_killed_while_publishing_leaves_the_last_tables(outdated):
    copying = outdated.path / ".yanswers.duckdb"
    assert exit_code(in_child(killed_at, 2, copying, build_tables, outdated)) == -signal.SIGKILL
    assert list(outdated.path.glob("*.draft"))
    assert published_answers(outdated) == 1
    build_tables(outdated)
    assert published_answers(outdated) == 2
    assert not list(outdated.path.glob("*.draft"))


def with_room_for(size, function, *arguments):
    """No file can grow past `size`, which fails its write as a full disk does."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    spool.MEMORY_BYTES = 100_000
    with pytest.raises((OSError, YanswersError), match="too large"):
        function(*arguments)


@pytest.mark.parametrize("body_bytes", [20_000, 200_000], ids=["in a part", "in the spool"])
@pytest.mark.parametrize("earlier", [(), BEFORE], ids=["first merge", "later merge"])
def test_a_full_disk_leaves_the_home_as_it_was(home, earlier, body_bytes):
    if earlier:
        store(home, *earlier)
    before = contents(home.path)
    posts = question(7), question(8, "malt", body=os.urandom(body_bytes // 2).hex())
    assert exit_code(in_child(with_room_for, 10_000, store, home, *posts)) == 0
    assert contents(home.path) == before
    store(home, *posts)
    assert "q8" in stored(home)


def test_a_full_disk_leaves_the_last_tables(outdated):
    assert exit_code(in_child(with_room_for, 300_000, build_tables, outdated)) == 0
    assert published_answers(outdated) == 1
    build_tables(outdated)
    assert published_answers(outdated) == 2


def store_in_turn(home, start, numbers):
    start.wait()
    for number in numbers:
        store(home, question(number), answer(number, to=number))


def test_runs_at_once_lose_nothing_and_readers_see_whole_commits(home):
    start = processes.Barrier(3)
    children = [in_child(store_in_turn, home, start, range(n, 12, 3)) for n in range(3)]
    while any(child.is_alive() for child in children):
        raw = RawCrawl(home)
        assert raw.questions().collect().height == raw.answers().collect().height == raw.revision
        children[0].join(0.02)
    assert [exit_code(child) for child in children] == [0, 0, 0]
    assert (len(stored(home)), len(RawCrawl(home).checkpoints)) == (24, 12)


def test_replaced_files_go_after_their_grace_and_other_files_stay(home, monkeypatch):
    store(home, *BEFORE)
    replaced = RawCrawl(home).paths("questions", ["hops"])
    (notes := home.raw / "questions" / "notes.parquet").touch()
    store(home, *CHANGE)
    commit.vacuum_if_due(home)
    assert all(path.exists() for path in replaced)
    monkeypatch.setattr(commit, "RETENTION_HOURS", 0)
    commit.vacuum_if_due(home)
    assert not any(path.exists() for path in replaced)
    assert notes.exists()
    assert len(stored(home)) == 4


def test_a_snapshot_outlasts_later_commits_and_a_vacuum(home):
    def vacuum_after_an_hour():
        write_manifest(home, replace(read_manifest(home), vacuumed_at=1))
        commit.vacuum_if_due(home)
        assert read_manifest(home).vacuumed_at > 1

    store(home, *BEFORE)
    vacuum_after_an_hour()
    snapshot = RawCrawl(home)
    store(home, *CHANGE)
    vacuum_after_an_hour()
    store(home, question(5))
    assert sorted(snapshot.questions().collect()["category"]) == ["hops", "malt"]


def test_a_newer_format_is_refused_and_left_alone(home):
    home.raw.mkdir(parents=True)
    manifest_path(home).write_text(json.dumps({"format": FORMAT + 1, "anything": "else"}))
    before = contents(home.path)
    for use in check_format, RawCrawl, build_tables, lambda home: store(home, *BEFORE):
        with pytest.raises(YanswersError, match=rf"newer yanswers \(format {FORMAT + 1}.*Upgrade"):
            use(home)
    assert contents(home.path) == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda home: manifest_path(home).unlink(), "manifest.json is missing"),
        (lambda home: manifest_path(home).write_text('{"format": 1, "rev'), "is damaged"),
        (lambda home: shutil.rmtree(home.raw / "answers" / "_delta_log"), "answers is damaged"),
        (lambda home: RawCrawl(home).paths("answers")[0].unlink(), "parquet is missing"),
    ],
)
def test_a_damaged_raw_crawl_is_named_and_none_of_it_is_cleared_away(home, damage, message):
    store(home, *BEFORE)
    damage(home)
    before = contents(home.path)
    with pytest.raises(YanswersError, match=f"{message}.*backup"):
        store(home, *CHANGE)
    assert contents(home.path) == before


def test_a_file_cannot_be_a_home(home):
    home.path.touch()
    with pytest.raises(YanswersError, match="is not a folder"):
        store(home, *BEFORE)
