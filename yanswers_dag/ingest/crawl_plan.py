"""What can be crawled, and how often. The schedule asks at every tick, so this needs no Polars."""

from contextlib import closing

from yanswers_dag.home import Home
from yanswers_dag.ingest.pauses import keeping_pauses
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.sites.crawl.scope import Scope
from yanswers_dag.sources.sites.site import WHOLE_SITE
from yanswers_dag.sources.sites.sites import open_site
from yanswers_dag.store.raw import RawCrawl


def list_categories(home: Home, source: str) -> list[str]:
    """Those that can be crawled one by one: none, for a whole site that is crawled as one list."""
    site = open_site(source, load_settings(home).crawl)
    with closing(site.http), keeping_pauses(home, site):
        return [category.name for category in Scope(site).categories if category != WHOLE_SITE]


def minutes_between_crawls(home: Home) -> int:
    """The setting, or more where the site's quota needs it. Sends no request."""
    settings = load_settings(home).crawl
    sites = [open_site(source, settings) for source in RawCrawl(home).sources]
    return max((site.minutes_between_crawls() for site in sites), default=settings.every_minutes)
