"""The forum changes between the last crawl and the sending."""

import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from yanswers_dag import Answer, Question
from yanswers_dag.community.wishes import WishStore
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.channels import open_channel
from yanswers_dag.invitations.confirmation import Confirmer, Withdrawn
from yanswers_dag.invitations.invite import invite_one
from yanswers_dag.invitations.record import Record
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.merge import merge
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.sources.sites.sites import open_site
from yanswers_dag.tables import Batch
from yanswers_dag_tests.building import update_router
from yanswers_dag_tests.invitations.community import NOW
from yanswers_dag_tests.invitations.forum import HELPERS
from yanswers_dag_tests.sources.sites.fakes.community import Community
from yanswers_dag_tests.sources.sites.fakes.crawling import configure
from yanswers_dag_tests.sources.sites.fakes.github import KEY as GITHUB_KEY
from yanswers_dag_tests.sources.sites.fakes.github import FakeGitHub
from yanswers_dag_tests.sources.sites.fakes.server import Reply
from yanswers_dag_tests.sources.sites.fakes.stackexchange import FakeStackExchange


@pytest.fixture
def thread(forum):
    """Waiting, as far as the home knows."""
    thread = forum.ask()
    forum.crawl()
    return thread


def test_only_what_is_still_public_and_waiting_is_sent(forum):
    community = forum.community
    kept, echoed, answered, ahead, closed, deleted, moved, private, hidden = (
        forum.ask() for _ in range(9)
    )
    shut = community.ask("malt")
    forum.crawl()
    kept.question.body = "Edited to leave out the password"
    community.answer(echoed, 3).body = "Same problem here, any update?"
    community.answer(answered)
    community.answer(ahead).at = int(time.time()) + 300
    closed.closed = private.private = hidden.question.hidden = shut.category.restricted = True
    community.delete(deleted)
    moved.category = community["staff"]

    result = forum.send()
    assert forum.written_to == HELPERS
    assert {i for one in forum.arrivals for i in one.question_ids} == {kept.id, echoed.id}
    assert "It begins: “Edited to leave out" in forum.arrivals[0].text
    assert (result.summary["withdrawn"], result.fault) == (8 * 5, None)
    assert not forum.send().invitations


def test_a_question_answered_during_a_run_goes_to_nobody_else(forum, thread):
    forum.on_arrival = lambda arrival: forum.community.answer(thread, arrival.user_id)
    forum.send()
    assert len(forum.arrivals) == 1


def test_a_posted_question_is_checked_too(forum):
    threads = [forum.ask() for _ in range(3)]
    at = datetime.fromtimestamp(forum.community.now, UTC)
    posted = [
        Question(question_id=str(t.id), asked_at=at, title="Why is it flat?") for t in threads
    ]
    Journal(forum.home).append(posted, [])
    forum.community.delete(threads[0])
    threads[1].category = forum.community["staff"]
    forum.send()
    assert {i for one in forum.arrivals for i in one.question_ids} == {threads[2].id}


@pytest.mark.parametrize("channel", ["discourse", "team"])
def test_what_cannot_be_confirmed_is_not_sent_and_the_run_fails(
    forum, thread, receiver, monkeypatch, channel
):
    monkeypatch.setenv("YANSWERS_TEAM_URL", f"json://{receiver.address}/")
    forum.configure(channel=channel)
    no_categories = lambda request: "categories" in request.path and Reply("", 500)  # noqa: E731
    no_topics = ["categories:list", "topics:read_lists", "topics:write", "users:show"]
    for name, fault in [("is_down", True), ("interfere", no_categories), ("scopes", no_topics)]:
        with monkeypatch.context() as patch:
            patch.setattr(forum, name, fault)
            assert "could not be confirmed" in forum.send().fault
        assert not Record(forum.home).attempts()
    assert forum.send().summary["sent"] == 5


def test_a_throttled_forum_is_left_alone(forum, thread):
    forum.quota = 0
    assert "could not be confirmed" in forum.send().fault
    forum.quota = None
    forum.requests.clear()
    assert "no more requests" in forum.send().fault
    assert not forum.requests


def test_after_a_short_wait_the_question_is_confirmed_again(forum, thread):
    def throttle_the_send(request):
        if request.path.endswith("/forum/posts.json"):
            thread.closed = True
            return forum.too_fast(0)
        return None

    forum.interfere = throttle_the_send
    assert not forum.send().fault
    assert sum(request.path == "/forum/posts.json" for request in forum.requests) == 1


def test_one_broken_topic_holds_up_no_other(forum, thread):
    other = forum.ask()
    forum.crawl()
    forum.interfere = lambda request: f"/t/{thread.id}." in request.path and Reply("", 500)
    assert "HTTP 500" in forum.send().fault
    assert [one.question_ids for one in forum.arrivals] == [[other.id]] * 5


def test_a_message_follows_the_person_and_not_their_old_name(forum, thread):
    community = forum.community
    community.user(8).name, community.user(99).name = "हिन्दी", "user8"
    community.user(9).name = "ไม้เอก"
    assert not forum.send().fault
    assert forum.written_to == HELPERS
    assert "Hello हिन्दी," in next(one.text for one in forum.arrivals if one.user_id == 8)


def test_someone_who_cannot_be_found_is_refused_and_then_passed_over(forum, thread):
    forum.community.delete_user(8)
    forum.community.user(99).name = "user8"
    assert "which account is theirs" in forum.send().fault
    assert forum.written_to == HELPERS[1:]
    assert forum.send().fault
    assert not forum.send().fault
    assert not forum.arrivals


@pytest.mark.parametrize("sender", ["system", "user77"])
def test_peoples_own_settings_hold_whoever_sends(forum, thread, monkeypatch, sender):
    monkeypatch.setenv("DISCOURSE_API_USERNAME", sender)
    user = forum.community.user
    user(77)
    user(8).suspended, user(9).allows_messages, user(10).muted = True, False, [sender]
    forum.community.anonymise(11)
    result = forum.send()
    assert forum.written_to == [12]
    assert "User 8 is suspended" in " ".join(result.notes)
    assert not {"8", "9", "11"} & {line.user_id for line in forum.send().invitations}


def test_a_key_that_cannot_see_profiles_sends_nothing(forum, thread):
    forum.scopes = ["categories:list", "topics:read_lists", "topics:read", "topics:write"]
    assert "users:show" in forum.send().fault
    assert not forum.arrivals


def test_an_admins_own_choice_is_confirmed_and_recorded_like_any_other(forum, thread):
    home, question_id = forum.home, str(thread.id)
    assert invite_one(home, question_id, "8").fault is None
    with pytest.raises(YanswersError, match="already been invited"):
        invite_one(home, question_id, "8")
    WishStore(home).opt_out("9")
    with pytest.raises(YanswersError, match="may be suggested"):
        invite_one(home, question_id, "9")
    forum.community.user(10).allows_messages = False
    assert "takes no private messages" in invite_one(home, question_id, "10").fault
    thread.question.user = 11
    assert "User 11 asked" in invite_one(home, question_id, "11").fault
    thread.closed = True
    assert "is now closed" in invite_one(home, question_id, "12").fault
    assert forum.written_to == [8]
    assert [attempt.user_id for attempt in Record(home).attempts()] == ["8"]


def test_a_home_from_an_export_writes_only_where_the_ids_are_the_forums(forum, tmp_path):
    exported = Home(tmp_path / "exported")
    authors = {"8": "user8", "user9": None, "1010": "user10"}
    asked = [
        Question(question_id=i, asked_at=NOW - timedelta(hours=30), title="Why?") for i in "ab"
    ]
    at = NOW - timedelta(hours=1)
    answers = [
        Answer(answer_id=id_, question_id="a", user_id=id_, user_name=name, answered_at=at)
        for id_, name in authors.items()
    ]
    merge(exported, [Batch.of(asked, answers)])
    update_router(exported)
    forum.home = exported
    forum.configure(discourse_url=f"{forum.url}/forum")
    assert "user 1010 was refused" in forum.send().fault
    assert forum.written_to == [8, 9]


def test_a_forum_is_not_sent_the_names_of_the_demo_or_another_site(forum, tmp_path):
    settings, demo = load_settings(forum.home), Home(tmp_path / "demo")
    merge(demo, [demo_batch(questions=20)], made_up=True)
    with pytest.raises(YanswersError, match="made up"):
        open_channel(demo, settings, None)
    configure(forum.home, forum)
    elsewhere = open_site("stackexchange:beer", load_settings(forum.home).crawl)
    with pytest.raises(YanswersError, match="not a forum's members"):
        open_channel(forum.home, settings, elsewhere)


@pytest.mark.parametrize("fake", [FakeStackExchange, FakeGitHub])
def test_other_sites_are_asked_once_for_all_the_questions(home, monkeypatch, fake):
    monkeypatch.setenv("GITHUB_TOKEN", GITHUB_KEY)
    community = Community("hops")
    ids = [str(community.ask("hops").id) for _ in range(3)]
    community.answer(community.threads[int(ids[1])])
    del community.threads[int(ids[2])]
    with closing(fake(community)) as server:
        configure(home, server)
        settings = load_settings(home)
        planned = [Question(question_id=id_, asked_at=NOW) for id_ in ids]
        confirmer = Confirmer(home, settings, open_site(server.source, settings.crawl), planned)
        assert confirmer.check(ids[:1])[ids[0]].body == f"Text {ids[0]} & <more>"
        server.requests.clear()
        assert list(confirmer.check(ids[1:]).values()) == [Withdrawn("answered"), Withdrawn("gone")]
        assert not server.requests
