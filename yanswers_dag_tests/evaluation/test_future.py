"""Nothing that is learned or scored may depend on answers from after its moment."""

from datetime import timedelta

import numpy as np
import polars as pl

from yanswers_dag.evaluation.measures import per_question
from yanswers_dag.evaluation.rankings import replay_split
from yanswers_dag.evaluation.results import evaluation_of
from yanswers_dag.evaluation.split import splits_of
from yanswers_dag.features import paper
from yanswers_dag.features.examples import examples_of
from yanswers_dag.models.training import train_ranker
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.communities import state_of


def with_and_without_a_later_flood():
    """A month after the last post, one person answers every question."""
    batch = demo_batch(500)
    questions, answers = batch.questions.lazy(), batch.answers.lazy()
    flood = answers.unique("question_id", keep="first").with_columns(
        answer_id="late-" + pl.col("question_id"),
        user_id=pl.lit("latecomer"),
        answered_at=pl.lit(batch.answers["answered_at"].max() + timedelta(days=30)),
    )
    return state_of(questions, answers), state_of(questions, pl.concat([answers, flood]))


def test_later_answers_change_no_training_example():
    plain, flooded = map(examples_of, with_and_without_a_later_flood())
    np.testing.assert_array_equal(plain.features, flooded.features)


def test_later_answers_change_no_score():
    plain, flooded = (
        evaluation_of(index, paper.of_all_questions(index), [5])
        for index in with_and_without_a_later_flood()
    )
    assert plain["ranking"]["learned"]
    assert plain == flooded


def test_the_scored_ranker_is_the_one_that_stops_at_the_cut():
    index, _ = with_and_without_a_later_flood()
    (split,) = splits_of(index)
    ranks = replay_split(index, split, train_ranker(examples_of(index, split.cut))).ranks["ranker"]
    scores = evaluation_of(index, paper.of_all_questions(index), [5])["ranking"]["methods"][
        "ranker"
    ]["any"]
    assert scores["MRR"]["mean"] == per_question(ranks, split.lists)["MRR"].mean()
