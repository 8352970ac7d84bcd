"""The email channel, against a real Mailpit on loopback."""

import json
import logging
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.channels import mail
from yanswers_dag.invitations.channels.base import Recipient
from yanswers_dag.invitations.channels.mail import MailChannel
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Status
from yanswers_dag_tests.defs.support import free_port, listens, wait_for
from yanswers_dag_tests.invitations.community import copy_community
from yanswers_dag_tests.invitations.test_invite import command, configure

SENDER = "Brewers <helpers@forum.example>"
MESSAGE = Message("A question", "Warum ist mein Weißbier “flach”?\n.\nProst")


@dataclass
class Mailpit:
    url: str
    api: str
    certificate: Path

    def mails(self):
        listed = requests.get(f"{self.api}/messages", timeout=30).json()["messages"]
        return [requests.get(f"{self.api}/message/{m['ID']}", timeout=30).json() for m in listed]

    def fail(self, **stages):
        triggers = {name: {"ErrorCode": code, "Probability": 100} for name, code in stages.items()}
        requests.put(f"{self.api}/chaos", json=triggers, timeout=30).raise_for_status()


@pytest.fixture(scope="module")
def _server(program, tmp_path_factory):
    folder, smtp, web = tmp_path_factory.mktemp("mailpit"), free_port(), free_port()
    (folder / "passwords").write_text("bot:s3cret/1\n")
    certify = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem "
        "-out cert.pem -subj /CN=mailpit -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [program("openssl"), *certify.split()], cwd=folder, check=True, capture_output=True
    )
    options = (
        f"--smtp 127.0.0.1:{smtp} --listen 127.0.0.1:{web} --database mail.db --quiet "
        "--disable-version-check --smtp-disable-rdns --enable-chaos --smtp-tls-cert cert.pem "
        "--smtp-tls-key key.pem --smtp-auth-file passwords --smtp-auth-allow-insecure"
    )
    with subprocess.Popen([program("mailpit"), *options.split()], cwd=folder) as process:
        try:
            wait_for(lambda: (listens(smtp) and listens(web)) or process.poll() is not None)
            url = f"smtp://bot:s3cret%2F1@127.0.0.1:{smtp}"
            yield Mailpit(url, f"http://127.0.0.1:{web}/api/v1", folder / "cert.pem")
        finally:
            process.terminate()


@pytest.fixture
def mailpit(_server):
    requests.delete(f"{_server.api}/messages", timeout=30).raise_for_status()
    _server.fail()
    return _server


def send(url, address="ann@example.org"):
    return MailChannel(url, SENDER, {"7": address}).send(Recipient("7", "ann"), MESSAGE)


def test_seats_go_to_people_with_an_address_and_no_address_is_shown(
    home, mailpit, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("YANSWERS_SMTP_URL", mailpit.url)
    configure(copy_community(home))
    plan = json.loads(command(home, "--json").stdout)
    ann, bob, *_ = dict.fromkeys(line["user_id"] for line in plan)
    home.people_file.write_text(
        f"user_id,email\n{ann},ann@example.org\nmember{bob},bob@example.org"
    )
    configure(home, "email", email_from=SENDER)
    result = command(home, "--send", "--json")
    assert result.exit_code == 0
    assert {line["user_id"] for line in json.loads(result.stdout)} == {ann, bob}
    greetings = {m["To"][0]["Address"]: m["Text"].split(",")[0] for m in mailpit.mails()}
    assert greetings == {
        "ann@example.org": f"Hello member{ann}",
        "bob@example.org": f"Hello member{bob}",
    }
    assert "example.org" not in result.output + caplog.text
    for path in home.path.rglob("*"):
        assert path.is_dir() or path == home.people_file or b"example.org" not in path.read_bytes()


def test_away_from_loopback_a_mail_needs_a_trusted_certificate(mailpit, monkeypatch):
    monkeypatch.setattr(mail, "LOOPBACK", ())
    assert send(mailpit.url).status is Status.FAILED
    monkeypatch.setenv("SSL_CERT_FILE", str(mailpit.certificate))
    assert send(mailpit.url, "Ann Lee <ann@example.org>").status is Status.SENT
    (received,) = mailpit.mails()
    assert received["Text"].splitlines() == MESSAGE.body.splitlines()
    assert received["From"] == {"Name": "Brewers", "Address": "helpers@forum.example"}


@pytest.mark.parametrize(
    ("stage", "code", "status"),
    [
        ("Authentication", 535, Status.FAILED),
        ("Sender", 550, Status.FAILED),
        ("Recipient", 550, Status.REFUSED),
    ],
)
def test_a_refusal_says_whether_others_are_worth_trying(mailpit, stage, code, status):
    mailpit.fail(**{stage: code})
    delivery = send(mailpit.url)
    assert delivery.status is status
    assert delivery.detail.startswith(f"SMTP {code}")
    assert not mailpit.mails()


@pytest.mark.parametrize(
    "address",
    ["ann", "ann@", "ann@example.org, eve@example.org", "ann@example.org\nBcc: eve", "a nn@x.org"],
)
def test_only_one_plain_address_is_written_to(mailpit, address):
    assert send(mailpit.url, address).status is Status.REFUSED
    assert not mailpit.mails()


@pytest.mark.parametrize(
    ("url", "sender", "addresses", "cause"),
    [
        ("smtp://bot:s3cret/1@127.0.0.1", SENDER, {"7": "a@example.org"}, "Percent-encode"),
        ("", SENDER, {"7": "a@example.org"}, "YANSWERS_SMTP_URL"),
        ("smtp://127.0.0.1", None, {"7": "a@example.org"}, "email_from"),
        ("smtp://127.0.0.1", SENDER, {}, "email column"),
    ],
)
def test_what_is_missing_is_named(url, sender, addresses, cause):
    with pytest.raises(YanswersError, match=cause) as error:
        MailChannel(url, sender, addresses)
    assert "s3cret" not in str(error.value)
