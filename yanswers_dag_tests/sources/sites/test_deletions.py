"""What leaves the site leaves the home, and nothing else does."""

import json
import time
from collections import Counter

import pytest

from yanswers_dag.defs.assets.crawl import IngestConfig
from yanswers_dag.defs.assets.fan_out import _shares
from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.crawl import CHECKPOINT
from yanswers_dag.ingest.outcome import account_of
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.posts import Question
from yanswers_dag.raw.journal import Journal
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.sources.sites.fakes.community import DAY, Category, moment
from yanswers_dag_tests.sources.sites.fakes.crawling import (
    on_both_kinds,
    run,
    stored_posts,
    stored_question,
    topics_read,
)
from yanswers_dag_tests.sources.sites.fakes.discourse import KEY, NOT_FOUND

# So that no old thread is among those that every crawl looks over.
FEW = {"recheck_threads": 2}


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by so many days."""
    real_time, waited = time.time, []
    monkeypatch.setattr(time, "time", lambda: real_time() + sum(waited) * DAY)
    return waited.append


def delete_some_old_posts(community, threads):
    community.delete(threads[1])
    threads[2].answers.pop()
    community.delete_user(1)
    community.delete_user(9)


@on_both_kinds
def test_deletions_at_any_age_are_seen_within_the_sweeps_days(home, site, community, wait):
    threads = community.grow(15, after=30 * DAY)
    run(home, site, **FEW)
    delete_some_old_posts(community, threads)
    run(home, site, **FEW)
    assert stored_question(home, threads[1])
    for _ in range(2):
        wait(15)
        assert run(home, site, **FEW).failures == {}
    assert stored_posts(home) == community.public_posts()


def test_the_full_reread_sees_them_at_once(home, site, community):
    threads = community.grow(15, after=30 * DAY)
    run(home, site, **FEW)
    delete_some_old_posts(community, threads)
    run(home, site, reread_days=10_000, reread_hours=0, **FEW)
    assert stored_posts(home) == community.public_posts()


def test_one_round_of_the_sweep_reads_each_old_thread_once_and_keeps_the_watermarks_small(
    home, discourse, community, wait
):
    old = community.grow(24, after=5 * DAY)[:9]
    community.grow(30, after=DAY // 2)
    run(home, discourse, **FEW)
    sizes, reads, most_in_a_crawl = [], Counter(), 0
    for _ in range(6):
        wait(1)
        community.delete(community.grow(3, after=DAY // 3)[-4])
        run(home, discourse, sweep_days=6, **FEW)
        swept = [thread for thread in old if thread.id in topics_read(discourse)]
        reads.update(swept)
        most_in_a_crawl = max(most_in_a_crawl, len(swept))
        sizes.append(len(json.dumps(RawCrawl(home).checkpoints[CHECKPOINT])))
    assert [reads[thread] for thread in old] == [1] * len(old)
    assert most_in_a_crawl <= 3
    assert max(sizes) < 1.2 * sizes[0] < 5000


def test_a_crawl_that_celery_splits_into_steps_sweeps_too(home, discourse, community, wait):
    threads = community.grow(12, after=30 * DAY)
    run(home, discourse, **FEW)
    community.delete(threads[0])
    wait(30)
    for share in _shares(home, IngestConfig(recrawl=True)):
        ingest(home, share.sources, share.categories)
    assert stored_posts(home) == community.public_posts()


def test_a_sweep_that_is_cut_short_carries_on(home, discourse, community, wait):
    threads = community.grow(24, after=30 * DAY)
    run(home, discourse, **FEW)
    delete_some_old_posts(community, threads)
    for _ in range(6):
        wait(400)
        discourse.quota = 22
        run(home, discourse, reread_hours=10**6, **FEW)
    assert stored_posts(home) == community.public_posts()


def test_the_sweep_leaves_half_the_quota(home, stackexchange, community, wait):
    community.grow(24, after=30 * DAY)
    run(home, stackexchange)
    wait(30)
    stackexchange.quota, stackexchange.quota_max = 100, 300
    assert not run(home, stackexchange, reread_hours=10**6).stopped
    assert len(stackexchange.requests) == 1


def test_the_sweep_keeps_what_is_hidden_or_no_longer_crawled(home, discourse, community, wait):
    hops, malt, yeast, moved = community.grow(12, after=30 * DAY)[:4]
    run(home, discourse, **FEW)
    community["hops"].restricted = True
    moved.category = community["yeast"]
    malt.title = "A better title"
    wait(30)
    assert not run(home, discourse, categories=["yeast"], **FEW).merged.deleted_questions
    found = [stored_question(home, thread) for thread in (hops, malt, yeast, moved)]
    assert [question["restricted"] for question in found] == [True, False, False, False]
    assert found[1]["title"] == "A better title"


def test_questions_that_were_posted_to_the_service_are_checked(home, discourse, community):
    community.grow(6)
    run(home, discourse)
    community.categories.append(Category(9, "staff", restricted=True))
    deleted, moved, kept = (community.ask("hops") for _ in range(3))
    ids = [deleted.id, moved.id, kept.id, "from-the-helpdesk"]
    posted = [Question(question_id=str(i), asked_at=moment(community.now)) for i in ids]
    Journal(home).append(posted, [])
    discourse.quota = 0
    ingest(home)
    assert stored_question(home, deleted)

    community.delete(deleted)
    moved.category = community["staff"]
    discourse.quota = None
    (home.path / ".crawl-pause.json").unlink()
    run(home, discourse)
    assert stored_posts(home)[0].keys() == {*community.public_posts()[0], "from-the-helpdesk"}


class TestAKeyThatCannotReadTopics:
    @pytest.fixture(autouse=True)
    def _key(self, monkeypatch):
        monkeypatch.setenv("DISCOURSE_API_KEY", KEY)

    def refused(self, home, discourse, **settings):
        discourse.scopes = ["categories:list", "topics:read_lists"]
        with pytest.raises(YanswersError, match=r"does not let them be read.*topics:read\."):
            run(home, discourse, **settings)
        discourse.scopes.append("topics:read")

    def test_deletes_nothing(self, home, discourse, community):
        community.grow(6)
        run(home, discourse)
        self.refused(home, discourse, reread_hours=0)
        assert stored_posts(home) == community.public_posts()

    def test_moves_no_watermark(self, home, discourse, community):
        community.grow(12, after=30 * DAY)
        self.refused(home, discourse)
        run(home, discourse)
        assert stored_posts(home) == community.public_posts()


class TestWhenALargeShareVanishes:
    @pytest.fixture
    def vanished(self, home, discourse, community):
        threads = community.grow(20, after=60)[:14]
        run(home, discourse)
        for thread in threads:
            community.delete(thread)
        for _ in range(2):
            assert "14 of the 20" in account_of(run(home, discourse))["failed"]
        assert not topics_read(discourse)
        assert all(stored_question(home, thread)["restricted"] for thread in threads)
        return threads

    def test_it_is_deleted_once_that_is_allowed(self, home, discourse, vanished):
        outcome = run(home, discourse, max_deleted_share=1)
        assert (outcome.merged.deleted_questions, outcome.not_deleted) == (14, None)

    def test_it_is_public_again_if_it_comes_back(self, home, discourse, community, vanished):
        community.threads |= {thread.id: thread for thread in vanished}
        assert not run(home, discourse).not_deleted
        assert stored_posts(home) == community.public_posts()


def test_a_proxy_that_loses_every_topic_deletes_nothing(home, discourse, community):
    community.grow(3)
    run(home, discourse)
    discourse.interfere = lambda request: NOT_FOUND if "/t/" in request.path else None
    with pytest.raises(YanswersError, match="does not let them be read"):
        run(home, discourse, reread_hours=0)
    assert stored_posts(home) == community.public_posts()


@pytest.mark.parametrize("target", ["another site", "another topic", "a page"])
def test_a_deleted_topic_that_redirects_is_deleted(
    home, discourse, stackexchange, community, target
):
    deleted, other, _ = community.grow(3)
    run(home, discourse)
    community.delete(deleted)
    discourse.permalinks[deleted.id] = {
        "another site": f"{stackexchange.url}/moved",
        "another topic": f"/forum/t/why/{other.id}.json",
        "a page": "/forum/categories.json",
    }[target]
    assert run(home, discourse).failures == {}
    assert stored_posts(home) == community.public_posts()
    assert not stackexchange.requests
