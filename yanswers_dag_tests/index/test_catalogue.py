from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.index.text import keys_of
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag_tests.communities import answer, index_of, question, row_of

TITLE = "Why is my stout so flat? 🍺"


def targets(index):
    return [key for key in index.catalogue.links.rows["target"].tolist() if key]


def test_a_threads_id_title_and_link_survive_saving(tmp_path):
    index = index_of([question("é", 0, "a", title=TITLE, url="/t/1"), question("2", 1, "a")])
    index.save(tmp_path / "index")
    loaded = type(index).load(tmp_path / "index")
    assert loaded.catalogue[row_of(loaded, "é")] == ("é", TITLE, "/t/1")
    assert loaded.catalogue[row_of(loaded, "2")] == ("2", "", "")


def test_an_answer_points_to_what_it_links_or_quotes_until_it_is_edited():
    titles = [TITLE, TITLE, "Thanks", "Another question"]
    posts = [question(f"q{hour}", hour, "a", title=title) for hour, title in enumerate(titles)]
    index = index_of([*posts, answer("r", "q3", 4, "b", body=f"See  {TITLE}  there.\nThanks")])
    assert targets(index) == keys_of(["q0"]).tolist()
    index.add(Tokenised.of(answer("r", "q3", 4, "b", body="No.", links=["q1", "q1"])))
    assert targets(index) == keys_of(["q1"]).tolist()


@given(st.lists(st.lists(st.sampled_from([TITLE, " ", "\n", "\t", "\u3000", "x"]), max_size=7)))
def test_a_title_is_quoted_by_a_line_or_a_stretch_between_wide_gaps(pieces):
    bodies = ["".join(each) for each in pieces]
    answers = [answer(str(i), "q", i, "b", body=body) for i, body in enumerate(bodies)]
    index = index_of([question("q", 0, "a", title=TITLE), *answers])
    lines = [map(str.strip, body.replace("  ", "\n").split("\n")) for body in bodies]
    quoting = [row for row, each in enumerate(lines) if TITLE in each]
    assert index.catalogue.links.rows["answer"].tolist() == quoting
