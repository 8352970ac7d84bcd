"""A mail to each person who has an address in people.csv."""

import re
import smtplib
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from email.errors import MessageError
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from urllib.parse import unquote, urlsplit

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.channels.base import (
    NO_CONNECTION,
    NO_REPLY,
    SECONDS_TO_REPLY,
    Channel,
    Delivery,
    Recipient,
    smtp_delivery,
)
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Status
from yanswers_dag.sources.sites.http import LOOPBACK

SMTP_URL_VARIABLE = "YANSWERS_SMTP_URL"
DEFAULT_PORTS = {"smtp": 587, "smtps": 465}
_ONE_ADDRESS = re.compile(r"(?:(?P<name>[^<@]*)<|mailto:)?(?P<address>[^\s<>,;]+@[^\s<>,;]+)>?")


class MailChannel(Channel):
    def __init__(self, url: str, sender: str | None, addresses: Mapping[str, str]) -> None:
        try:
            self._url = urlsplit(url)
            self._host, default_port = self._url.hostname or "", DEFAULT_PORTS[self._url.scheme]
            self._port = self._url.port or default_port
        except (ValueError, KeyError):
            self._host = ""
        if not self._host:
            raise YanswersError(
                f"Set {SMTP_URL_VARIABLE} to the mail server, as smtp://USER:PASSWORD@HOST:587 or "
                "smtps://USER:PASSWORD@HOST:465. Percent-encode any /, ?, # or % in the password."
            )
        if not (from_ := _address(sender or "")):
            raise YanswersError(
                "Under [invitations] in yanswers.toml, set email_from to the address that "
                "invitations come from. People's replies go there."
            )
        if not addresses:
            raise YanswersError("Nobody has an address in the email column of people.csv.")
        self._from, self._addresses = from_, addresses

    def send(self, recipient: Recipient, message: Message) -> Delivery:
        if not (to := _address(self._addresses.get(recipient.user_id, ""))):
            return Delivery(Status.REFUSED, "their email in people.csv is not one plain address")
        mail = EmailMessage()
        mail["From"], mail["To"], mail["Subject"] = self._from, to, message.subject
        mail["Date"], mail["Message-ID"] = formatdate(), make_msgid(domain=self._from.domain)
        mail["Auto-Submitted"] = "auto-generated"  # So that no holiday notice comes back.
        mail["List-Unsubscribe"] = f"<mailto:{self._from.addr_spec}?subject=stop>"
        mail.set_content(message.body, cte="quoted-printable")
        try:
            server = self._connect()
        except ssl.SSLError:
            return Delivery(Status.FAILED, "the encrypted connection could not be verified")
        except smtplib.SMTPNotSupportedError:
            return Delivery(Status.FAILED, "the server offers no STARTTLS, or no login")
        except smtplib.SMTPResponseException as error:
            return Delivery(Status.FAILED, f"SMTP {error.smtp_code}")
        except (OSError, UnicodeError):
            return NO_CONNECTION
        with closing(server):
            return _hand_over(server, mail, to)

    def _connect(self) -> smtplib.SMTP:
        place, tls = (self._host, self._port), ssl.create_default_context()
        if self._url.scheme == "smtps":
            server: smtplib.SMTP = smtplib.SMTP_SSL(*place, timeout=SECONDS_TO_REPLY, context=tls)
        else:
            server = smtplib.SMTP(*place, timeout=SECONDS_TO_REPLY)
        try:
            server.ehlo_or_helo_if_needed()
            if self._url.scheme == "smtp" and self._host not in LOOPBACK:
                server.starttls(context=tls)
            if self._url.username:
                server.login(unquote(self._url.username), unquote(self._url.password or ""))
        except BaseException:
            server.close()
            raise
        return server


def _hand_over(server: smtplib.SMTP, mail: EmailMessage, to: Address) -> Delivery:
    try:
        server.send_message(mail)
    except smtplib.SMTPSenderRefused as error:
        return Delivery(Status.FAILED, f"SMTP {error.smtp_code} to email_from")
    except smtplib.SMTPRecipientsRefused as error:
        # Even a 4xx is about this mailbox alone, and must not hold up the others.
        return Delivery(Status.REFUSED, f"SMTP {error.recipients[to.addr_spec][0]}")
    except smtplib.SMTPDataError as error:
        return smtp_delivery(error.smtp_code)
    except smtplib.SMTPNotSupportedError:
        return Delivery(Status.REFUSED, "the server takes only ASCII addresses")
    except OSError:
        return NO_REPLY
    with suppress(OSError):
        server.quit()
    return Delivery(Status.SENT)


def _address(text: str) -> Address | None:
    """Of `ann@example.org` or `Ann <ann@example.org>`. A second address would be a stranger's."""
    with suppress(ValueError, IndexError, MessageError):
        if found := _ONE_ADDRESS.fullmatch(text):
            return Address((found["name"] or "").strip(' "'), addr_spec=found["address"])
    return None
