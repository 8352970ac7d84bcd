"""The ways to reach people. Their secrets come from the environment and go only to the channel."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from typing import Protocol

from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Status
from yanswers_dag.invitations.wire import Delivery, attempt, watched
from yanswers_dag.settings import Settings
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag.sources.sites.discourse_session import KEY_VARIABLE, discourse_session
from yanswers_dag.sources.sites.http import json_of, retry_after

TEAM_URL_VARIABLE = "YANSWERS_TEAM_URL"
SECONDS_TO_REPLY = 30


class Channel(Protocol):
    def send(self, recipient: str | None, message: Message) -> Delivery: ...


class TeamChannel:
    """One place that the whole team reads, named by an Apprise URL."""

    def __init__(self, url: str) -> None:
        import apprise

        if re.search(r"[\s,]\w+://", url):  # The second would go to the first, secret and all.
            raise YanswersError(f"{TEAM_URL_VARIABLE} takes one URL, and holds several.")
        with watched():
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

    def send(self, recipient: str | None, message: Message) -> Delivery:
        # Straight to the service: `Apprise.notify` can retry what may have arrived.
        return attempt(
            lambda: self._service.notify(
                body=message.body, title=message.subject, body_format="text"
            )
        )


class DiscourseMessages:
    """A private message on the forum, to one person at a time."""

    def __init__(self, forum: str, settings: CrawlSettings) -> None:
        self._http = discourse_session(forum, settings)
        self._max_wait_seconds = settings.max_wait_seconds
        if not self._http.keyed:
            raise YanswersError(f"Set {KEY_VARIABLE} to a key that may create posts.")

    def send(self, recipient: str | None, message: Message) -> Delivery:
        # A comma would add recipients.
        if not recipient or not re.fullmatch(r"[\w.-]+", recipient):
            return Delivery(Status.REFUSED, "the person's name is not a username")
        return attempt(lambda: self._post(recipient, message))

    def _post(self, username: str, message: Message) -> bool:
        form = {
            "archetype": "private_message",
            "target_recipients": username,
            "title": message.subject,
            "raw": message.body,
        }
        for _ in range(2):
            # On a new connection: one that the forum has since dropped would leave us in doubt.
            with closing(self._http):
                response = self._http.send_once(
                    "POST", "/posts.json", data=form, allow_redirects=False
                )
            seconds = retry_after(response) if response.status_code == 429 else None
            if seconds is None or seconds > self._max_wait_seconds:
                break
            self._http.pause(seconds)
        return response.status_code == 200 and bool(json_of(response))


def open_channel(settings: Settings, sources: Sequence[str], *, made_up: bool) -> Channel:
    """Checks everything that can be checked without sending."""
    channel = settings.invitations.channel
    if channel is None:
        raise YanswersError(
            'No channel is set up. Under [invitations] in yanswers.toml, set channel = "team" '
            f'(and {TEAM_URL_VARIABLE} in the environment) or channel = "discourse".'
        )
    if channel == "team":
        if url := os.environ.get(TEAM_URL_VARIABLE, "").strip():
            return TeamChannel(url)
        raise YanswersError(f"Set {TEAM_URL_VARIABLE} to the channel's Apprise URL.")
    if made_up:
        raise YanswersError(
            "This community is made up, and real members of a forum may have its people's names. "
            "Crawl the forum first: yanswers run discourse:URL"
        )
    return DiscourseMessages(_forum(settings.invitations, sources), settings.crawl)


def _forum(settings: InvitationSettings, sources: Sequence[str]) -> str:
    """Names mean the right people only on the site that they came from."""
    forums = [source for source in sources if source.startswith("discourse:")]
    if forums:
        return forums[0]
    if sources:
        raise YanswersError(
            f"This home holds {sources[0]}, whose people are not a forum's members."
        )
    if settings.discourse_url is None:
        raise YanswersError(
            "This home was filled from files. If they are a Discourse forum's, set discourse_url "
            "under [invitations] in yanswers.toml."
        )
    return settings.discourse_url
