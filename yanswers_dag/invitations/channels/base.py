"""What a channel does, and what a server's reply says of a message's fate."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from http import HTTPStatus

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Status

SECONDS_TO_REPLY = 30
NOT_THIS_MESSAGE = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)
# With any other 3xx or 5xx, the server may have acted before it replied.
NOT_ACTED_ON = (
    HTTPStatus.MOVED_PERMANENTLY,
    HTTPStatus.TEMPORARY_REDIRECT,
    HTTPStatus.PERMANENT_REDIRECT,
    HTTPStatus.SERVICE_UNAVAILABLE,
)


@dataclass(frozen=True)
class Delivery:
    status: Status
    # In our own words only: a server's or a library's may quote a secret or an address.
    detail: str = ""
    # Turned away for coming too soon, so worth one more try in this run.
    throttled: bool = False


NO_CONNECTION = Delivery(Status.FAILED, "could not connect, or was turned away before sending")
NO_REPLY = Delivery(Status.UNCERTAIN, "no reply came")


@dataclass(frozen=True)
class Recipient:
    user_id: str
    name: str | None
    # The private message on the forum in which this one is to follow.
    topic_id: int | None = None


class Declined(Exception):
    """The person must not be written to now. That is no fault."""


class Unidentified(YanswersError):
    """The site is working, and cannot confirm this one person."""


class Channel(ABC):
    def look_up(self, user_id: str, name: str | None) -> Recipient:
        """Called just before each message. Raises unless the person may be written to."""
        return Recipient(user_id, name)

    @abstractmethod
    def send(self, recipient: Recipient, message: Message) -> Delivery: ...

    def catch_up(self) -> None:  # noqa: B027 (most channels take no replies)
        """Reads replies from people who were not written to in this run."""


def http_delivery(code: int) -> Delivery:
    """Of a request that did not succeed."""
    if code in NOT_THIS_MESSAGE:
        return Delivery(Status.REFUSED, f"HTTP {code}")
    not_acted_on = 400 <= code < 500 or code in NOT_ACTED_ON
    return Delivery(Status.FAILED if not_acted_on else Status.UNCERTAIN, f"HTTP {code}")


def smtp_delivery(code: int) -> Delivery:
    """Of a mail that did not succeed."""
    status = {4: Status.FAILED, 5: Status.REFUSED}.get(code // 100, Status.UNCERTAIN)
    return Delivery(status, f"SMTP {code}")
