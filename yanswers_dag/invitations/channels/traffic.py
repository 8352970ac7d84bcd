"""Tells an Apprise delivery that certainly failed from one that may have arrived.

Apprise says only "it failed", whether the connection was refused or the reply to an accepted
message was lost. So it runs in a thread of its own, where a profile hook sees the calls to the
HTTP and SMTP clients beneath it. Nothing is patched, and other threads are not touched.
"""

import logging
import re
import smtplib
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

import requests
from urllib3.connection import HTTPConnection

from yanswers_dag.invitations.channels.base import (
    NO_CONNECTION,
    NO_REPLY,
    Delivery,
    http_delivery,
    smtp_delivery,
)
from yanswers_dag.invitations.record import Status
from yanswers_dag.sources.sites.http import json_of

# These loggers write URLs, and a webhook's URL is its secret.
LOGGERS_OF_SECRETS = ("apprise", "urllib3.connectionpool", "urllib3.util.retry")
# Requests that only prepare for the message: Matrix's login and join, and Slack's look-up.
PREPARATION = re.compile(r"/_matrix/(?!.*/send/)|/\.well-known/|/users\.lookupByEmail")
# Slack says that it may have acted before either of these.
SLACK_DOUBTS = ("internal_error", "fatal_error")


def attempt(send: Callable[[], bool]) -> Delivery:
    """Calls `send`, which says whether it succeeded, and finds out what a failure means."""
    traffic = _Traffic()

    def watched() -> Delivery:
        sys.setprofile(traffic.see)
        # An error's text may hold the secret, and the traffic tells all that matters.
        with unlogged(), suppress(Exception):
            if send():
                return Delivery(Status.SENT)
        return traffic.verdict()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(watched).result()


@contextmanager
def unlogged() -> Iterator[None]:
    """Within it, Apprise and urllib3 log nothing from this thread."""
    quiet = threading.get_ident()

    def is_from_elsewhere(_record: logging.LogRecord) -> bool:
        return threading.get_ident() != quiet

    loggers = [logging.getLogger(name) for name in LOGGERS_OF_SECRETS]
    for logger in loggers:
        logger.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_from_elsewhere)


class _Traffic:
    def __init__(self) -> None:
        # What came of each HTTP request or SMTP session so far.
        self._exchanges: list[Delivery] = []
        self._is_preparation = False

    def see(self, frame: FrameType, event: str, result: Any) -> None:
        code = frame.f_code
        if event == "call":
            if code is requests.Session.request.__code__ or code is smtplib.SMTP.connect.__code__:
                self._exchanges.append(NO_CONNECTION)
                self._is_preparation = bool(PREPARATION.search(str(frame.f_locals.get("url"))))
            elif code is HTTPConnection.getresponse.__code__ or code is smtplib.SMTP.data.__code__:
                self._exchanges.append(NO_CONNECTION if self._is_preparation else NO_REPLY)
        elif event == "return" and result is not None:  # A call that raises returns None.
            if code is requests.Session.request.__code__:
                self._exchanges[-1] = self._read(result)
            elif code is smtplib.SMTP.data.__code__:
                self._exchanges[-1] = smtp_delivery(result[0])

    def _read(self, response: requests.Response) -> Delivery:
        body = json_of(response)
        if response.status_code == 200 and body.get("ok") is False:
            error = str(body.get("error"))
            status = Status.UNCERTAIN if error in SLACK_DOUBTS else Status.FAILED
            return Delivery(status, error if re.fullmatch(r"[a-z_]{1,40}", error) else "ok: false")
        if self._is_preparation:
            failure = Delivery(Status.FAILED, f"HTTP {response.status_code}")
            return NO_CONNECTION if response.ok else failure
        return http_delivery(response.status_code)

    def verdict(self) -> Delivery:
        if not self._exchanges:  # Some other protocol was used.
            return Delivery(Status.UNCERTAIN, "the channel reported a failure")
        doubts = [one for one in self._exchanges if one.status.may_have_arrived]
        replies = [one for one in self._exchanges if one is not NO_CONNECTION]
        return (doubts or replies or [NO_CONNECTION])[-1]
