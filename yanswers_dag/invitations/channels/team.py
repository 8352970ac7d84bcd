"""One place that the whole team reads, named by an Apprise URL."""

import os
import re

import apprise

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.channels.base import SECONDS_TO_REPLY, Channel, Delivery, Recipient
from yanswers_dag.invitations.channels.traffic import attempt, unlogged
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Status

TEAM_URL_VARIABLE = "YANSWERS_TEAM_URL"


class TeamChannel(Channel):
    def __init__(self, url: str) -> None:
        if not url:
            raise YanswersError(f"Set {TEAM_URL_VARIABLE} to the channel's Apprise URL.")
        if re.search(r"[\s,]\w+://", url):  # The second would go to the first, secret and all.
            raise YanswersError(f"{TEAM_URL_VARIABLE} takes one URL, and holds several.")
        with unlogged():
            service = apprise.Apprise.instantiate(url)
        if service is None or not service.enabled:
            raise YanswersError(
                f"{TEAM_URL_VARIABLE} is not a URL that Apprise can send to. Its forms include "
                "slack://A/B/C, discord://ID/TOKEN, mailtos://… and jsons://HOST/PATH."
            )
        # A redirected POST is repeated as a GET with no message, and then looks like a success.
        service.redirects = False
        service.socket_read_timeout = SECONDS_TO_REPLY
        # Cutting an overlong message short would lose how to stop them.
        service.overflow_mode = apprise.OverflowMode.SPLIT
        self._service = service
        # A message is already harmless as Markdown. Converting it would escape its links' dots.
        self._format = "markdown" if service.resolve_format("text") == "markdown" else "text"

    def send(self, recipient: Recipient | None, message: Message) -> Delivery:
        # Straight to the service: `Apprise.notify` can retry what may have arrived.
        return attempt(
            lambda: self._service.notify(
                body=message.body, title=message.subject, body_format=self._format
            )
        )


def tell_team(subject: str, body: str) -> None:
    """Tells the people who run yanswers that something is wrong, if a team channel is set up."""
    if url := os.environ.get(TEAM_URL_VARIABLE, "").strip():
        delivery = TeamChannel(url).send(None, Message(subject, body))
        if delivery.status is Status.FAILED:
            raise YanswersError(f"The team channel could not be told: {delivery.detail}")
