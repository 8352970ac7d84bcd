"""The contract that every registered scorer keeps."""

from dataclasses import replace

import numpy as np
import pytest

from yanswers_dag import Question
from yanswers_dag.index.post_index import EVERYONE
from yanswers_dag.index.query import Query
from yanswers_dag.models.outside import Sealed
from yanswers_dag.models.registry import METHODS, Scorers
from yanswers_dag.models.scorer import Request
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.communities import past_of

pytestmark = pytest.mark.parametrize("method", METHODS)
CUT = 300


@pytest.fixture(scope="module")
def scorers():
    batch = demo_batch(400)
    cut = batch.questions["asked_at"].sort()[CUT].timestamp()
    return Scorers(past_of(batch, cut, cascade={"clusters": [5]}))


def scores(scorer, past, place, wait=0.0):
    row = int(past.index.all_questions[EVERYONE][place])
    question = Question(question_id=past.index.catalogue[row][0], asked_at=None)
    ranked = scorer.rank(
        Request(past, question, Query.of_stored(past.index, row, wait), is_stored=True)
    )
    return list(zip(past.index.ids_of(ranked.people), ranked.scores.tolist(), strict=True))


def test_it_names_distinct_people_best_first(scorers, method):
    people, values = zip(*scores(scorers[method], scorers.past, CUT), strict=True)
    assert len(set(people)) == len(people) > 1
    assert np.isfinite(values).all()
    assert list(values) == sorted(values, reverse=True)


def test_it_scores_the_same_where_the_future_does_not_exist(scorers, method):
    past, sealed = scorers.past, Sealed(type(scorers[method]), method)
    sealed.fit(past)
    for place, wait in (CUT, 0), (CUT + 1, 0), (350, 0), (360, 86_400), (399, 0):
        expected = dict(scores(scorers[method], past, place, wait))
        assert dict(scores(sealed, past, place, wait)) == pytest.approx(expected, rel=1e-3)


def test_scoring_one_question_changes_nothing_for_another(scorers, method):
    first, _, again = (scores(scorers[method], scorers.past, each) for each in (310, 390, 310))
    assert first == again


def test_with_no_past_it_names_nobody(scorers, method):
    nothing = replace(scorers.past, until=-np.inf)
    assert scores(Scorers(nothing)[method], nothing, 0) == []
