"""From a real Gitea's issues to an invitation."""

import json

import pytest
from click.testing import CliRunner

from yanswers_dag.cli import main
from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.crawl import crawl
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.sites import survey
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.building import update_router
from yanswers_dag_tests.invitations.receiver import Receiver
from yanswers_dag_tests.sources.sites.fakes.community import DAY
from yanswers_dag_tests.sources.sites.fakes.crawling import stored_people, stored_posts
from yanswers_dag_tests.sources.sites.gitea import running_gitea

SETTINGS = """
[invitations]
channel = "team"
[crawl]
requests_per_second = 5000
recheck_threads = 5
bots = ["tidy"]
"""
EXPERTS = {"Timer": ("mira", "timer clock alarm"), "Lid": ("tobin", "lid hinge seal")}
ISSUES = 24


@pytest.fixture(scope="module")
def gitea(program):
    with running_gitea(program("gitea")) as gitea:
        for name in ("ada", "mira", "tobin", "tidy", "leaver"):
            gitea.add_user(name)
        labels = [gitea.repository("POST", "/labels", name=n, color="#00aabb") for n in EXPERTS]
        for number in range(1, ISSUES + 1):
            label = labels[number % 2]
            expert, words = EXPERTS[label["name"]]
            ask(gitea, f"How do I mend the {words}, case {number}?")
            gitea.repository("POST", f"/issues/{number}/labels", labels=[label["id"]])
            comment(gitea, number, expert, f"Reset the {words}, as in #1.")
        comment(gitea, 3, "tidy", "Thanks for the report.")
        comment(gitea, 3, "leaver", "Mine too.")
        ask(gitea, "Weekly digest", user="tidy")
        gitea.repository("POST", "/contents/notes.txt", content="aGk=", new_branch="notes")
        gitea.repository("POST", "/pulls", title="Add notes", head="notes", base="main")
        gitea.repository("POST", "/issues/2/pin")
        # In another order than their numbers', and several to a day.
        for number in range(1, ISSUES + 1):
            gitea.age(number, (1 + number * 7 % 10 * 6) * DAY)
        yield gitea


def ask(gitea, title, user="ada"):
    return gitea.repository("POST", "/issues", user, title=title, body="It broke.")["number"]


def comment(gitea, number, user, body):
    return gitea.repository("POST", f"/issues/{number}/comments", user, body=body)["id"]


def crawled(home, gitea, more=""):
    home.path.mkdir(exist_ok=True)
    home.settings_file.write_text(SETTINGS + more)
    outcome = crawl(home, gitea.source)
    assert (outcome.stopped, outcome.failures) == (None, {})
    return outcome.merged


def question(home, number):
    found = RawCrawl(home).questions().filter(question_id=str(number)).collect()
    return found.row(0, named=True) if found.height else None


def answers(home, number):
    found = RawCrawl(home).answers().filter(question_id=str(number)).sort("answer_id")
    return found.select("user_name", "body").collect().rows()


def command(home, *arguments):
    result = CliRunner().invoke(main, [*arguments, "--home", str(home.path), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_issues_are_questions_and_labels_tags_without_pull_requests_or_bots(home, gitea):
    merged = crawled(home, gitea)
    assert (merged.new_questions, merged.new_answers) == (ISSUES, ISSUES + 1)
    assert merged.skipped == {"written by a bot or the system": 2}
    first = question(home, 2)
    assert [first[c] for c in ("asker_name", "category", "tags")] == ["ada", "timer", ["Timer"]]
    assert first["url"] == f"{gitea.url}/owner/kettle/issues/2"
    assert [question(home, number)["pinned"] for number in (2, 3)] == [True, False]
    assert RawCrawl(home).answers().filter(question_id="2").collect()["links"].to_list() == [["1"]]
    people = {person["name"]: person for person in stored_people(home).values()}
    assert [people[name]["status"] for name in ("mira", "tidy")] == ["active", "bot"]
    assert people["mira"]["url"] == f"{gitea.url}/mira"
    assert not crawled(home, gitea).changed
    assert survey(gitea.source, CrawlSettings())["questions"] == ISSUES + 1


def test_a_crawl_finds_nothing_new_after_the_saved_issues(home, gitea, tmp_path):
    for name, path in ("issues", "/issues"), ("comments", "/issues/comments"):
        pages = [gitea.repository("GET", f"{path}?state=all&page={n}") for n in range(1, 8)]
        (tmp_path / f"{name}.json").write_text("".join(map(json.dumps, pages)))
    home.path.mkdir()
    home.settings_file.write_text(SETTINGS)
    saved = ingest(home, [str(tmp_path / "issues.json")]).merged
    assert (saved.new_questions, saved.new_answers) == (ISSUES, ISSUES + 1)
    before, merged = stored_posts(home), crawled(home, gitea)
    assert (merged.new_questions, merged.new_answers, stored_posts(home)) == (0, 0, before)


def test_one_label_can_be_crawled(home, gitea):
    assert crawled(home, gitea, 'categories = ["Lid"]').new_questions == ISSUES // 2


def test_changes_are_recrawled_and_a_helper_is_invited(home, gitea, monkeypatch):
    crawled(home, gitea)
    gitea.repository("PATCH", "/issues/1", title="A better title")
    gitea.repository("PATCH", "/issues/4", state="closed")
    gitea.repository("DELETE", "/issues/10")
    comment(gitea, 7, "mira", "A late thought.")
    waiting, answered = (ask(gitea, f"Why is the lid hinge seal {how}?") for how in ("wet", "hot"))
    for number in (waiting, answered):
        gitea.age(number, DAY)
    merged = crawled(home, gitea)
    assert (merged.new_questions, merged.new_answers, merged.deleted_questions) == (2, 1, 1)
    assert (question(home, 1)["title"], question(home, 4)["closed"]) == ("A better title", True)

    gitea.repository("DELETE", "/issues/17")
    [edited] = gitea.repository("GET", "/issues/14/comments")
    gitea.repository("PATCH", f"/issues/comments/{edited['id']}", body="Edited.")
    gitea.call("DELETE", "/admin/users/leaver")
    crawled(home, gitea, "reread_days = 10000\nreread_hours = 0")
    assert question(home, 17) is None
    assert answers(home, 14) == [("mira", "Edited.")]
    assert "leaver" not in dict(answers(home, 3))

    update_router(home)
    named = command(home, "route", "--title", "My timer clock alarm is slow")
    assert {person["name"] for person in named} == {"mira", "tobin"}
    comment(gitea, answered, "mira", "Answered since the last crawl.")
    with Receiver() as team:
        monkeypatch.setenv("YANSWERS_TEAM_URL", f"json://{team.address}/hook")
        command(home, "invite", "--send")
    sent = " ".join(received.fields["message"] for received in team.received)
    assert sent.startswith(("Hello mira", "Hello tobin"))
    assert f"/issues/{waiting}" in sent
    assert f"/issues/{answered}" not in sent


def test_a_private_repository_needs_a_token_and_is_restricted(home, gitea, monkeypatch):
    crawled(home, gitea)
    gitea.repository("PATCH", private=True)
    try:
        with pytest.raises(YanswersError, match="set GITEA_TOKEN"):
            crawled(home, gitea)
        monkeypatch.setenv("GITEA_TOKEN", gitea.token)
        gitea.call("PATCH", "/admin/users/ada", login_name="ada", prohibit_login=True)
        gitea.repository("PUT", "/collaborators/mira", permission="write")
        crawled(home, gitea, "reread_hours = 0")
        people = {p["name"]: (p["status"], p["staff"]) for p in stored_people(home).values()}
        assert (people["ada"], people["mira"]) == (("suspended", False), ("active", True))
        assert RawCrawl(home).questions().collect()["restricted"].all()
    finally:
        gitea.call("PATCH", "/admin/users/ada", login_name="ada", prohibit_login=False)
        gitea.repository("PATCH", private=False)
    crawled(home, gitea)
    assert not RawCrawl(home).questions().collect()["restricted"].any()
