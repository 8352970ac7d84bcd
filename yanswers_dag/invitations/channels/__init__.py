"""The ways to reach people. Their secrets come from the environment and go only to the channel."""

import os
from collections.abc import Callable

from yanswers_dag.community.roster import read_roster
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.channels.base import Channel
from yanswers_dag.invitations.channels.forum import ForumChannel
from yanswers_dag.invitations.channels.mail import SMTP_URL_VARIABLE, MailChannel
from yanswers_dag.invitations.channels.team import TEAM_URL_VARIABLE, TeamChannel
from yanswers_dag.invitations.confirmation import current_name
from yanswers_dag.invitations.record import Record
from yanswers_dag.settings import Settings
from yanswers_dag.sources.sites.discourse.session import discourse_session
from yanswers_dag.sources.sites.site import Site
from yanswers_dag.store.raw import RawCrawl


def open_channel(home: Home, settings: Settings, site: Site | None) -> Channel:
    """Checks everything that can be checked without sending. `site` is the one the home crawls."""
    channel = settings.invitations.channel
    if channel is None:
        raise YanswersError(
            "No channel is set up. Under [invitations] in yanswers.toml, set channel to "
            f'"discourse", "email" or "team" (with {TEAM_URL_VARIABLE} in the environment).'
        )
    if channel == "team":
        return TeamChannel(os.environ.get(TEAM_URL_VARIABLE, "").strip())
    if channel == "email":
        url = os.environ.get(SMTP_URL_VARIABLE, "").strip()
        return MailChannel(url, settings.invitations.email_from, _addresses(home))
    return _open_forum(home, settings, site)


def reachable_by_channel(home: Home, settings: Settings) -> Callable[[str], bool]:
    """Whether a seat could be of use to someone, by user id. It needs no secret."""
    unreachable = Record(home).unreachable()
    if settings.invitations.channel == "email":
        return (_addresses(home).keys() - unreachable).__contains__
    return lambda user_id: user_id not in unreachable


def _addresses(home: Home) -> dict[str, str]:
    return {id_: wishes.email for id_, wishes in read_roster(home).listed.items() if wishes.email}


def _open_forum(home: Home, settings: Settings, site: Site | None) -> ForumChannel:
    """Names mean the right people only on the site that they came from."""
    if RawCrawl(home).made_up:
        raise YanswersError(
            "This community is made up, and real members of a forum may have its people's names. "
            "Crawl the forum first: yanswers run discourse:URL"
        )
    if site and site.source.startswith("discourse:"):
        return ForumChannel(home, site.http, lambda user_id: current_name(home, site, user_id))
    if site:
        raise YanswersError(
            f"This home holds {site.source}, whose people are not a forum's members."
        )
    if (url := settings.invitations.discourse_url) is None:
        raise YanswersError(
            "This home was filled from files. If they are a Discourse forum's, set discourse_url "
            "under [invitations] in yanswers.toml."
        )
    return ForumChannel(home, discourse_session(url, settings.crawl), lambda _user_id: None)
