import shutil
from contextlib import closing

import pytest

from yanswers_dag.defs.instance import open_instance
from yanswers_dag_tests.defs.support import first_run
from yanswers_dag_tests.sources.sites.fakes.community import Community
from yanswers_dag_tests.sources.sites.fakes.crawling import configure
from yanswers_dag_tests.sources.sites.fakes.discourse import FakeDiscourse


@pytest.fixture
def built(home, tmp_path_factory):
    shutil.copytree(first_run(tmp_path_factory.getbasetemp())[0].path, home.path)
    home.settings_file.write_text("[pipeline]\ninbox_quiet_seconds = 0.5\n")
    return home


@pytest.fixture
def forum(home, monkeypatch):
    """A Discourse forum on loopback, with the home set up to crawl it quickly."""
    monkeypatch.delenv("DISCOURSE_API_KEY", raising=False)
    community = Community("hops", "malt", "yeast")
    community.grow(45)
    with closing(FakeDiscourse(community)) as site:
        configure(home, site)
        yield site


@pytest.fixture
def instance_of(monkeypatch):
    """Opens a home's own Dagster instance, and puts the environment back afterwards."""
    for name in ("YANSWERS_HOME", "DAGSTER_HOME", "DAGSTER_DISABLE_TELEMETRY"):
        monkeypatch.setenv(name, "")
    instances = []

    def open_one(home):
        instances.append(open_instance(home))
        return instances[-1]

    yield open_one
    for instance in instances:
        instance.dispose()
