import time
from contextlib import closing

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.crawl import crawl
from yanswers_dag.ingest.crawl_plan import list_categories
from yanswers_dag.sources.sites.discourse.models import TopicJson, thread_of_topic
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.sources.sites.fakes.community import BOT, DAY, Category, Community, iso
from yanswers_dag_tests.sources.sites.fakes.crawling import (
    configure,
    public_tables,
    run,
    stored_people,
    stored_posts,
    stored_question,
)
from yanswers_dag_tests.sources.sites.fakes.discourse import FORBIDDEN, KEY, FakeDiscourse
from yanswers_dag_tests.sources.sites.fakes.server import Reply


@pytest.fixture
def staff_key(monkeypatch):
    monkeypatch.setenv("DISCOURSE_API_KEY", KEY)


@pytest.mark.parametrize("is_new_version", [False, True])
def test_a_topic_becomes_a_question(home, discourse, community, is_new_version):
    discourse.is_new_version = is_new_version
    thread = community.ask("hops", user=7, tags=["ipa", "aroma"])
    community.answer(thread, user=8)
    community.answer(thread, user=9, accepted=True)
    run(home, discourse)

    question = stored_question(home, thread)
    assert (question["asker_name"], question["tags"]) == ("user7", ["ipa", "aroma"])
    assert question["url"] == f"{discourse.url}/forum/t/why/{thread.id}"
    answers = public_tables(home)[1].select("user_name", "accepted")
    assert answers.rows() == [("user8", False), ("user9", True)]


@pytest.mark.parametrize(("huge_topic_posts", "most_per_request"), [(100, 20), (100, 7), (50, 20)])
def test_long_topics_are_read_to_the_end(
    home, discourse, community, huge_topic_posts, most_per_request
):
    discourse.huge_topic_posts = huge_topic_posts
    discourse.most_posts_per_request = most_per_request
    thread = community.ask("hops")
    for _ in range(65):
        community.answer(thread)
    assert run(home, discourse).merged.new_answers == 65


def test_a_staff_key_brings_no_whispers_messages_bots_or_restricted_topics(
    home, discourse, community, staff_key
):
    community["malt"].restricted = True
    thread, _, became_private = community.grow(3)
    community.answer(thread, whisper=True)
    community.answer(thread, user=40)
    community.ask("hops", user=40)
    community.answer(community.ask("hops", private=True))
    run(home, discourse, bots=["User40"])
    became_private.private = True
    run(home, discourse, bots=["User40"])

    raw = RawCrawl(home)
    assert raw.questions().collect()["question_id"].to_list() == [str(thread.id)]
    assert raw.answers().collect().is_empty()


@pytest.mark.parametrize("how", [{"names": ["malt"]}, {"restricted_categories": ["malt"]}])
def test_a_restricted_category_is_crawled_if_named_and_marked(
    home, discourse, community, staff_key, how
):
    community["malt"].restricted = True
    thread = community.ask("malt")
    run(home, discourse, **how)
    assert stored_question(home, thread)["restricted"]


@pytest.mark.parametrize("key", ["", KEY])
def test_a_category_restricted_later_is_marked_until_it_opens_again(
    home, discourse, community, monkeypatch, key
):
    monkeypatch.setenv("DISCOURSE_API_KEY", key)
    oldest = community.grow(9, after=30 * DAY)[0]
    run(home, discourse)
    community["hops"].restricted = True
    secret = community.ask("hops")
    run(home, discourse)
    assert stored_question(home, oldest)["restricted"]
    assert stored_question(home, secret) is None
    assert stored_posts(home) == community.public_posts()

    community["hops"].restricted = False
    run(home, discourse)
    assert stored_posts(home) == community.public_posts()


@pytest.mark.parametrize("key", ["", KEY])
def test_a_topic_moved_to_a_restricted_category_is_removed(
    home, discourse, community, monkeypatch, key
):
    monkeypatch.setenv("DISCOURSE_API_KEY", key)
    community["malt"].restricted = True
    thread = community.grow(3)[0]
    run(home, discourse)
    thread.category = community["malt"]
    run(home, discourse)
    assert stored_question(home, thread) is None


def test_losing_access_mid_crawl_deletes_nothing(home, discourse, community):
    community.grow(6)
    run(home, discourse)
    discourse.interfere = lambda _: FORBIDDEN if len(discourse.requests) > 3 else None
    with pytest.raises(YanswersError, match="set DISCOURSE_API_KEY"):
        run(home, discourse, reread_hours=0)
    assert stored_posts(home) == community.public_posts()


def test_a_firewall_in_front_of_topics_deletes_nothing(home, discourse, community):
    community.grow(3)
    run(home, discourse)
    discourse.interfere = lambda r: Reply("<h1>Blocked</h1>", 403) if "/t/" in r.path else None
    assert len(run(home, discourse, reread_hours=0).failures) == 3
    assert stored_posts(home) == community.public_posts()


def test_old_pinned_topics_do_not_end_the_crawl(home, discourse, community):
    discourse.page_size = 3
    for _ in range(4):
        community.ask("hops", pinned=True)
    community.grow(6, after=30 * DAY)
    run(home, discourse)
    community.grow(15)
    run(home, discourse, recheck_threads=0)
    assert stored_posts(home) == community.public_posts()


@pytest.mark.parametrize("deleted", [1, 7])
def test_a_deletion_between_two_pages_hides_no_topic(home, discourse, community, deleted):
    discourse.page_size = 3
    threads = [community.ask("hops", after=30 * DAY) for _ in range(20)]
    doomed = threads[-deleted:]

    def delete_before_page_3(request):
        while request.get("page") == "3" and doomed:
            community.delete(doomed.pop())

    discourse.interfere = delete_before_page_3
    assert run(home, discourse).merged.new_questions == 20
    assert not doomed


def test_a_muted_category_is_crawled_though_the_forums_list_omits_it(home, discourse):
    discourse.community = community = Community(*(f"c{i}" for i in range(8)))
    community["c7"].muted = True
    dormant = community.ask("c7")
    community.grow(7, after=30 * DAY)
    run(home, discourse)
    community.answer(dormant)
    assert run(home, discourse).merged.changed == {"c7"}


def test_a_broken_topic_holds_up_no_other_and_is_tried_until_it_works(home, discourse, community):
    broken = community.grow(12, after=30 * DAY)[3]
    discourse.interfere = lambda r: Reply("", 500) if f"/t/{broken.id}." in r.path else None
    for new_questions in (11, 0):
        outcome = run(home, discourse)
        assert (outcome.merged.new_questions, list(outcome.failures)) == (new_questions, ["hops"])
    discourse.interfere = lambda _: None
    assert run(home, discourse).failures == {}
    assert stored_posts(home) == community.public_posts()


def test_subcategories_are_categories_even_where_they_load_lazily(home, discourse):
    discourse.loads_categories_lazily = True
    discourse.community = community = Community(*(f"c{i}" for i in range(23)))
    community.categories += [Category(30 + i, f"sub{i}", community["c21"]) for i in range(7)]
    community.categories += [Category(40, "sub0", community["c22"])]
    community["c0"].name, community.categories[0].disabled = "Uncategorized", True
    community.grow(31)
    assert run(home, discourse).merged.new_questions == 31
    names = list_categories(home, discourse.source)
    assert len(names) == len(set(names)) == 31
    assert {"sub6", "c21 / sub0", "c22 / sub0"} < set(names)


@pytest.mark.parametrize(("number", "name"), [(1, "Ohne Kategorie"), (7, "Uncategorized")])
def test_topics_in_a_disabled_uncategorized_are_crawled(home, discourse, community, number, name):
    community.categories[0] = Category(number, name, disabled=True)
    community.grow(6, after=30 * DAY)
    assert run(home, discourse).merged.new_questions == 6
    assert "Uncategorized" in list_categories(home, discourse.source)


def test_a_deleted_first_category_that_redirects_stops_no_crawl(home, discourse, community):
    del community.categories[0]
    community.grow(2)
    moved = Reply("", 301, {"Location": "/forum/categories.json"})
    discourse.interfere = lambda request: moved if "/uncategorized/" in request.path else None
    assert run(home, discourse).merged.new_questions == 2


def test_a_subcategory_that_is_left_out_is_named(home, discourse, community, caplog):
    community.categories.append(Category(4, "aroma", community["hops"]))
    community.grow(4)
    assert run(home, discourse, categories=["hops"]).merged.new_questions == 1
    assert "named on its own: aroma" in caplog.text


def test_a_new_category_may_take_the_name_of_a_hidden_one(home, discourse, community):
    secret = community.ask("hops")
    run(home, discourse)
    community["hops"].restricted = True
    run(home, discourse)
    community.categories.append(Category(4, "hops"))
    public = community.ask(community.categories[-1])
    run(home, discourse)
    found = [stored_question(home, thread) for thread in (secret, public)]
    labels = [(question["category"], question["restricted"]) for question in found]
    assert labels == [("hops (hidden 1)", True), ("hops", False)]


def test_staff_colour_is_an_answer_and_a_topic_by_the_system_a_question(home, discourse, community):
    community.answer(community.ask("hops", user=BOT), staff_colour=True, accepted=True)
    community.ask("hops", user=40)
    merged = run(home, discourse, bots=["user40"]).merged
    assert (merged.new_questions, merged.new_answers) == (1, 1)
    assert merged.skipped == {"written by a bot or the system": 1}
    assert public_tables(home)[0]["asker_id"].to_list() == [None]


def test_suspensions_renames_and_anonymisations_follow_the_forum(home, discourse, community):
    thread = community.ask("hops")
    for user in (2, 3, 4):
        community.answer(thread, user)
    community.user(2).suspended = True
    run(home, discourse)
    assert stored_people(home)["2"]["status"] == "suspended"

    community.user(2).suspended, community.user(3).name = False, "मीरा"
    community.anonymise(4)
    run(home, discourse, reread_hours=0)
    people = stored_people(home)
    assert [people[i]["status"] for i in "234"] == ["active", "active", "deleted"]
    assert (people["3"]["name"], people["3"]["earlier_names"]) == ("मीरा", ["user3"])


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        ('<a href="https://a.example/forum/t/2-ovens/7/3">', ["7"]),
        ('<a href="/forum/t/7/3"><a href="http://a.example/forum/t/8?u=x">', ["7", "8"]),
        ('<aside class="quote" data-post="2" data-topic="7">', ["7"]),
        ('<a href="https://b.example/forum/t/x/7"><a href="/t/x/7"><a href="/forum/t/7up">', []),
    ],
)
def test_only_links_to_this_forums_topics_count(markup, links):
    posts = [
        {"id": n, "post_number": n, "post_type": 1, "created_at": iso(n), "cooked": markup}
        for n in (1, 2)
    ]
    topic = TopicJson(id=1, title="", post_stream={"posts": posts})
    assert thread_of_topic(topic, base_url="https://a.example/forum").answers[0].links == links


def test_a_keyed_crawl_takes_half_of_the_requests_that_all_keys_share(
    home, discourse, community, staff_key, monkeypatch
):
    waited = []
    monkeypatch.setattr(time, "sleep", waited.append)
    monkeypatch.setattr(time, "monotonic", lambda: sum(waited))
    community.grow(6)
    run(home, discourse, requests_per_second=None)
    assert (len(discourse.requests) - 1) / sum(waited) * 60 == pytest.approx(30)


def test_a_forum_that_moved_is_the_same_source_at_its_new_address(home, discourse, community):
    community.grow(9, after=30 * DAY)
    run(home, discourse)
    with closing(FakeDiscourse(community)) as moved:
        assert run(home, moved).merged.new_questions == 0
    assert RawCrawl(home).sources == [moved.source]


def test_a_wrong_key_or_address_is_named(home, discourse, monkeypatch):
    configure(home, discourse)
    with pytest.raises(YanswersError, match="not a Discourse forum"):
        crawl(home, f"discourse:{discourse.url}/blog")
    monkeypatch.setenv("DISCOURSE_API_KEY", "wrong-key")
    with pytest.raises(YanswersError, match="Check DISCOURSE_API_KEY"):
        crawl(home, discourse.source)
