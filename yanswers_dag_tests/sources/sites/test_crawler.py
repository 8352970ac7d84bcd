"""What holds on every kind of site."""

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.crawl_plan import list_categories
from yanswers_dag.ingest.pauses import PAUSE_FILE
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.sites import survey
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.sources.sites.fakes.community import BOT, DAY, Category, Community
from yanswers_dag_tests.sources.sites.fakes.crawling import (
    on_both_kinds,
    public_tables,
    run,
    stored_people,
    stored_posts,
    stored_question,
)
from yanswers_dag_tests.sources.sites.fakes.server import HANG_UP, Reply


def test_a_first_crawl_stores_every_post_and_a_second_changes_nothing(home, site, community):
    site.page_size = 5
    threads = community.grow(12)
    community.answer(threads[0], user=BOT)
    community.answer(threads[0], user=None)
    community.answer(threads[0], hidden=True)
    community.ask("hops", user=None, tags=["c#"])

    first = run(home, site)
    assert stored_posts(home) == community.public_posts()
    assert (first.merged.new_questions, first.merged.new_answers) == (13, 13)
    assert first.merged.skipped["written by a bot or the system"] == 1
    raw = RawCrawl(home)
    assert raw.sources == [site.source]

    assert run(home, site).merged.changed == set()
    assert RawCrawl(home).revision == raw.revision


def test_a_recrawl_sees_every_kind_of_change_at_once(home, site, community):
    old = community.grow(9, after=40 * DAY)[0]
    edited, moved, closed, deleted, *_, shortened, accepted = community.grow(12, 9 * DAY)[9:]
    community.answer(accepted).accepted = accepted.answers[1].accepted = False
    run(home, site)

    community.answer(old)
    community.ask("yeast")
    edited.title = "A better title"
    moved.category = community["hops"]
    closed.closed = True
    accepted.answers[-1].accepted = True
    shortened.answers.pop()
    community.delete(deleted)
    merged = run(home, site).merged

    assert stored_posts(home) == community.public_posts()
    assert (merged.new_questions, merged.updated_questions, merged.deleted_questions) == (1, 3, 1)


def test_people_and_their_links_to_other_threads_are_stored(home, site, community):
    earlier, thread = community.ask("hops"), community.ask("malt")
    community.user(2).staff = True
    community.answer(thread, user=2, links_to=earlier)
    community.answer(thread, user=3, links_to=thread)
    run(home, site)
    assert public_tables(home)[1]["links"].to_list() == [[str(earlier.id)], []]
    people = stored_people(home)
    assert [(people[i]["status"], people[i]["staff"]) for i in "23"] == [
        ("active", True),
        ("active", False),
    ]
    assert people["2"]["url"].endswith(("/user2", "/users/2"))

    run(home, site, bots=[people["2"]["name"].upper()], reread_hours=0)
    assert stored_people(home)["2"]["status"] == "bot"
    assert "2" not in public_tables(home)[1]["user_id"]


@on_both_kinds
def test_an_edit_that_no_list_shows_is_seen_when_threads_are_read_again(home, site, community):
    answer = community.grow(3)[1].answers[0]
    run(home, site)
    answer.body = "Edited"
    assert not run(home, site).merged.changed
    assert run(home, site, reread_hours=0).merged.changed == {"malt"}
    assert stored_posts(home) == community.public_posts()


def test_the_cost_of_a_recrawl_does_not_grow_with_categories_or_threads(home, site):
    site.community = community = Community(*(f"c{i}" for i in range(10)))
    threads = community.grow(40)
    run(home, site, recheck_threads=20)

    run(home, site, recheck_threads=20)
    assert len(site.requests) <= 9
    community.answer(threads[0])
    community.answer(threads[1])
    assert run(home, site, recheck_threads=20).merged.changed == {"c0", "c1"}
    assert len(site.requests) <= 13


@on_both_kinds
def test_naming_a_category_crawls_it_alone_and_leaves_the_others_watermarks(home, site, community):
    hops, malt, _ = community.grow(3)
    malt.tags = ["hops"]
    assert run(home, site, ["Hops"]).merged.changed == {"hops"}
    run(home, site)

    community.answer(malt)
    community.now += 60 * DAY
    community.answer(hops)
    assert run(home, site, ["hops"], recheck_threads=0).merged.changed == {"hops"}
    assert run(home, site, recheck_threads=0).merged.changed == {"malt"}
    assert stored_posts(home) == community.public_posts()


@on_both_kinds
def test_the_categories_setting_narrows_every_crawl(home, site, community):
    leaving = community.grow(6)[3]
    run(home, site, categories=["hops", "malt"])
    assert list(RawCrawl(home).categories) == list_categories(home, site.source) == ["hops", "malt"]
    leaving.category = community["yeast"]
    run(home, site, categories=["hops", "malt"])
    assert stored_question(home, leaving) is None


@on_both_kinds
def test_history_days_bounds_the_first_crawl_and_can_be_raised(home, site, community):
    site.page_size = 4
    community.grow(33, after=30 * DAY)  # The last is ten days old.
    assert run(home, site, history_days=95).merged.new_questions == 3
    assert run(home, site, history_days=95).merged.new_questions == 0
    assert run(home, site, history_days=365).merged.new_questions == 9
    run(home, site)
    assert stored_posts(home) == community.public_posts()


def test_crawls_that_each_spend_a_small_quota_add_up_to_a_whole_one(home, site, community):
    site.page_size = 3
    threads = community.grow(45, after=10 * DAY)
    run(Home(home.path.with_name("unlimited")), site)
    quota = len(site.requests) // 2

    stops = []
    for thread in threads[:4]:
        site.quota = quota
        (home.path / PAUSE_FILE).unlink(missing_ok=True)  # As if its time had passed.
        community.answer(thread)
        stops.append(run(home, site, recheck_threads=5).stopped)
        if not stops[-1]:
            break

    assert "quota" in stops[0]
    assert stops[-1] is None
    assert stored_posts(home) == community.public_posts()


def test_a_site_that_throttles_fails_and_hangs_up_now_and_then_is_read_in_full(
    home, site, community
):
    site.page_size = 4
    community.grow(14)
    faults = [Reply("Slow down", 429), Reply("<h1>Oops</h1>", 500), HANG_UP, Reply('{"items": [')]

    def every_third(_):
        sent = len(site.requests)
        return None if sent % 3 else faults[sent // 3 % len(faults)]

    site.interfere = every_third
    outcome = run(home, site)
    assert (outcome.stopped, outcome.failures) == (None, {})
    assert stored_posts(home) == community.public_posts()


def test_a_date_in_the_future_does_not_carry_the_watermark_along(home, discourse, community):
    community.grow(3)
    community.ask("hops").active_at += 5000 * DAY
    community.now += 1000 * DAY  # A few days from now.
    run(home, discourse)
    community.ask("hops")
    assert run(home, discourse).merged.new_questions == 1


@on_both_kinds
def test_another_community_is_refused_before_anything_is_written(home, site, discourse, community):
    community.grow(6)
    run(home, discourse)
    before = RawCrawl(home)
    other = Community("cars")
    other.now -= 50 * DAY
    for thread in other.grow(6):
        thread.title = "Why won't it start?"
    second = type(site)(other)
    with pytest.raises(YanswersError, match="its own --home"):
        run(home, second)
    second.close()
    after = RawCrawl(home)
    assert (after.sources, after.checkpoints) == (before.sources, before.checkpoints)


def test_a_site_that_is_down_leaves_a_new_home_as_it_was(home, site):
    site.interfere = lambda _: Reply("Bad gateway", 502)
    with pytest.raises(YanswersError, match="502"):
        run(home, site)
    assert list(home.path.iterdir()) == [home.settings_file]


def test_a_survey_gives_the_sites_own_counts(site, community):
    community.grow(9)
    facts = survey(site.source, CrawlSettings(requests_per_second=5000, **site.settings))
    assert facts["questions"] == 9
    assert facts["answers"] == (None if site.source.startswith(("github", "issues")) else 9)
    assert len(site.requests) <= 2


@pytest.mark.parametrize("site", ["discourse", "github"], indirect=True)
class TestSitesWithCategories:
    def test_one_failing_category_does_not_lose_the_others(self, home, site, community):
        community.grow(9)

        def malt_is_broken(request):
            return Reply("", 500) if "/malt/" in request.path or lists_malt(request) else None

        def lists_malt(request):
            return b'"category": "DIC_2"' in request.body

        site.interfere = malt_is_broken
        outcome = run(home, site)
        assert outcome.merged.changed == {"hops", "yeast"}
        assert list(outcome.failures) == ["malt"]
        assert "500" in outcome.failures["malt"]

        site.interfere = lambda _: None
        assert run(home, site).failures == {}
        assert stored_posts(home) == community.public_posts()

    def test_a_renamed_category_takes_its_old_threads_along_and_a_new_one_is_found(
        self, home, site, community
    ):
        community.grow(9, after=30 * DAY)
        run(home, site)
        community.categories[0].name, community.categories[1].name = "malt", "Hop Plants"
        community.categories.append(Category(4, "water"))
        community.ask("water")
        run(home, site)
        assert stored_posts(home) == community.public_posts()

    def test_a_pinned_thread_is_marked(self, home, site, community):
        threads = [community.ask("hops", pinned=pinned) for pinned in (True, False)]
        run(home, site)
        assert [stored_question(home, thread)["pinned"] for thread in threads] == [True, False]

    def test_an_unknown_category_is_refused_with_the_known_ones(self, home, site):
        with pytest.raises(YanswersError, match=r"no category 'hop'\. It has: hops, malt, yeast"):
            run(home, site, ["hop"])
