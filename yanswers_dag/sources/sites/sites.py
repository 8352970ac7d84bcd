"""Tells live sources from files, and opens them."""

from contextlib import closing
from pkgutil import resolve_name
from typing import Any

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.crawl.scope import Scope
from yanswers_dag.sources.sites.site import Site

# By name, since every run imports this module, and one with nothing new needs no HTTP library.
_SITES = {
    "discourse": "discourse.forum:Discourse",
    "stackexchange": "stackexchange:StackExchange",
    "github": "github.discussions:GitHub",
    "issues": "issues.hosts:open_tracker",
}


def is_live(source: str) -> bool:
    return source.startswith(tuple(f"{kind}:" for kind in _SITES))


def open_site(source: str, settings: CrawlSettings) -> Site:
    """Sends no request."""
    kind, _, address = source.partition(":")
    if kind not in _SITES:
        raise YanswersError(
            "A live source is discourse:URL, stackexchange:SITE, github:OWNER/REPO or issues:URL."
        )
    return resolve_name(f"{__package__}.{_SITES[kind]}")(address, settings)


def survey(source: str, settings: CrawlSettings) -> dict[str, Any]:
    """What a crawl would cover, by the site's own counts and in a few requests."""
    site = open_site(source, settings)
    with closing(site.http):
        scope = Scope(site)
        questions, answers = site.size(scope.categories)
    facts = {
        "site": site.source,
        "key": site.http.keyed,
        "questions": questions,
        "answers": answers,
        "categories": [category.name for category in scope.categories],
    }
    left_out = [category.name for category in scope.left_out + scope.subcategories_left_out]
    return facts | ({"left_out": left_out} if left_out else {})
