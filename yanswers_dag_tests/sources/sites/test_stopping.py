"""Crawls that are killed, interrupted, told to wait or run at the same time."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from yanswers_dag.ingest.crawl import crawl
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.sources.sites.fakes.crawling import (
    configure,
    run,
    stored_posts,
    topics_read,
)
from yanswers_dag_tests.sources.sites.fakes.server import Reply

CRAWL = """
import signal, sys
from yanswers_dag.home import Home
from yanswers_dag.ingest.crawl import crawl
signal.signal(signal.SIGINT, signal.default_int_handler)
crawl(Home.find(sys.argv[1]), sys.argv[2])
"""


@pytest.mark.parametrize(("stop", "save_seconds"), [(signal.SIGINT, 1000), (signal.SIGKILL, 0)])
def test_a_stopped_crawl_keeps_what_it_read(home, discourse, community, stop, save_seconds):
    community.grow(12)
    configure(home, discourse, save_seconds=save_seconds)

    def stop_at_the_sixth_topic(_):
        if len(topics_read(discourse)) == 6:
            os.kill(process.pid, stop)
            process.wait()

    discourse.interfere = stop_at_the_sixth_topic
    command = [sys.executable, "-c", CRAWL, home.path, discourse.source]
    process = subprocess.Popen(command)
    assert process.wait() == -stop
    assert len(stored_posts(home)[0]) == 5

    discourse.interfere = lambda _: None
    run(home, discourse)
    assert len(topics_read(discourse)) == 7
    assert stored_posts(home) == community.public_posts()


@pytest.mark.parametrize("refused", ["", "/t/"], ids=["first request", "part way"])
def test_a_long_wait_holds_for_later_crawls_until_it_is_over(
    home, discourse, community, monkeypatch, refused
):
    community.grow(3)
    run(home, discourse)
    community.grow(2)
    wait = Reply("Slow down", 429, {"Retry-After": "3600"})
    discourse.interfere = lambda request: wait if refused in request.path else None
    assert "60 min" in run(home, discourse).stopped

    discourse.interfere = lambda _: None
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 1800)
    assert "30 min" in run(home, discourse).stopped
    assert not discourse.requests
    monkeypatch.setattr(time, "time", lambda: now + 3601)
    assert run(home, discourse).merged.new_questions == 2


def test_a_short_crawl_is_one_commit(home, discourse, community):
    discourse.page_size = 3
    community.grow(30)
    run(home, discourse)
    assert RawCrawl(home).revision == 1


def test_watermarks_do_not_move_when_the_posts_cannot_be_stored(home, discourse, community):
    community.grow(6)
    configure(home, discourse)
    home.raw.mkdir()
    (home.raw / "answers").write_text("A file stands where the folder must go.")
    with pytest.raises(OSError, match="answers"):
        run(home, discourse)
    (home.raw / "answers").unlink()
    assert run(home, discourse).merged.new_questions == 6


def test_two_crawls_at_once_take_turns_and_read_each_topic_once(home, discourse, community):
    community.grow(3)
    run(home, discourse)
    community.grow(12)
    discourse.requests.clear()
    with ThreadPoolExecutor() as pool:
        list(pool.map(crawl, [home] * 2, [discourse.source] * 2))
    assert len(topics_read(discourse)) == 12
    assert stored_posts(home) == community.public_posts()
