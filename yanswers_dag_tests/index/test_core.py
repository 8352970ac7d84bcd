import math

from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.community.answers import CORE_DAYS, core, first_replies
from yanswers_dag.index.core import core_before
from yanswers_dag.index.tokenised import seconds
from yanswers_dag_tests.communities import HOURS, at, batch_of, communities, index_of


@given(communities(), HOURS, st.sampled_from([0, 24 * CORE_DAYS]))
def test_the_index_finds_the_same_core_as_the_tables(community, hours, later):
    questions, answers = community
    asked_at = {each.question_id: each.asked_at for each in questions}
    posts = [*questions, *(a for a in answers if a.answered_at >= asked_at[a.question_id])]
    batch, index, moment = batch_of(posts), index_of(posts), at(hours + later)
    expected = core(first_replies(batch.questions.lazy(), batch.answers.lazy()), moment)
    found = core_before(index, math.nextafter(seconds(moment), math.inf))
    assert sorted(index.ids_of(found)) == sorted(expected)
