from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from yanswers_dag.sources.demo import demo_batch


@pytest.fixture(scope="module")
def answers():
    demo = demo_batch()
    return demo.answers.join(demo.questions, on="question_id")


@pytest.fixture(scope="module")
def of_regulars(answers):
    return answers.filter(pl.len().over("user_id") >= 30).group_by("user_id")


def test_the_seed_decides_everything():
    first, again, other = demo_batch(200), demo_batch(200), demo_batch(200, seed=1)
    assert first.questions.equals(again.questions) and first.answers.equals(again.answers)
    assert not first.answers.equals(other.answers)


def test_size_categories_and_end_can_be_chosen():
    end = datetime(2030, 6, 1, 7, tzinfo=UTC)
    demo = demo_batch(500, categories=50, end=end)
    assert demo.questions["question_id"].n_unique() == 500
    assert demo.questions["category"].n_unique() == 50
    assert "hops" in demo.questions["category"]
    assert end - timedelta(days=7) < demo.answers["answered_at"].max() < end
    assert demo.answers["accepted_at"].max() < end


def test_threads_are_sound(answers):
    assert answers["answer_id"].is_unique().all()
    assert (answers["answered_at"] > answers["asked_at"]).all()
    assert (answers["user_id"] != answers["asker_id"]).all()
    assert answers.filter("accepted")["question_id"].is_unique().all()


def test_regulars_have_a_topic(of_regulars, answers):
    share = pl.col("category").unique_counts().max() / pl.len()
    assert of_regulars.agg(share)["category"].median() > 2 * answers.select(share).item()


def test_regulars_keep_their_own_hours(of_regulars, answers):
    busiest_hours = pl.col("answered_at").dt.hour().unique_counts().top_k(8).sum() / pl.len()
    everyone = answers.select(busiest_hours).item()
    assert of_regulars.agg(busiest_hours)["answered_at"].median() > everyone + 0.15


def test_regulars_come_and_go(of_regulars):
    spans = of_regulars.agg(first=pl.min("answered_at"), last=pl.max("answered_at"))
    assert spans["last"].min() < spans["first"].max()
