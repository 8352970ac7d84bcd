import stat

import polars as pl
import pytest
from deltalake import DeltaTable

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.raw.merge import merge
from yanswers_dag.store import commit
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.raw.posts import answer, batch, crawled, question, stored


def test_outsiders_read_the_crawl_by_category_and_find_no_text_in_the_log(tmp_path):
    home = Home(tmp_path / "my home")
    names = ["hops", "Malt & Grain", "../啤酒=100%"]
    merge(home, [batch(*(question(n, name, pinned=True) for n, name in enumerate(names)))])
    merge(home, [batch(answer(5, to=2, links=["q0"]))])

    questions, answers = (str(home.raw / table) for table in ("questions", "answers"))
    assert (
        pl.read_delta(questions)
        .sort("asked_at")
        .equals(RawCrawl(home).questions().sort("asked_at").collect())
    )
    found = pl.scan_delta(answers).filter(category=names[2]).select("answer_id", "links")
    assert found.collect().rows() == [("a5", ["q0"])]
    assert DeltaTable(questions).metadata().partition_columns == ["category"]
    assert sorted(each["category"] for each in DeltaTable(questions).partitions()) == sorted(names)
    log = b"".join(path.read_bytes() for path in home.raw.glob("*/_delta_log/*"))
    assert not any(text in log for text in (b"Title 1", b"asker1", b"Try it cold"))


def test_many_small_crawls_leave_the_size_flat(home, monkeypatch):
    monkeypatch.setattr(commit, "RETENTION_HOURS", 0)
    sizes = []
    for number in range(8):
        merge(home, [crawled(number, question(1, title=f"Edit {number}"), answer(number, to=1))])
        files = [path for path in home.raw.rglob("*") if path.is_file()]
        sizes.append((len(files), sum(path.stat().st_size for path in files)))
    assert set(stored(home)) == {"q1", "a7"}
    assert sizes[-1][0] == sizes[3][0]
    assert sizes[-1][1] < 1.02 * sizes[3][1]


def test_the_posts_changed_since_a_revision(home):
    merge(home, [batch(question(1), question(2), answer(1, to=1))])
    revision = RawCrawl(home).revision
    merge(home, [batch(question(1), question(2, closed=True), answer(3, to=1))])
    changed = RawCrawl(home).changed_since(revision)
    assert [table.collect().to_series().to_list() for table in changed] == [["q2"], ["a3"]]


@pytest.mark.parametrize(("made_as", "becomes"), [(None, 0o700), (0o755, 0o750), (0o1777, 0o1777)])
def test_a_new_home_is_not_world_readable_and_then_stays_as_its_owner_sets_it(
    home, made_as, becomes
):
    if made_as:
        home.path.mkdir()
        home.path.chmod(made_as)
    merge(home, [batch(question(1))])
    assert stat.S_IMODE(home.path.stat().st_mode) == becomes
    home.path.chmod(0o755)
    merge(home, [batch(question(2))])
    assert stat.S_IMODE(home.path.stat().st_mode) == 0o755


def test_a_home_with_no_posts_is_refused_with_the_command_that_fills_it(home):
    with pytest.raises(YanswersError, match=r"holds no community yet.*run SOURCE"):
        RawCrawl(home).require_community()
    merge(home, [batch(question(1))])
    assert RawCrawl(home).require_community().revision == 1
