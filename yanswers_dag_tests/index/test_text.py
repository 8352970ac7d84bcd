import pytest

from yanswers_dag.index.text import MAX_TERMS
from yanswers_dag.index.tokenised import Tokenised
from yanswers_dag_tests.communities import question


def tokenised(title, **rest):
    return Tokenised.of(question("1", 0, None, title=title, **rest))


@pytest.mark.parametrize(
    ("title", "words", "sentences"),
    [
        ("", 0, 0),
        ("Wait... what?! No", 3, 3),
        ("Почему пиво горчит? Не знаю.", 5, 2),
        ("बीयर कड़वी क्यों है", 4, 1),
        ("啤酒很苦。为什么", 7, 2),
        ("🍺 \x00 \ud800 ok", 1, 1),
    ],
)
def test_words_and_sentences_are_counted_in_any_script(title, words, sentences):
    row = tokenised(title).questions[0]
    assert (row["words"], row["sentences"]) == (words, sentences)


def test_case_and_endings_do_not_keep_words_apart():
    assert (
        tokenised("FERMENTING Äpfel").terms["key"].tolist()
        == tokenised("fermented äpfel").terms["key"].tolist()
    )


def test_a_word_a_tag_and_a_category_of_one_name_are_three_terms():
    assert len(tokenised("hops hops", tags=["hops"], category="hops").terms) == 3


def test_a_huge_question_keeps_a_bounded_number_of_terms():
    huge = tokenised(" ".join(map(str, range(50_000))), tags=[f"t{i}" for i in range(500)])
    assert (len(huge.terms), huge.questions["words"][0]) == (MAX_TERMS, 50_000)
