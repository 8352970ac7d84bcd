import pytest

from yanswers_dag.index.query import Query
from yanswers_dag.index.tokenised import seconds
from yanswers_dag.models.registry import Scorers
from yanswers_dag.models.scorer import Request
from yanswers_dag_tests.communities import answer, at, batch_of, past_of, question, row_of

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


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        *(
            (each, ["veteran", "newcomer"])
            for each in ("most answers", "z-score", "HITS", "ExpertiseRank")
        ),
        ("active this week", ["newcomer", "veteran"]),
        ("active in these tags", ["newcomer"]),
        ("answered similar text", ["veteran", "newcomer"]),
    ],
)
def test_each_rule_leads_to_its_own_people(method, expected):
    past = past_of(batch_of(POSTS), seconds(at(2002)))
    query = Query.of_stored(past.index, row_of(past.index, "new"))
    ranked = Scorers(past)[method].rank(Request(past, question("new", 2002, "asker"), query))
    assert past.index.ids_of(ranked.people) == expected
