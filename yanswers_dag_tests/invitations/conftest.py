from contextlib import closing

import pytest

from yanswers_dag_tests.invitations.forum import Forum
from yanswers_dag_tests.invitations.receiver import Receiver
from yanswers_dag_tests.sources.sites.fakes.discourse import KEY


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def forum(home, monkeypatch):
    """Crawled and learned from, with nothing waiting yet."""
    monkeypatch.setenv("DISCOURSE_API_KEY", KEY)
    monkeypatch.delenv("DISCOURSE_API_USERNAME", raising=False)
    with closing(Forum(home)) as site:
        site.learn()
        yield site
