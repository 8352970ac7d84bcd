"""GitHub's issues. Gitea's are tested against the real thing, in `test_gitea`."""

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.crawl import crawl
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.issues.hosts import Gitea
from yanswers_dag.sources.sites.site import WHOLE_SITE
from yanswers_dag.sources.sites.sites import open_site
from yanswers_dag_tests.sources.sites.fakes.community import BOT, DAY, iso
from yanswers_dag_tests.sources.sites.fakes.crawling import configure, run, stored_question
from yanswers_dag_tests.sources.sites.fakes.server import Reply


@pytest.mark.parametrize(
    ("address", "source", "api", "keyed"),
    [
        (
            "https://github.com/Ada/Kettle/issues?q=x",
            "https://github.com/ada/kettle",
            "https://api.github.com",
            True,
        ),
        (
            "www.github.com/ada/issues",
            "https://github.com/ada/issues",
            "https://api.github.com",
            True,
        ),
        (
            "https://code.example/Git/ada/kettle.git",
            "https://code.example/Git/ada/kettle",
            "https://code.example/Git/api/v1",
            False,
        ),
    ],
)
def test_an_address_names_its_api_and_githubs_token_goes_to_no_other(address, source, api, keyed):
    site = open_site(f"issues:{address}", CrawlSettings())
    assert (site.source, site.http.base_url, site.http.keyed) == (f"issues:{source}", api, keyed)


@pytest.mark.parametrize("address", ["github.com/ada", "github.com/ada/kettle/issues/7", ""])
def test_an_address_that_is_not_a_repositorys_is_refused(address):
    with pytest.raises(YanswersError, match=r"OWNER/REPO|not an address"):
        open_site(f"issues:{address}", CrawlSettings())


def test_a_wrong_name_or_token_is_named(home, issues, monkeypatch):
    configure(home, issues)
    with pytest.raises(YanswersError, match="Check the address"):
        crawl(home, f"issues:{issues.url}/brewers/cattle")
    issues.reply_first(Reply({"message": "Not accessible by this token"}, 403))
    with pytest.raises(YanswersError, match=r"Not accessible.*GITHUB_TOKEN may read"):
        crawl(home, issues.source)
    monkeypatch.setenv("GITHUB_TOKEN", "expired-token")
    with pytest.raises(YanswersError, match=r"Bad credentials.*Check GITHUB_TOKEN"):
        crawl(home, issues.source)


def test_pull_requests_and_bots_are_left_out_and_long_threads_are_read(home, issues, community):
    issues.page_size = 3
    thread = community.ask("hops")
    for _ in range(7):
        community.answer(thread)
    community.ask("hops", user=BOT)
    issues.pull_requests = {community.ask("hops").id for _ in range(7)}
    merged = run(home, issues).merged
    assert (merged.new_questions, merged.new_answers) == (1, 7)


def test_a_chosen_label_need_not_be_an_issues_first(home, issues, community):
    community.grow(3)
    thread = community.ask("hops", tags=["question"])
    assert run(home, issues, categories=["Question"]).merged.new_questions == 1
    assert stored_question(home, thread)["category"] == "question"


def test_an_issue_that_was_transferred_is_removed(home, issues, community):
    thread = community.grow(3, after=DAY)[1]
    run(home, issues)
    community.delete(thread)
    issues.transferred.add(thread.id)
    assert run(home, issues).merged.deleted_questions == 1


def test_a_gitea_list_that_shrinks_between_two_pages_is_read_again(issues):
    def page(numbers, total, more):
        listed = [{"number": n, "title": "", "created_at": iso(n)} for n in numbers]
        link = {"Link": '</?page=2>; rel="next"'} if more else {}
        return Reply(listed, 200, {"X-Total-Count": total, **link})

    top = page([4, 3], 4, more=True)
    issues.reply_first(top, top, page([1], 3, False), page([3, 2], 3, True), page([1], 3, False))
    site = Gitea(issues.url, "ada/kettle", issues.url, CrawlSettings(requests_per_second=5000))
    assert [thread.id for thread in site.page(WHOLE_SITE, None, 0).threads] == ["3", "2", "1"]
