"""A session with a Discourse forum, for the crawler and for private messages."""

import os
from urllib.parse import urlsplit

from requests import Response

from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.errors import Redirected
from yanswers_dag.sources.sites.http import Http, Model, json_of, key_from_environment, parse

KEY_VARIABLE = "DISCOURSE_API_KEY"
SCOPES = "A granular key needs the scopes categories:list, topics:read_lists and topics:read."


def sender_name() -> str:
    """The account that the key acts as."""
    return os.environ.get("DISCOURSE_API_USERNAME", "").strip() or "system"


def discourse_session(address: str, settings: CrawlSettings) -> Http:
    """Signed in if the environment has a key. `address` may start with `discourse:`."""
    url = address.removeprefix("discourse:").strip()
    url = url if "://" in url else f"https://{url}"
    key = key_from_environment(KEY_VARIABLE)
    # A forum allows a visitor 200 requests a minute. All its admin keys share 60: we take half.
    if not key:
        return Http(url, settings, requests_per_second=3)
    headers = {"Api-Key": key.encode(), "Api-Username": sender_name().encode()}
    return Http(url, settings, requests_per_second=0.5, headers=headers)


def unless_hidden(model: type[Model], response: Response) -> Model | None:
    """`None` for what the forum does not have or show. Its own 403 is JSON, unlike a firewall's."""
    is_hidden = response.status_code == 403 and json_of(response)
    return None if is_hidden or response.status_code in (404, 410) else parse(model, response)


def get_unless_gone(http: Http, model: type[Model], path: str, **params: int) -> Model | None:
    """A deleted topic or category may also redirect, to any page of any site."""

    def read(response: Response) -> Model | None:
        is_same_page = urlsplit(response.url).path.endswith(path[path.rindex("/") :])
        return unless_hidden(model, response) if is_same_page else None

    try:
        return http.fetch("GET", path, read, params=params)
    except Redirected:
        return None
