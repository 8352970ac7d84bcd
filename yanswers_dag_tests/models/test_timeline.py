from dataclasses import replace
from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag import Answer
from yanswers_dag.models import timeline
from yanswers_dag_tests.communities import batch_of, communities


@given(communities(), st.integers(0, 999_999))
def test_each_post_and_acceptance_is_either_in_the_past_or_still_to_come(community, micros):
    questions, answers = community
    questions = [
        replace(q, asked_at=q.asked_at + timedelta(microseconds=micros)) for q in questions
    ]
    batch, cut = batch_of([*questions, *answers]), questions[0].asked_at.timestamp()
    tables = batch.questions.lazy(), batch.answers.lazy()

    past = timeline.posts_in_order(*timeline.tables_before(*tables, cut))
    coming = timeline.events_from(*tables, cut)

    assert past + [event.post for event in coming] == timeline.posts_in_order(*tables)
    assert coming[0].at == cut
    asked = set()
    for post in timeline.posts_in_order(*tables):
        assert (post.question_id in asked) == isinstance(post, Answer)
        asked.add(post.question_id)
