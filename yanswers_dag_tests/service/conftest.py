import pytest

from yanswers_dag.home import Home
from yanswers_dag_tests.invitations.community import copy_community
from yanswers_dag_tests.service.serving import TOKEN, serving


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with serving(copy_community(Home(tmp_path_factory.mktemp("open") / "home"))) as running:
        yield running


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    home = copy_community(Home(tmp_path_factory.mktemp("guarded") / "home"))
    with serving(home, token=TOKEN) as running:
        yield running
