"""`homes/crawled-by-0.2.0` is what that release made of `old_community`, with invitations sent."""

import itertools
import json
import shutil
import signal
from contextlib import closing

import polars as pl
import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.invitations.record import Record
from yanswers_dag.raw.merged import Merged
from yanswers_dag.store.manifest import manifest_path
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.building import update_router
from yanswers_dag_tests.invitations.forum import HELPERS, Forum
from yanswers_dag_tests.raw.posts import contents, day, stored
from yanswers_dag_tests.raw.test_faults import exit_code, in_child, killed_at
from yanswers_dag_tests.raw.test_old_homes import HOMES
from yanswers_dag_tests.sources.sites.fakes.community import DAY, Community
from yanswers_dag_tests.sources.sites.fakes.crawling import topics_read
from yanswers_dag_tests.sources.sites.fakes.discourse import KEY


def old_community():
    """Twenty answered questions, and two that wait."""
    community = Community("hops", "malt")
    community.now = int(day(0).timestamp())
    for i in range(20):
        thread = community.ask(["hops", "malt"][i % 2], 1 + i % 3, after=30 * DAY)
        community.answer(thread, HELPERS[i % 5], accepted=i % 2 == 0)
    community.ask("hops", after=30 * DAY)
    community.ask("malt")
    return community


def test_a_crawled_home_upgrades_with_no_post_changed_no_recrawl_and_nobody_asked_again(
    home, monkeypatch
):
    monkeypatch.setenv("DISCOURSE_API_KEY", KEY)
    with closing(Forum(home)) as forum:
        forum.community = old_community()
        shutil.copytree(HOMES / "crawled-by-0.2.0", home.path, dirs_exist_ok=True)
        # The forum is on another port now, and its address is in the manifest and on each question.
        old = json.loads(manifest_path(home).read_bytes())
        address = old["sources"][0].removeprefix("discourse:").removesuffix("/forum")
        manifest_path(home).write_text(json.dumps(old | {"sources": [forum.source]}))
        before = {}
        for part, table in itertools.product(old["parts"], ["questions", "answers"]):
            path = home.raw / table / part["file"]
            posts = pl.read_parquet(path)
            posts = posts.with_columns(
                pl.col("^url$").str.replace(address, forum.url, literal=True)
            )
            posts.write_parquet(path)
            before |= {(table, row[0]): row for row in posts.rows()}

        raw = RawCrawl(home)
        assert (raw.checkpoints, raw.revision) == (old["checkpoints"], old["revision"])
        assert ingest(home).merged == Merged()
        assert len(topics_read(forum)) < len(forum.community.threads) / 2
        raw = RawCrawl(home)
        after = {("questions", r[0]): r for r in raw.questions().drop("pinned").collect().rows()}
        after |= {("answers", r[0]): r for r in raw.answers().drop("links").collect().rows()}
        assert after == before

        asked = {(int(one.question_id), int(one.user_id)) for one in Record(home).attempts()}
        with home.settings_file.open("a") as settings:
            settings.write("quiet_hours = false\nmin_chance = 0\ncore_share = 1\n")
        update_router(home)
        assert forum.send().fault is None
        again = {(q, one.user_id) for one in forum.arrivals for q in one.question_ids}
        assert len(asked) == len(again) == 4
        assert not asked & again


def state(home):
    raw = RawCrawl(home)
    return stored(home), raw.checkpoints, sorted(raw.people().collect().rows())


def test_an_upgrade_killed_at_any_step_is_finished_by_the_next_run(tmp_path):
    def old_home(name):
        return Home(shutil.copytree(HOMES / "format-1", tmp_path / name))

    finished = state(old_home("finished"))
    for step in itertools.count(1, 2):
        home = old_home(str(step))
        if exit_code(in_child(killed_at, step, home.path, RawCrawl, home)) != -signal.SIGKILL:
            break
        assert state(home) == finished
        assert pl.read_delta(str(home.raw / "questions")).height == 3
        assert not list(home.raw.glob("*/*.????????????.parquet"))
    assert step > 10


def test_an_old_home_that_has_lost_a_file_is_named_and_left_as_it_is(home):
    shutil.copytree(HOMES / "format-1", home.path)
    next((home.raw / "answers").iterdir()).unlink()
    (home.raw / "merge.lock").touch()
    before = contents(home.path)
    with pytest.raises(YanswersError, match=r"parquet is missing or damaged.*backup"):
        RawCrawl(home)
    assert contents(home.path) == before
