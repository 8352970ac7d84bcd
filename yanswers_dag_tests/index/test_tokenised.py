import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.index.frames import tokenise_tables
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag.retrieval.top import top
from yanswers_dag_tests.communities import answer, batch_of, question

WORDS = ["Hops", "İSTANBUL", "ΟΔΟΣ", "Straße", "酵母", "🍺", "ǅ", " ", "  ", "\n", ". ", "x" * 790]
TEXT = st.lists(st.sampled_from(WORDS), max_size=6).map("".join)
TAGS = st.lists(st.sampled_from(["IPA", "Öl", "a b"]), max_size=14)
LINKS = st.lists(st.sampled_from(["0", "é"]), max_size=2)


@given(st.lists(st.tuples(TEXT, TEXT, TAGS, LINKS, st.booleans()), min_size=1, max_size=3))
def test_a_table_is_tokenised_as_its_posts_are_one_by_one(threads):
    questions = [
        question(str(i), i, None, title=title, body=body, tags=tags, category="Ales")
        for i, (title, body, tags, _, _) in enumerate(threads)
    ]
    answers = [
        answer(f"a{i}", str(i), i, "bo", body=body, links=links, accepted=accepted)
        for i, (_, body, _, links, accepted) in enumerate(threads)
    ]
    batch = batch_of([*questions, *answers])
    table = tokenise_tables(batch.questions.lazy(), batch.answers.lazy())
    alone = Tokenised.joined(map(Tokenised.of, [*questions, *answers]))
    np.testing.assert_equal(
        *(each._replace(pointers=np.sort(each.pointers))._asdict() for each in (table, alone))
    )


@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 2.0])), st.integers(0, 12))
def test_the_top_is_the_start_of_a_stable_sort(scores, size):
    scores = np.array(scores, float)
    assert top(scores, size).tolist() == np.argsort(-scores, kind="stable")[:size].tolist()
