"""Remembers from one crawl to the next that a site has asked to be left alone."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from yanswers_dag.home import Home
from yanswers_dag.sources.sites.site import Site
from yanswers_dag.store.atomic import write_text

PAUSE_FILE = ".crawl-pause.json"
# No quota lasts longer, and a site's slip must not end its crawls for good.
LONGEST_PAUSE_SECONDS = 24 * 3600


@contextmanager
def keeping_pauses(home: Home, site: Site) -> Iterator[None]:
    """Takes up the pause that an earlier crawl was asked for, and leaves this one's behind."""
    path = home.path / PAUSE_FILE
    # A key has a quota of its own, so setting one ends the wait.
    caller = f"{site.source} {'with' if site.http.keyed else 'without'} a key"
    with suppress(OSError, ValueError, LookupError, TypeError):  # The site will say it again.
        site.http.pause(json.loads(path.read_bytes())[caller] - time.time())
    try:
        yield
    finally:
        seconds = min(site.http.pause_asked_for(), LONGEST_PAUSE_SECONDS)
        if seconds and home.path.is_dir():
            write_text(path, json.dumps({caller: time.time() + seconds}))
