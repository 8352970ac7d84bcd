"""Asking a site how questions stand, just before people are invited to them."""

from contextlib import closing

import pytest

from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.confirm import confirm
from yanswers_dag.sources.sites.site import WHOLE_SITE
from yanswers_dag.sources.sites.sites import open_site
from yanswers_dag_tests.sources.sites.fakes.discourse import KEY
from yanswers_dag_tests.sources.sites.fakes.server import Reply


def opened(fake):
    return open_site(fake.source, CrawlSettings(requests_per_second=5000, **fake.settings))


def states(fake, threads):
    with closing((site := opened(fake)).http):
        found = confirm(site, [str(thread.id) for thread in threads])
    return [found[str(thread.id)].state for thread in threads]


def test_each_question_is_given_as_it_is_now(site, community):
    waiting, answered, closed, deleted = (community.ask("hops") for _ in range(4))
    client = opened(site)
    client.categories()
    client.page(WHOLE_SITE, None, 0)
    community.answer(answered, user=8)
    closed.closed = True
    community.delete(deleted)

    ids = [*(str(thread.id) for thread in (waiting, answered, closed, deleted)), "../admin"]
    found = confirm(client, ids)
    assert [found[i].state for i in ids] == ["open", "open", "closed", "gone", "gone"]
    assert [[a.user_id for a in found[i].thread.answers] for i in ids[:2]] == [[], ["8"]]
    assert not any("admin" in request.path for request in site.requests)


@pytest.mark.parametrize(("fault", "value"), [("is_down", True), ("quota", 0)])
def test_a_site_that_is_down_or_throttles_confirms_nothing(site, community, fault, value):
    threads = community.grow(2)
    setattr(site, fault, value)
    assert states(site, threads) == ["unconfirmed"] * 2


def test_one_broken_topic_leaves_the_others_confirmed(discourse, community):
    threads = community.grow(2)
    discourse.interfere = lambda r: Reply("", 500) if f"/t/{threads[0].id}." in r.path else None
    assert states(discourse, threads) == ["unconfirmed", "open"]


@pytest.mark.parametrize(("key", "state"), [("", "gone"), (KEY, "restricted")])
def test_a_topic_in_a_staff_category_is_not_open(discourse, community, monkeypatch, key, state):
    monkeypatch.setenv("DISCOURSE_API_KEY", key)
    community["malt"].restricted = True
    assert states(discourse, community.grow(2)) == ["open", state]


def test_a_key_that_cannot_read_topics_confirms_nothing(discourse, community, monkeypatch):
    monkeypatch.setenv("DISCOURSE_API_KEY", KEY)
    discourse.scopes = ["categories:list", "topics:read_lists"]
    [found] = confirm(opened(discourse), [str(community.ask("hops").id)]).values()
    assert found.state == "unconfirmed"
    assert "topics:read." in found.reason


def test_a_private_repository_is_restricted(github, community):
    github.is_private = True
    assert states(github, community.grow(1)) == ["restricted"]


def test_a_tracker_that_lists_issues_but_shows_none_confirms_nothing(issues, community):
    lost = Reply({"message": "Not Found"}, 404)
    issues.interfere = lambda request: lost if request.path[-1].isdigit() else None
    assert states(issues, community.grow(2)) == ["unconfirmed"] * 2
