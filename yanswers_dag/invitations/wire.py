"""Tells a delivery that certainly failed from one that may have arrived.

Apprise says only "it failed", whether the connection was refused or the reply to an accepted
message was lost. So this watches the two clients beneath it, HTTP and SMTP, at the point where a
message has left and its reply is awaited. It never changes what they do.
"""

import functools
import logging
import smtplib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import requests
import urllib3.connection

from yanswers_dag.invitations.record import Status

# These loggers write URLs, and a webhook's URL is its secret.
LOGGERS_OF_SECRETS = ("apprise", "urllib3.connectionpool", "urllib3.util.retry")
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
    # In our own words only: a server's or a library's may quote a secret.
    detail: str = ""


@dataclass
class _Traffic:
    is_watched_protocol: bool = False
    # One for each time that something left, by what came back.
    replies: list[Delivery] = field(default_factory=list)


_NO_REPLY = Delivery(Status.UNCERTAIN, "no reply came")
_traffic: ContextVar[_Traffic | None] = ContextVar("traffic", default=None)


@contextmanager
def watched() -> Iterator[_Traffic]:
    """Within it, this thread's traffic is noted, and its libraries log nothing."""
    _tap_clients()
    traffic = _Traffic()
    token = _traffic.set(traffic)
    try:
        yield traffic
    finally:
        _traffic.reset(token)


def attempt(send: Callable[[], bool]) -> Delivery:
    """Calls `send`, which says whether it succeeded, and finds out what a failure means."""
    # An error's text may hold the secret, and the traffic tells all that matters.
    with watched() as traffic, suppress(Exception):
        if send():
            return Delivery(Status.SENT)
    if not traffic.is_watched_protocol:
        return Delivery(Status.UNCERTAIN, "the channel reported a failure")
    if not traffic.replies:
        return Delivery(Status.FAILED, "could not connect, or was turned away before sending")
    doubts = [reply for reply in traffic.replies if reply.status.may_have_arrived]
    return (doubts or traffic.replies)[-1]


def _http_reply(response: Any) -> Delivery:
    code = response.status
    if code in NOT_THIS_MESSAGE:
        return Delivery(Status.REFUSED, f"HTTP {code}")
    not_acted_on = 400 <= code < 500 or code in NOT_ACTED_ON
    return Delivery(Status.FAILED if not_acted_on else Status.UNCERTAIN, f"HTTP {code}")


def _smtp_reply(reply: tuple[int, bytes]) -> Delivery:
    code = reply[0]
    status = {4: Status.FAILED, 5: Status.REFUSED}.get(code // 100, Status.UNCERTAIN)
    return Delivery(status, f"SMTP {code}")


@functools.cache
def _tap_clients() -> None:
    """Outside `watched`, and in other threads, the taps do nothing."""
    _tap(requests.Session, "request")
    _tap(smtplib.SMTP, "connect")
    _tap(urllib3.connection.HTTPConnection, "getresponse", _http_reply)
    _tap(smtplib.SMTP, "data", _smtp_reply)
    for name in LOGGERS_OF_SECRETS:
        logging.getLogger(name).addFilter(lambda _record: _traffic.get() is None)


def _tap(client: type, name: str, read_reply: Callable[[Any], Delivery] | None = None) -> None:
    method = getattr(client, name)

    @functools.wraps(method)
    def tapped(*args: Any, **kwargs: Any) -> Any:
        traffic = _traffic.get()
        if traffic is None:
            return method(*args, **kwargs)
        if read_reply is None:
            traffic.is_watched_protocol = True
            return method(*args, **kwargs)
        traffic.replies.append(_NO_REPLY)
        result = method(*args, **kwargs)
        traffic.replies[-1] = read_reply(result)
        return result

    setattr(client, name, tapped)
