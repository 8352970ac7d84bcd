import pytest

from yanswers_dag import Router
from yanswers_dag.home import Home
from yanswers_dag_tests.communities import publish
from yanswers_dag_tests.desk.brewers import DEMO


@pytest.fixture(scope="session")
def brewers(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("desk") / "home")
    publish(home, DEMO)
    return home


@pytest.fixture
def router(brewers):
    return Router.load(brewers)
