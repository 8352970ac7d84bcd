import logging
import smtplib
import socket
from email import message_from_bytes, policy

import pytest
import requests
from aiosmtpd.controller import Controller
from urllib3.connection import HTTPConnection

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.channels.base import Recipient
from yanswers_dag.invitations.channels.forum import ForumChannel
from yanswers_dag.invitations.channels.team import TeamChannel
from yanswers_dag.invitations.channels.traffic import attempt
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Status
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.discourse.session import discourse_session
from yanswers_dag_tests.invitations.receiver import HANG_UP

SECRET = "s3cret-0123456789"
MESSAGE = Message("A question", "Why is my stout flat?")
ANN = Recipient("7", "ann")


def webhook(address):
    return TeamChannel(f"json://{address}/{SECRET}?retry=3")


@pytest.fixture(params=["webhook", "forum"])
def channel(request, home, monkeypatch):
    monkeypatch.setenv("DISCOURSE_API_KEY", SECRET)

    def forum(address):
        return ForumChannel(home, discourse_session(f"http://{address}", CrawlSettings()), None)

    return forum if request.param == "forum" else webhook


@pytest.fixture
def closed_port():
    """Ours, so that nothing else can listen there, and refusing every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_webhook_gets_the_message(receiver):
    assert webhook(receiver.address).send(ANN, MESSAGE).status is Status.SENT
    (request,) = receiver.received
    assert (request.fields["title"], request.fields["message"]) == (MESSAGE.subject, MESSAGE.body)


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
    delivery = channel(receiver.address).send(ANN, MESSAGE)
    assert delivery.status is status
    assert len(receiver.received) == 1
    assert SECRET not in caplog.text + delivery.detail


def test_a_refused_connection_certainly_failed(channel, closed_port):
    assert channel(f"127.0.0.1:{closed_port}").send(ANN, MESSAGE).status is Status.FAILED


def test_a_failed_handshake_certainly_failed(receiver):
    assert TeamChannel(f"jsons://{receiver.address}/").send(ANN, MESSAGE).status is Status.FAILED


def test_a_message_that_arrived_in_part_is_not_a_certain_failure(receiver):
    receiver.script.extend([200, 503])
    long_message = Message("A question", "word " * 8000)
    assert webhook(receiver.address).send(ANN, long_message).status is Status.UNCERTAIN
    assert len(receiver.received) == 2


def test_a_failure_over_an_unwatched_protocol_may_have_arrived():
    assert attempt(lambda: False).status is Status.UNCERTAIN


def test_nothing_is_patched_and_other_threads_are_left_alone(receiver, caplog):
    def clients():
        return [dict(vars(c)) for c in (requests.Session, HTTPConnection, smtplib.SMTP)]

    def meanwhile():
        seen.append(clients())
        requests.post(f"http://{receiver.address}/crawl", timeout=10)
        return 503

    seen = [clients()]
    caplog.set_level(logging.DEBUG)
    receiver.script.append(meanwhile)
    assert webhook(receiver.address).send(ANN, MESSAGE).status is Status.FAILED
    assert seen == [clients()] * 2
    assert "/crawl" in caplog.text


@pytest.mark.parametrize(
    ("error", "status"), [("not_in_channel", Status.FAILED), ("fatal_error", Status.UNCERTAIN)]
)
def test_slack_says_no_with_a_200(receiver, error, status):
    slack = TeamChannel("slack://xoxb-1234-1234-abc124/general")
    slack._service.api_url = f"http://{receiver.address}/api/{{}}"
    receiver.script.append({"ok": False, "error": error})
    delivery = slack.send(ANN, MESSAGE)
    assert (delivery.status, delivery.detail) == (status, error)


@pytest.mark.parametrize(("reply", "status"), [(403, Status.FAILED), (HANG_UP, Status.UNCERTAIN)])
def test_matrix_logs_in_and_joins_before_its_message_fails(receiver, reply, status):
    def respond():
        path = receiver.received[-1].path
        session = {"access_token": "t", "user_id": "@bot:here", "room_id": "!room:here"}
        return reply if "/send/" in path else session

    receiver.script.extend([respond] * 9)
    matrix = TeamChannel(f"matrix://bot:pw@{receiver.address}/!room:here?e2ee=no&discovery=no")
    assert matrix.send(ANN, MESSAGE).status is status
    assert ["/send/" in request.path for request in receiver.received][-2:] == [False, True]
    matrix._service.access_token = None  # Or it logs out when it is collected, after the server.


def test_a_link_reaches_teams_unescaped(receiver):
    teams, sent = TeamChannel(f"workflows://{receiver.address}/flow/signature"), []
    teams._service.send = lambda body, **_: sent.append(body) or True  # It speaks only HTTPS.
    link = "https://forum.example/t/flat-stout/9"
    assert teams.send(ANN, Message("A question", link)).status is Status.SENT
    assert sent == [link]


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
        assert mail(port).send(ANN, MESSAGE).status is status
    finally:
        server.stop()
    (received,) = mails
    assert MESSAGE.body in received.get_body().get_content()


def test_mail_to_a_server_that_is_down_certainly_failed(closed_port):
    assert mail(closed_port).send(ANN, MESSAGE).status is Status.FAILED


@pytest.mark.parametrize("url", ["nonsense://", "json://127.0.0.1/a, json://127.0.0.1/"])
def test_a_bad_team_url_is_not_repeated(caplog, url):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(YanswersError, match="YANSWERS_TEAM_URL") as error:
        TeamChannel(url + SECRET)
    assert SECRET not in caplog.text + str(error.value)
