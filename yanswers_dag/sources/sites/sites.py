"""Tells live sources from files, and opens them.

Every run imports this module, so each site's code is imported only once it is needed.
"""

from contextlib import closing
from typing import TYPE_CHECKING, Any

from yanswers_dag.errors import YanswersError

if TYPE_CHECKING:
    from yanswers_dag.settings.crawl import CrawlSettings
    from yanswers_dag.sources.sites.site import Site


def is_live(source: str) -> bool:
    return source.startswith(("discourse:", "stackexchange:", "github:", "issues:"))


def open_site(source: str, settings: "CrawlSettings") -> "Site":
    """Sends no request."""
    kind, _, address = source.partition(":")
    if kind == "discourse":
        from yanswers_dag.sources.sites.discourse.forum import Discourse

        return Discourse(address, settings)
    if kind == "stackexchange":
        from yanswers_dag.sources.sites.stackexchange import StackExchange

        return StackExchange(address, settings)
    if kind == "github":
        from yanswers_dag.sources.sites.github.discussions import GitHub

        return GitHub(address, settings)
    if kind == "issues":
        from yanswers_dag.sources.sites.issues.hosts import open_tracker

        return open_tracker(address, settings)
    raise YanswersError(
        "A live source is discourse:URL, stackexchange:SITE, github:OWNER/REPO or issues:URL."
    )


def survey(source: str, settings: "CrawlSettings") -> dict[str, Any]:
    """What a crawl would cover, by the site's own counts and in a few requests."""
    from yanswers_dag.sources.sites.crawl.scope import Scope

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
