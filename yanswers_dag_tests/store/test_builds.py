import shutil

import pytest

from yanswers_dag.store.builds import commit, current, drafting

DAMAGE = {
    "folder deleted": shutil.rmtree,
    "file deleted": lambda folder: (folder / "state" / "model").unlink(),
    "file cut short": lambda folder: (folder / "state" / "model").write_text("wei"),
    "pointer cut short": lambda folder: folder.with_name("current.json").write_text("{"),
}


def make(folder):
    (folder / "state").mkdir()
    (folder / "state" / "model").write_text("weights")
    return {}


def ensure(*arguments):
    with drafting(*arguments) as build:
        commit(build)
    return build


def test_a_draft_is_not_seen_until_it_is_committed(home):
    with drafting(home, "stage", "input", make) as draft:
        assert current(home, "stage") is None
        commit(draft)
    assert current(home, "stage").path == draft.path


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_build_is_made_again(home, damage):
    first = ensure(home, "stage", "input", make)
    assert ensure(home, "stage", "input", make).reused

    DAMAGE[damage](first.path)
    assert current(home, "stage") is None
    assert not ensure(home, "stage", "input", make).reused
    assert (current(home, "stage").path / "state" / "model").read_text() == "weights"
