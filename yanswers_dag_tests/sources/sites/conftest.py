from contextlib import closing

import pytest

from yanswers_dag_tests.conftest import missing
from yanswers_dag_tests.sources.sites.fakes import github as fake_github
from yanswers_dag_tests.sources.sites.fakes.community import Community
from yanswers_dag_tests.sources.sites.fakes.discourse import FakeDiscourse
from yanswers_dag_tests.sources.sites.fakes.github_issues import FakeGitHubIssues
from yanswers_dag_tests.sources.sites.fakes.stackexchange import FakeStackExchange


@pytest.fixture(autouse=True)
def _own_keys(monkeypatch):
    for name in ("DISCOURSE_API_KEY", "DISCOURSE_API_USERNAME", "STACKEXCHANGE_KEY", "GITEA_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GITHUB_TOKEN", fake_github.KEY)


@pytest.fixture
def community():
    return Community("hops", "malt", "yeast")


@pytest.fixture
def discourse(community):
    with closing(FakeDiscourse(community)) as site:
        yield site


@pytest.fixture
def stackexchange(community):
    with closing(FakeStackExchange(community)) as site:
        yield site


@pytest.fixture
def github(community, github_schema):
    with closing(fake_github.FakeGitHub(community)) as site:
        yield site


@pytest.fixture
def issues(community):
    with closing(FakeGitHubIssues(community)) as site:
        yield site


@pytest.fixture(scope="session")
def github_schema():
    if not fake_github.SCHEMA_FILE.exists():
        missing("needs GitHub's GraphQL schema, which .ci/run installs")


@pytest.fixture(params=["discourse", "stackexchange", "github", "issues"])
def site(request):
    return request.getfixturevalue(request.param)
