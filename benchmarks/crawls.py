"""Crawls the tests' fake sites. They share the crawler's process, and set no rate limit."""

import os
import time
from contextlib import closing
from pathlib import Path

from benchmarks.measure import require
from yanswers_dag.home import Home
from yanswers_dag_tests.sources.sites.fakes import crawling, discourse, github_issues, stackexchange
from yanswers_dag_tests.sources.sites.fakes.community import Community

THREADS = 300
FAKES = {
    "Discourse": discourse.FakeDiscourse,
    "Stack Exchange": stackexchange.FakeStackExchange,
    "GitHub issue tracker": github_issues.FakeGitHubIssues,
}


def crawl_fake(name: str, home: Path) -> tuple[int, int, float]:
    """Threads, requests and seconds."""
    for key in ("DISCOURSE_API_KEY", "DISCOURSE_API_USERNAME", "STACKEXCHANGE_KEY", "GITHUB_TOKEN"):
        os.environ.pop(key, None)
    community = Community("hops", "malt", "yeast")
    community.grow(THREADS)
    with closing(FAKES[name](community)) as site:
        start = time.perf_counter()
        outcome = crawling.run(Home(home), site)
        seconds = time.perf_counter() - start
    require(outcome.merged.new_questions == THREADS, f"The crawl of {name} missed threads.")
    return THREADS, len(site.requests), seconds
