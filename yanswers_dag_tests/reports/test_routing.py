import polars as pl
import pytest

from yanswers_dag.evaluation.results import evaluate
from yanswers_dag.reports.sections import routing
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.communities import past_of


@pytest.mark.parametrize(
    ("blank", "expected"),
    [
        ({}, ["Active in these tags"]),
        ({"tags": pl.col("tags").list.head(0)}, ["Active in this category"]),
        ({"tags": pl.col("tags").list.head(0), "category": pl.lit("all")}, []),
    ],
)
def test_the_rule_by_tags_is_named_for_what_the_site_has(blank, expected):
    batch = demo_batch(150)
    batch.questions = batch.questions.with_columns(**blank)
    ranking = evaluate(past_of(batch))[0]["ranking"]
    names = [routing.method_name(each, ranking) for each in routing.scores(ranking, "any").index]
    assert [name for name in names if name.startswith("Active in")] == expected
