"""Whatever happens to a site and to its crawls, a complete one ends like a fresh one."""

import random
import time
from unittest.mock import patch

import pytest
from polars.testing import assert_frame_equal

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.pauses import PAUSE_FILE
from yanswers_dag_tests.sources.sites.fakes.community import DAY, Community
from yanswers_dag_tests.sources.sites.fakes.crawling import public_tables, run, stored_posts
from yanswers_dag_tests.sources.sites.fakes.discourse import FakeDiscourse
from yanswers_dag_tests.sources.sites.fakes.github import FakeGitHub
from yanswers_dag_tests.sources.sites.fakes.server import Reply

LIFTING = ["ask", "ask", "answer", "answer", "answer", "edit_and_lift", "move_and_lift"]
QUIET = ["accept", "close", "move", "edit", "delete_answer", "delete", "delete_old"]
OF_CATEGORIES = ["rename", "restrict", "pin"]


def any_change(rng):
    kind = rng.choice(LIFTING + QUIET + OF_CATEGORIES)
    return kind, rng.randrange(100), rng.randrange(100), rng.choice([0, 1, 600])


def any_crawl(rng):
    """`during` and `outage` go by the number of the request."""
    return {
        "before": [any_change(rng) for _ in range(8)],
        "during": {rng.randint(2, 20): any_change(rng) for _ in range(4)},
        "quota": rng.choice([None, rng.randint(1, 25)]),
        "outage": rng.choice([None, rng.randint(2, 20)]),
        "only": rng.choice([None, None, None, 0, 1]),
    }


class Story:
    """Changes a community, and notes which changes a crawl can see only by reading again."""

    def __init__(self, site, categories, old_threads):
        self.site = site
        self.community = Community(*"abcdefgh"[:categories])
        self.community.shows_accepted = site.community.shows_accepted
        site.community = self.community
        self.community.categories[1].muted = True
        self.community.grow(old_threads, after=9 * DAY)
        self.community.now += 30 * DAY
        self.start = self.community.now
        self.needs_rereading = self.needs_sweeping = False

    def change(self, kind, which, where, after):
        community = self.community
        category = community.categories[where % len(community.categories)]
        threads = list(community.threads.values())
        if kind in QUIET:
            # No site tells of these, so they are promised only within the re-read window.
            threads = [t for t in threads if (t.active_at < self.start) == (kind == "delete_old")]
            self.needs_rereading |= kind != "delete_old"
        if kind == "ask" or not threads:
            community.ask(category, 1 + which % 5, after)
            return
        thread = threads[which % len(threads)]
        self.needs_sweeping |= thread.question.at < self.start and kind.startswith(("move", "del"))
        match kind:
            case "answer":
                community.answer(thread, 1 + where % 5, after)
            case "edit" | "edit_and_lift":
                thread.question.body += "!"
            case "move" | "move_and_lift":
                thread.category = category
            case "accept":
                for i, post in enumerate(thread.answers):
                    post.accepted = i == where % len(thread.answers)
            case "close":
                thread.closed = not thread.closed
            case "delete_answer":
                thread.answers = thread.answers[1:]
            case "delete" | "delete_old":
                community.delete(thread)
            case "rename" if isinstance(self.site, FakeDiscourse | FakeGitHub):
                category.name += "x"
            case "restrict" if isinstance(self.site, FakeDiscourse):
                category.restricted = not category.restricted
                self.needs_rereading = True
            case "pin":
                thread.pinned = not thread.pinned
                self.needs_rereading = True
        if kind.endswith("_and_lift"):
            community.now += 1 + after
            thread.active_at = community.now

    def crawl(self, home, before, during, quota, outage, only, **options):
        for change in before:
            self.change(*change)

        def interfere(_):
            sent = len(self.site.requests)
            if sent in during:
                self.change(*during[sent])
            return Reply("Bad gateway", 503) if outage and 0 <= sent - outage < 7 else None

        self.site.interfere, self.site.quota = interfere, quota
        names = None if only is None else [self.community.categories[only].name]
        try:
            run(home, self.site, names, **options)
        except YanswersError as error:
            assert any(cause in str(error) for cause in ("503", "quota", "shows no category"))
        # Time passes until the quota is back.
        self.site.interfere, self.site.quota = lambda _: None, None
        (home.path / PAUSE_FILE).unlink(missing_ok=True)


@pytest.mark.parametrize("categories", [2, 7])
def test_a_complete_crawl_after_any_history_equals_a_fresh_one(home, site, tmp_path, categories):
    rng = random.Random(f"{type(site).__name__} {categories}")
    fresh = Home(tmp_path / "fresh")
    site.page_size = rng.randint(3, 6)
    recheck_threads = rng.choice([0, 3, None])
    story = Story(site, categories, old_threads=rng.randint(8, 16))
    for _ in range(3):
        story.crawl(home, **any_crawl(rng), recheck_threads=recheck_threads)
    for _ in range(rng.randint(0, 5)):
        story.change(*any_change(rng))

    hours = 0 if story.needs_rereading else 24
    with patch.object(time, "time", lambda now=time.time: now() + 30 * DAY * story.needs_sweeping):
        outcome = run(home, site, recheck_threads=recheck_threads, reread_hours=hours)
    run(fresh, site)

    assert (outcome.stopped, outcome.failures) == (None, {})
    assert stored_posts(fresh) == story.community.public_posts()
    for ours, theirs in zip(public_tables(home), public_tables(fresh), strict=True):
        assert_frame_equal(ours, theirs)
