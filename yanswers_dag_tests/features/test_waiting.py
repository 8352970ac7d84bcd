"""Routing a question that has waited."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag.embeddings.space import QuestionEmbeddings, TermSpace
from yanswers_dag.features.examples import examples_of
from yanswers_dag.features.extractor import FEATURES, FeatureExtractor
from yanswers_dag.index.query import Query
from yanswers_dag.index.tokenised import DAY, HOUR, Tokenised, seconds
from yanswers_dag.models.training import train_ranker
from yanswers_dag_tests.communities import (
    answer,
    at,
    communities,
    extractor_of,
    index_of,
    question,
    row_of,
)


def extracted(index, query):
    extractor = FeatureExtractor(QuestionEmbeddings(index, TermSpace.empty(0)))
    extractor.embeddings.embed(np.arange(index.questions.size))
    found = extractor.extract(query)
    return index.ids_of(found.people), found.features


def routed(index, post, hours):
    return Query.of_new(index, Tokenised.of(post), np.zeros(0, np.int8), seconds(at(hours)))


@given(communities(), st.sampled_from([1, 12, 24, 96]))
def test_a_replayed_wait_equals_a_live_route_with_no_later_post(community, hours):
    questions, answers = community
    whole = index_of([*questions, *answers])
    for target in questions[:3]:
        moment = (target.asked_at - at(0)).total_seconds() / HOUR + hours
        earlier = [each for each in questions if each.asked_at <= at(moment)]
        ids = {each.question_id for each in earlier}
        replies = [a for a in answers if a.question_id in ids and a.answered_at <= at(moment)]
        live = index_of([*earlier, *replies])
        replayed = Query.of_stored(whole, row_of(whole, target.question_id), hours * HOUR)
        np.testing.assert_equal(
            extracted(whole, replayed), extracted(live, routed(live, target, moment))
        )


def test_those_who_have_replied_are_no_candidates_but_an_id_used_again_is_another_question():
    waiting = question("2", 5, "ann")
    earlier = [question("1", 0, "ann"), answer("a", "1", 1, "bo"), answer("b", "1", 2, "cy")]
    index = index_of([*earlier, waiting, answer("c", "2", 6, "bo")])
    assert extracted(index, routed(index, waiting, 7))[0] == ["cy"]
    another = replace(waiting, asked_at=at(7))
    assert extracted(index, routed(index, another, 7))[0] == ["bo", "cy"]


def test_the_words_of_ones_own_answers_count():
    posts = [question("0", 0, "ann", title="diacetyl"), question("1", 0, "ann", title="Butter?")]
    posts += [
        answer("a", "1", 1, "bo", body="It is diacetyl"),
        answer("b", "1", 1, "cy", body="No"),
    ]
    index = index_of(posts)
    people, features = extracted(index, routed(index, question("2", 2, "di", title="Diacetyl"), 2))
    overlaps = dict(zip(people, np.exp(features[:, FEATURES.index("best_overlap")]), strict=True))
    assert overlaps == pytest.approx({"bo": 1.02, "cy": 0.02})


def test_the_ranker_learns_who_answers_at_once_and_who_answers_what_is_left():
    """Quick answers three questions in four within minutes. Patient takes the rest, a day on."""
    random, posts = np.random.default_rng(0), []
    for i in range(600):
        person, delay = ("quick", 0.1) if random.random() < 0.75 else ("patient", 30)
        posts += [question(str(i), 5 * i, "ann"), answer(f"a{i}", str(i), 5 * i + delay, person)]
    index = index_of([*posts, question("new", 3030, "ann")])
    examples = examples_of(index)
    waits = examples.moments - index.questions.store["at"][examples.questions]
    assert DAY in waits and waits.max() < 30 * HOUR
    ranker, extractor = train_ranker(examples), extractor_of(index)
    assert 0.8 < ranker.held_out_mrr < 0.95
    for wait, first, least, most in (0, "quick", 0.6, 0.9), (DAY, "patient", 0.9, 1):
        query = Query.of_stored(index, row_of(index, "new"), wait)
        found = extractor.extract(query)
        ranking = ranker.rank(found.features)
        assert index.ids_of(found.people[ranking.order[:1]]) == [first]
        assert least < ranking.probabilities[0] < most
