import numpy as np
import pytest
from hypothesis import given

from yanswers_dag.features.context import repeat_answer_rate
from yanswers_dag.index.tokenised import seconds
from yanswers_dag_tests.communities import at, communities, index_of


@given(communities())
def test_the_repeat_answer_rate_is_the_repeat_answers_for_each_answered_question(community):
    questions, answers = community
    asked, now = {each.question_id: each for each in questions}, at(100)
    pairs = {
        (each.question_id, each.user_id)
        for each in answers
        if each.user_id not in (None, asked[each.question_id].asker_id)
        and max(each.answered_at, asked[each.question_id].asked_at) < now
    }
    repeats = len(pairs) - len({user for _, user in pairs})
    expected = (repeats + 1) / (len({thread for thread, _ in pairs}) + 1)
    index, marks = index_of([*questions, *answers]), np.zeros(16, np.int32)
    assert repeat_answer_rate(index.posts, seconds(now), marks) == pytest.approx(expected)
    assert not marks.any()
