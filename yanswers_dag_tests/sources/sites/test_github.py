import time

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.crawl import crawl
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.sources.sites.fakes.community import DAY, moment
from yanswers_dag_tests.sources.sites.fakes.crawling import (
    configure,
    public_tables,
    run,
    stored_posts,
)
from yanswers_dag_tests.sources.sites.fakes.server import Reply


def test_comments_and_replies_are_paged_and_a_reply_can_be_the_answer(home, github, community):
    thread = community.ask("hops", tags=["bug"])
    comments = [community.answer(thread) for _ in range(75)]
    replies = [community.answer(thread, reply_to=comments[-1]) for _ in range(115)]
    replies[-1].accepted = True
    run(home, github)

    assert stored_posts(home) == community.public_posts()
    questions, answers = public_tables(home)
    assert questions["tags"].to_list() == [["bug"]]
    assert answers["accepted_at"].drop_nulls().to_list() == [moment(replies[-1].at + 30)]


def test_a_repository_that_turns_private_has_every_question_restricted(home, github, community):
    community.grow(9, after=30 * DAY)
    run(home, github)
    github.is_private = True
    community.ask("hops")
    run(home, github)
    assert RawCrawl(home).questions().collect()["restricted"].to_list() == [True] * 10


def test_a_query_that_is_too_heavy_is_split(home, github, community):
    github.most_threads_per_query = 2
    community.grow(21, after=60)
    assert run(home, github).failures == {}
    assert stored_posts(home) == community.public_posts()


def test_partial_data_is_not_taken_for_deletions(home, github, community):
    thread = community.ask("hops")
    run(home, github)
    partial = {"data": {"repository": {f"d{thread.id}": None}}, "errors": [{"message": "Too big"}]}
    github.interfere = lambda request: Reply(partial) if b"discussion(" in request.body else None
    assert "Too big" in run(home, github, reread_hours=0).failures["hops"]
    assert stored_posts(home) == community.public_posts()


def test_an_organisations_discussions_are_those_of_one_of_its_repositories(home, github, community):
    community.grow(3)
    configure(home, github)
    for new_questions in (3, 0):
        outcome = crawl(home, "github:https://github.com/orgs/Brewers/discussions")
        assert outcome.merged.new_questions == new_questions
    assert RawCrawl(home).sources == [github.source]


@pytest.mark.parametrize("status", [200, 403])
def test_a_secondary_limit_is_obeyed(home, github, community, status):
    community.grow(3)
    run(home, github)
    said = {"message": "You have exceeded a secondary rate limit."}
    github.reply_first(Reply({"errors": [said]} if status == 200 else said, status))
    assert "1 min" in run(home, github, max_wait_seconds=10).stopped
    assert len(github.requests) == 1


def test_no_request_follows_the_last_of_the_quota(home, github, community):
    community.grow(3)
    run(home, github)
    quota = {"limit": 5000, "remaining": 0, "reset": time.time() + 1800}
    headers = {f"x-ratelimit-{name}": value for name, value in quota.items()}
    github.interfere = lambda request: Reply(github.respond(request).body, 200, headers)
    assert "30 min" in run(home, github).stopped
    assert len(github.requests) == 1
    assert "30 min" in run(home, github).stopped
    assert not github.requests


@pytest.mark.parametrize(
    ("source", "token", "message"),
    [
        ("github:brewers/kettle", "", "needs a token in GITHUB_TOKEN"),
        ("github:brewers/kettle", "expired-token", "Bad credentials.*Check GITHUB_TOKEN"),
        ("github:brewers/cattle", None, "Check the name"),
        ("github:orgs/bakers", None, "Check the name"),
        ("github:brewers", None, "github:OWNER/REPO"),
    ],
)
def test_what_the_user_must_mend_is_named(home, github, monkeypatch, source, token, message):
    if token is not None:
        monkeypatch.setenv("GITHUB_TOKEN", token)
    configure(home, github)
    with pytest.raises(YanswersError, match=message):
        crawl(home, source)
    assert len(github.requests) <= 1
