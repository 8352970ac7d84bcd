import pytest

from yanswers_dag.home import Home
from yanswers_dag_tests.building import build
from yanswers_dag_tests.invitations.community import copy_community
from yanswers_dag_tests.invitations.receiver import Receiver
from yanswers_dag_tests.service.serving import TOKEN, serving


# Tests post to these, so no two modules share one: the order of modules varies from run to run.
@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = copy_community(Home(tmp_path_factory.mktemp("open") / "home"))
    build(home, "topics")
    with serving(home) as running:
        yield running


@pytest.fixture(scope="module")
def team_channel():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, team_channel):
    """It has a token, and sends invitations to `team_channel`."""
    home = copy_community(Home(tmp_path_factory.mktemp("guarded") / "home"))
    settings = '[invitations]\nchannel = "team"\nquiet_hours = false'
    url = f"json://{team_channel.address}/hook"
    with serving(home, TOKEN, settings, YANSWERS_TEAM_URL=url) as running:
        yield running
