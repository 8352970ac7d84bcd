import numpy as np

from yanswers_dag.index.query import Query
from yanswers_dag.index.tokenised import DAY, seconds
from yanswers_dag.models import baselines
from yanswers_dag_tests.communities import answer, at, extractor_of, index_of, question, row_of

POSTS = [
    *(
        question(f"old{i}", i, "asker", tags=["yeast"], title="stuck mash runs far too slow")
        for i in range(3)
    ),
    *(answer(f"a{i}", f"old{i}", 5, "veteran") for i in range(3)),
    question("recent", 2000, "asker", tags=["hops"], title="bitter", category="other"),
    answer("b", "recent", 2001, "newcomer"),
    question("new", 2002, "asker", tags=["hops"], title="stuck mash runs far too slow"),
    *(answer(f"c{i}", f"old{i}", 2002, "latecomer") for i in range(3)),
]


def test_old_answers_fade_and_later_ones_are_unknown():
    index, moments = index_of(POSTS), np.array([seconds(at(0)), seconds(at(2002))])
    by_count, by_week = (
        [index.ids_of(each) for each in baselines.most_active(index, half_life, moments)]
        for half_life in (np.inf, 7 * DAY)
    )
    assert by_count == [[], ["veteran", "newcomer"]]
    assert by_week == [[], ["newcomer", "veteran"]]
    for experts in baselines.experts(index, moments[1]).values():
        assert index.ids_of(experts) == ["veteran", "newcomer"]


def test_tags_and_text_lead_to_their_own_people():
    index = index_of(POSTS)
    extractor, query = extractor_of(index), Query.of_stored(index, row_of(index, "new"))
    extractor.candidates(query)
    named = baselines.by_topic(index, query, extractor.matcher)
    assert index.ids_of(named["active in these tags"]) == ["newcomer"]
    assert index.ids_of(named["answered similar text"]) == ["veteran", "newcomer"]
