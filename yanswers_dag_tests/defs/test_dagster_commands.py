"""Dagster's own command line on the definitions."""

from datetime import UTC, datetime, timedelta

import pytest

from yanswers_dag import Router
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.store.builds import current
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.defs.support import QUESTIONS, query, succeed, write_new_threads
from yanswers_dag_tests.invitations.receiver import Receiver

MODULE = ("-m", "yanswers_dag.definitions")
MATERIALIZE = ("dagster", "asset", "materialize", *MODULE, "--select")


def test_job_execute_builds_an_empty_home_in_one_run(home):
    done = succeed(home, "dagster", "job", "execute", *MODULE, "-j", "refresh")
    assert done.stderr.count("RUN_SUCCESS") == 1
    assert home.report.exists() and Router.load(home).made_up


def test_one_partition_and_all_that_depends_on_it_without_dagster_home(built, tmp_path):
    export = write_new_threads(tmp_path / "export", ["topic-1"])
    ingest(built, [str(export)])
    write_new_threads(export, ["topic-1", "topic-2", "hops"])

    succeed(built, *MATERIALIZE, "raw_crawl*", "--partition", "hops")

    new = query(built, "SELECT question_id FROM questions WHERE asker_id = 'newcomer'")
    assert sorted(new["question_id"]) == ["q-hops", "q-topic-1"]
    assert Router.load(built).knows("q-hops")


@pytest.fixture
def channel(built, tmp_path, monkeypatch):
    """A team channel that is set up, in a home where one question waits."""
    asked_at = datetime.now(UTC) - timedelta(hours=2)
    waiting = tmp_path / "questions.csv"
    waiting.write_text(f"question_id,asked_at,category\nwaiting,{asked_at.isoformat()},hops\n")
    ingest(built, [str(waiting)])
    with built.settings_file.open("a") as settings:
        settings.write('[invitations]\nchannel = "team"\nsilent_days = 36500\n')
        settings.write("min_age_minutes = 30\nquiet_hours = false\nmin_chance = 0\n")
    with Receiver() as receiver:
        monkeypatch.setenv("YANSWERS_TEAM_URL", f"json://{receiver.address}/hook")
        yield receiver


def test_the_tables_onwards_need_no_partition_and_neither_crawl_nor_send(built, channel):
    revision, ranker = RawCrawl(built).revision, current(built, "ranker")
    write_new_threads(built.inbox, ["hops"])

    done = succeed(built, *MATERIALIZE, "questions*", DAGSTER_HOME=str(built.dagster))

    assert "Materialized value invitations" in done.stderr and not channel.received
    assert RawCrawl(built).revision == revision and current(built, "ranker") != ranker
    assert query(built, "SELECT count(*) FROM questions").item() == QUESTIONS + 1


def test_the_invite_job_sends_when_the_setting_says_so(built, channel):
    with built.settings_file.open("a") as settings:
        settings.write("send = true")
    succeed(built, "dagster", "job", "execute", *MODULE, "-j", "invite")
    assert len(channel.received) == 3
