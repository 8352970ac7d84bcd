from pathlib import Path

from yanswers_dag.evaluation import pools
from yanswers_dag.evaluation.results import evaluate
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.communities import past_of


def test_the_rivals_in_the_benchmarks_learn_who_answers_what(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setattr(pools, "GRID", ())
    methods = ["benchmarks.rivals:LightFM", "benchmarks.rivals:LambdaRank"]
    results, _ = evaluate(past_of(demo_batch(400), evaluation={"methods": methods}))
    mrr = {name: of["any"]["MRR"]["mean"] for name, of in results["ranking"]["methods"].items()}
    assert min(mrr["LightFM"], mrr["LambdaRank"]) > 1.2 * mrr["active this week"]
