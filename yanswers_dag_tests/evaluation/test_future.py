"""Nothing that is learned or scored may depend on answers from after its moment."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from yanswers_dag.evaluation.results import evaluate
from yanswers_dag.features import examples
from yanswers_dag.features.examples import examples_of
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.communities import past_of


def with_and_without_a_later_flood():
    """A month after the last post, one person answers every question."""
    batch = demo_batch(500)
    answers = batch.answers
    flood = answers.unique("question_id", keep="first").with_columns(
        answer_id="late-" + pl.col("question_id"),
        user_id=pl.lit("latecomer"),
        answered_at=pl.lit(batch.answers["answered_at"].max() + timedelta(days=30)),
    )
    flooded = replace(batch, answers=pl.concat([answers, flood]))
    return (past_of(each, cascade={"clusters": [5]}) for each in (batch, flooded))


def test_later_answers_change_no_training_example():
    plain, flooded = (examples_of(each.index) for each in with_and_without_a_later_flood())
    np.testing.assert_array_equal(plain.features, flooded.features)


def test_later_answers_change_no_score():
    pasts = with_and_without_a_later_flood()
    plain, flooded = (evaluate(each, examples_of(each.index))[0] for each in pasts)
    assert plain["ranking"]["learned"]
    assert plain == flooded


def test_examples_that_are_known_already_equal_those_replayed_afresh(monkeypatch):
    index = past_of(demo_batch(500)).index
    cut = np.quantile(index.questions.rows["at"], 0.8)
    known, afresh = examples_of(index).complete_before(cut), examples_of(index, cut)
    replayed, replay = [], examples._replay
    monkeypatch.setattr(examples, "_replay", lambda *a: replayed.extend(a[1]) or replay(*a))
    np.testing.assert_equal(vars(examples_of(index, cut, known)), vars(afresh))
    assert 0 < len(replayed) < len(afresh.questions) / 2
