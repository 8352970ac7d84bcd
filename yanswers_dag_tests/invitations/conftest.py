import pytest

from yanswers_dag_tests.invitations.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
