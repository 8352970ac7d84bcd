import logging
import socket
from email import message_from_bytes, policy

import pytest
import requests
from aiosmtpd.controller import Controller

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.channels import DiscourseMessages, TeamChannel, open_channel
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Status
from yanswers_dag.invitations.wire import attempt, watched
from yanswers_dag.settings import Settings
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag_tests.invitations.receiver import HANG_UP

SECRET = "s3cret-0123456789"
MESSAGE = Message("A question", "Why is my stout flat?")


def webhook(address):
    return TeamChannel(f"json://{address}/{SECRET}?retry=3")


def forum(address):
    return DiscourseMessages(f"http://{address}/forum/", CrawlSettings())


def forum_settings(**more):
    return Settings(invitations=InvitationSettings(channel="discourse", **more))


@pytest.fixture(autouse=True)
def _forum_key(monkeypatch):
    monkeypatch.setenv("DISCOURSE_API_KEY", SECRET)


either_channel = pytest.mark.parametrize("channel", [webhook, forum])


@pytest.fixture
def closed_port():
    """Ours, so that nothing else can listen there, and refusing every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_webhook_gets_the_message(receiver):
    assert webhook(receiver.address).send("ann", MESSAGE).status is Status.SENT
    (request,) = receiver.received
    assert (request.fields["title"], request.fields["message"]) == (MESSAGE.subject, MESSAGE.body)


def test_a_forum_gets_a_private_message_for_one_person(receiver):
    assert forum(receiver.address).send("ann", MESSAGE).status is Status.SENT
    (request,) = receiver.received
    assert request.path == "/forum/posts.json"
    assert request.headers["Api-Key"] == SECRET
    assert request.fields == {
        "archetype": "private_message",
        "target_recipients": "ann",
        "title": MESSAGE.subject,
        "raw": MESSAGE.body,
    }


@either_channel
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (401, Status.FAILED),
        (404, Status.FAILED),
        (429, Status.FAILED),
        (503, Status.FAILED),
        (422, Status.REFUSED),
        (500, Status.UNCERTAIN),
        (504, Status.UNCERTAIN),
        (HANG_UP, Status.UNCERTAIN),
        ((301, {"Location": "/elsewhere"}), Status.FAILED),
        ((303, {"Location": "/elsewhere"}), Status.UNCERTAIN),
    ],
)
def test_a_failure_is_told_from_a_doubt_and_leaks_nothing(receiver, caplog, channel, reply, status):
    caplog.set_level(logging.DEBUG)
    receiver.script.append(reply)
    delivery = channel(receiver.address).send("ann", MESSAGE)
    assert delivery.status is status
    assert len(receiver.received) == 1
    assert SECRET not in caplog.text + delivery.detail


@either_channel
def test_a_refused_connection_certainly_failed(channel, closed_port):
    assert channel(f"127.0.0.1:{closed_port}").send("ann", MESSAGE).status is Status.FAILED


def test_a_failed_handshake_certainly_failed(receiver):
    assert TeamChannel(f"jsons://{receiver.address}/").send("ann", MESSAGE).status is Status.FAILED


def test_a_message_that_arrived_in_part_is_not_a_certain_failure(receiver):
    receiver.script.extend([200, 503])
    long_message = Message("A question", "word " * 8000)
    assert webhook(receiver.address).send("ann", long_message).status is Status.UNCERTAIN
    assert len(receiver.received) == 2


def test_a_failure_over_an_unwatched_protocol_may_have_arrived():
    assert attempt(lambda: False).status is Status.UNCERTAIN


def test_other_traffic_is_left_alone(receiver, caplog):
    with watched() as traffic:
        pass
    caplog.set_level(logging.DEBUG)
    assert requests.post(f"http://{receiver.address}/crawl", timeout=10).ok
    assert "/crawl" in caplog.text
    assert not traffic.replies


def test_a_throttled_forum_is_waited_for(receiver):
    receiver.script.append((429, {"Retry-After": "0"}))
    assert forum(receiver.address).send("ann", MESSAGE).status is Status.SENT
    assert len(receiver.received) == 2


@pytest.mark.parametrize("name", [None, "ann,staff", "Ann Lee", "ann@example.org"])
def test_a_forum_is_sent_only_single_usernames(receiver, name):
    assert forum(receiver.address).send(name, MESSAGE).status is Status.REFUSED
    assert not receiver.received


def mail(port):
    return TeamChannel(
        f"mailto://127.0.0.1:{port}?from=bot@example.org&to=team@example.org&smtp=127.0.0.1"
    )


@pytest.mark.parametrize(
    ("reply", "status"),
    [("250 OK", Status.SENT), ("451 Later", Status.FAILED), (HANG_UP, Status.UNCERTAIN)],
)
def test_mail(reply, status):
    mails = []

    class Mailbox:
        async def handle_DATA(self, server, _session, envelope):
            mails.append(message_from_bytes(envelope.content, policy=policy.default))
            if reply == HANG_UP:
                server.transport.abort()
            return reply

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(Mailbox(), hostname="127.0.0.1", port=port)
    server.start()
    try:
        assert mail(port).send("ann", MESSAGE).status is status
    finally:
        server.stop()
    (received,) = mails
    assert MESSAGE.body in received.get_body().get_content()


def test_mail_to_a_server_that_is_down_certainly_failed(closed_port):
    assert mail(closed_port).send("ann", MESSAGE).status is Status.FAILED


@pytest.mark.parametrize("url", ["nonsense://", "json://127.0.0.1/a, json://127.0.0.1/"])
def test_a_bad_team_url_is_not_repeated(caplog, url):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(YanswersError, match="YANSWERS_TEAM_URL") as error:
        TeamChannel(url + SECRET)
    assert SECRET not in caplog.text + str(error.value)


@pytest.mark.parametrize(
    ("sources", "made_up", "reason"),
    [([], True, "made up"), (["stackexchange:beer"], False, "not a forum's members")],
)
def test_a_forum_is_not_sent_other_peoples_names(receiver, sources, made_up, reason):
    settings = forum_settings(discourse_url=f"http://{receiver.address}")
    with pytest.raises(YanswersError, match=reason):
        open_channel(settings, sources, made_up=made_up)


def test_the_crawled_forum_is_the_one_written_to(receiver):
    sources = [f"discourse:http://{receiver.address}"]
    open_channel(forum_settings(), sources, made_up=False).send("a", MESSAGE)
    assert receiver.received[0].headers["Api-Key"] == SECRET
