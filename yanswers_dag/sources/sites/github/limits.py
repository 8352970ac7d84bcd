"""GitHub's token and rate limits, which Discussions and issues share."""

import time

from requests import Response

from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.errors import Throttled
from yanswers_dag.sources.sites.http import Http, key_from_environment, retry_after
from yanswers_dag.sources.sites.site import Site

KEY_VARIABLE = "GITHUB_TOKEN"
SECONDARY_LIMIT_SECONDS = 60


def token_session(api: str, settings: CrawlSettings, key_variable: str) -> Http:
    token = key_from_environment(key_variable)
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return Http(api, settings, requests_per_second=2, headers=headers)


def obey_limits(site: Site, response: Response, message: str, is_spent: bool = False) -> None:
    """Notes how much of the quota is left, and raises if the response is a refusal to go faster."""
    until_reset = _note_quota(site, response)
    if "secondary rate" in message.lower():
        raise Throttled(message, retry_after(response) or SECONDARY_LIMIT_SECONDS)
    if is_spent or (site.quota_left <= 0 and response.status_code in (403, 429)):
        raise Throttled(message, until_reset)


def _note_quota(site: Site, response: Response) -> float | None:
    """Gives the seconds until the quota is renewed, and waits for that if it is spent."""
    try:
        limit, remaining, reset = (
            float(response.headers[f"x-ratelimit-{name}"])
            for name in ("limit", "remaining", "reset")
        )
    except KeyError:  # GitHub Enterprise Server can have no quota.
        return None
    if response.headers.get("x-ratelimit-resource") == "search":  # It has a quota of its own.
        return None
    site.quota_left = remaining / limit
    until_reset = max(1, reset - time.time())
    if remaining == 0:
        site.http.pause(until_reset)
    return until_reset
