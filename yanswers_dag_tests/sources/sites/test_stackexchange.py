from xml.sax.saxutils import quoteattr

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.crawl import crawl
from yanswers_dag.ingest.crawl_plan import list_categories, minutes_between_crawls
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.sources.sites.fakes.community import DAY, Community, moment
from yanswers_dag_tests.sources.sites.fakes.crawling import (
    configure,
    run,
    stored_posts,
    stored_question,
)
from yanswers_dag_tests.sources.sites.fakes.stackexchange import KEY, error


def write_dump(path, threads):
    def row(post, **more):
        body = "<p>" + post.body.replace("&", "&amp;").replace("<", "&lt;") + "</p>"
        created = (
            f"{moment(post.at):%Y-%m-%dT%H:%M:%S}.{'437' if more['PostTypeId'] == 1 else '000'}"
        )
        fields = {"Id": post.id, "CreationDate": created, "OwnerUserId": post.user, "Body": body}
        pairs = (f"{k}={quoteattr(str(v))}" for k, v in (fields | more).items())
        return f"<row {' '.join(pairs)} />"

    rows = []
    for thread in threads:
        accepted = next(({"AcceptedAnswerId": p.id} for p in thread.answers if p.accepted), {})
        tags = f"|{thread.category.name}|"
        rows.append(row(thread.question, PostTypeId=1, Title=thread.title, Tags=tags, **accepted))
        rows += [row(post, PostTypeId=2, ParentId=thread.id) for post in thread.answers]
    path.write_text("\n".join(["<posts>", *rows, "</posts>"]), encoding="utf-8")
    return str(path)


def test_a_dump_is_followed_without_doubling_a_post_or_crawling_it_again(
    home, tmp_path, stackexchange, community
):
    stackexchange.page_size = 10
    threads = community.grow(200, after=2 * DAY)
    ingest(home, [write_dump(tmp_path / "Posts.xml", threads)])
    community.answer(threads[0])
    community.grow(30, after=2 * DAY)

    merged = run(home, stackexchange).merged
    assert (merged.new_questions, merged.new_answers) == (30, 31)
    assert stored_posts(home) == community.public_posts()
    assert len(stackexchange.requests) <= 14  # Without the dump, 26 pages and their answers.


def test_an_export_of_part_of_a_site_does_not_pass_for_a_dump(
    home, tmp_path, stackexchange, community
):
    threads = community.grow(60, after=5 * DAY)
    ingest(home, [write_dump(tmp_path / "Posts.xml", threads[::3])])
    run(home, stackexchange)
    assert stored_posts(home) == community.public_posts()


def test_a_recrawl_of_many_tags_costs_one_request_and_two_with_news(home, stackexchange):
    stackexchange.community = community = Community(*(f"tag{i}" for i in range(20)))
    threads = community.grow(150, after=900)
    run(home, stackexchange)
    run(home, stackexchange)
    assert len(stackexchange.requests) == 1
    for thread in threads[:8]:
        community.answer(thread)
    assert len(run(home, stackexchange).merged.changed) == 8
    assert len(stackexchange.requests) == 2
    assert list_categories(home, stackexchange.source) == []


def test_more_than_25_pages_and_pages_within_one_second_are_read(home, stackexchange, community):
    stackexchange.page_size = 2
    community.grow(60)
    crowded = community.ask("hops")
    for _ in range(7):
        community.ask("malt", after=0)
        community.answer(crowded, after=0)
    run(home, stackexchange)
    assert stored_posts(home) == community.public_posts()


def test_names_are_unescaped_and_odd_tags_can_be_named(home, stackexchange, community):
    community["hops"].name = "c#"
    thread = community.grow(3)[0]
    assert run(home, stackexchange, ["c#"]).merged.new_questions == 1
    assert stored_question(home, thread)["asker_name"] == "O'Hop"


def test_backoff_on_a_good_page_is_obeyed(home, stackexchange, community):
    community.grow(30)
    run(home, stackexchange)
    stackexchange.page_size, stackexchange.backoff = 5, 900
    community.grow(9)
    assert "15 min" in run(home, stackexchange).stopped
    assert len(stackexchange.requests) == 1


def test_history_leaves_half_the_quota_for_new_posts(home, stackexchange, community):
    stackexchange.page_size = 5
    community.grow(150, after=5 * DAY)
    stackexchange.quota = stackexchange.quota_max = 30
    assert "kept for new posts" in run(home, stackexchange).stopped
    assert stackexchange.quota >= 12
    new = community.ask("hops")
    assert "kept for new posts" in run(home, stackexchange).stopped
    assert stored_question(home, new)


def test_no_request_is_sent_once_the_quota_is_known_to_be_spent(home, stackexchange, community):
    stackexchange.page_size = 5
    community.grow(50, after=60)
    stackexchange.quota = stackexchange.quota_max = 8
    outcome = run(home, stackexchange)
    assert "STACKEXCHANGE_KEY" in outcome.stopped
    assert outcome.merged.new_questions
    assert len(stackexchange.requests) == 8


def test_errors_that_come_as_http_400_are_told_apart(home, stackexchange, community):
    community.grow(3)
    stackexchange.reply_first(
        error(503, "temporarily_unavailable", "later"), error(502, "throttle_violation", "slower")
    )
    assert run(home, stackexchange).merged.new_questions == 3
    stackexchange.requests.clear()
    with pytest.raises(YanswersError, match="No site found for name `bruwing`"):
        crawl(home, "stackexchange:bruwing")
    assert len(stackexchange.requests) == 1


def test_a_sites_domain_and_short_name_are_one_source(home, stackexchange, community):
    community.grow(3)
    configure(home, stackexchange)
    crawl(home, "stackexchange:https://Brewing.stackexchange.com/")
    assert RawCrawl(home).sources == ["stackexchange:brewing"]


def test_the_schedule_fits_the_quota(home, stackexchange, community, monkeypatch):
    assert minutes_between_crawls(home) == 15
    community.grow(3)
    run(home, stackexchange)
    assert minutes_between_crawls(home) == 30
    configure(home, stackexchange, categories=["hops", "malt", "yeast", "water"])
    assert minutes_between_crawls(home) == 120
    monkeypatch.setenv("STACKEXCHANGE_KEY", KEY)
    assert minutes_between_crawls(home) == 15
