from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.features import paper
from yanswers_dag.features.signatures import Signatures
from yanswers_dag.index.query import Query
from yanswers_dag.index.tokenised import Tokenised, seconds
from yanswers_dag_tests.communities import (
    answer,
    at,
    communities,
    index_of,
    known_before,
    question,
    row_of,
)

TARGET = question(
    "new", 100, "ann", category="hops", title="Too bitter?", body="It is 4.5 IBU. Help me"
)
POSTS = [
    question("1", 0, "ann", category="hops", title="Which hops?"),
    question("2", 1, "ann", category="yeast", title="Is my yeast dead?"),
    question("3", 2, "ann", category="hops", title="One two three four five six"),
    question("4", 3, "bo", category="hops", title="Dry hop?"),
    question("5", 4, "bo", category="yeast", title="Lager?"),
    answer("a", "1", 5, "bo", body="x" * 10),
    answer("b", "2", 6, "cy", body="x" * 99),
    answer("c", "3", 7, "ann", body="x" * 20),  # Her own reply does not answer her.
    answer("d", "4", 8, "ann", body="x" * 30, accepted=True),  # Accepted at hour 56.
    answer("e", "5", 60, "ann", body="x" * 40, accepted=True),  # Not accepted until hour 108.
    # A follow-up is no second answer, but it can be the best one.
    answer("f", "5", 90, "ann", body="x" * 10, accepted=True, accepted_at=at(91)),
    answer("g", "4", 9, None, body="x" * 60),
    answer("same moment", "3", 100, "cy", body="x" * 500),
    question("also the same moment", 100, "ann", category="hops"),
]
BY_HAND = {
    "question_words": 9,  # "4.5" is two.
    "question_sentences": 3,
    "category_thread_length": 4 / 3,
    "category_post_length": (10 + 20 + 30 + 60) / 4,
    "category_overlap": (2 * 1 + 1 * 1) / (5**0.5 * 2**0.5),
    "asker_questions": 3,
    "asker_questions_in_category": 2,
    "asker_questions_answered": 2,
    "asker_questions_answered_in_category": 1,
    "asker_answers": 2,
    "asker_answers_in_category": 1,
    "asker_best_answers": 2,
    "asker_best_answers_in_category": 1,
    "asker_mean_answer_chars": (30 + 40) / 2,
    "asker_mean_question_words": (2 + 4 + 6) / 3,
}


def features_of(posts, question_id):
    index = index_of(posts)
    return paper.of_all_questions(index)[row_of(index, question_id)]


def test_the_fifteen_match_an_example_worked_out_by_hand():
    found = dict(zip(paper.FEATURES, features_of([*POSTS, TARGET], "new"), strict=True))
    assert found == pytest.approx(BY_HAND)


def test_overlap_is_the_cosine_of_asking_and_answering():
    posts = [*POSTS, answer("h", "1", 10, "cy"), TARGET]
    assert features_of(posts, "new")[4] == pytest.approx(3 / (5**0.5 * 3**0.5))


@given(communities())
def test_removing_later_posts_changes_no_features(community):
    questions, answers = community
    index = index_of([*questions, *answers])
    with_future = paper.of_all_questions(index)
    for target in questions:
        without = features_of(known_before(target, questions, answers), target.question_id)
        np.testing.assert_allclose(with_future[row_of(index, target.question_id)], without)


@given(communities())
def test_a_new_question_gets_the_features_that_it_has_once_stored(community):
    (target, *questions), answers = community
    answers = [each for each in answers if each.question_id != target.question_id]
    index = index_of([*questions, *answers])
    query = Query.of_new(index, Tokenised.of(target), np.zeros(0), seconds(target.asked_at))
    stored = features_of([target, *questions, *answers], target.question_id)
    np.testing.assert_allclose(paper.of_query(query, Signatures(index))[0], stored)


@given(communities(), st.data())
def test_a_running_signature_equals_a_fresh_one_whatever_is_observed(community, data):
    (first, *questions), answers = community
    index, moments = index_of([first]), st.sampled_from([0, 30, 60, 60, 200, 200])
    running, edited = Signatures(index), replace(answers[0], body="Longer now", user_id="eve")
    for post in [*questions, *answers, edited, replace(first, category="y")]:
        index.add(Tokenised.of(post))
        category, moment = int(index.terms.store[0]), seconds(at(data.draw(moments)))
        assert running.of(category, moment) == Signatures(index).of(category, moment)
