"""A session with a Discourse forum, for the crawler and for private messages."""

import os

from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.http import Http, key_from_environment

KEY_VARIABLE = "DISCOURSE_API_KEY"


def discourse_session(address: str, settings: CrawlSettings) -> Http:
    """Signed in if the environment has a key. `address` may start with `discourse:`."""
    url = address.removeprefix("discourse:").strip()
    url = url if "://" in url else f"https://{url}"
    key = key_from_environment(KEY_VARIABLE)
    # A forum allows a visitor 200 requests a minute, and a key only 60.
    if not key:
        return Http(url, settings, requests_per_second=3)
    username = os.environ.get("DISCOURSE_API_USERNAME", "").strip() or "system"
    headers = {"Api-Key": key.encode(), "Api-Username": username.encode()}
    return Http(url, settings, requests_per_second=1, headers=headers)
