import json
import subprocess
import sys

import polars as pl
import pytest

from yanswers_dag.evaluation import pools
from yanswers_dag.evaluation.results import evaluation_of, headline
from yanswers_dag.evaluation.split import splits_of
from yanswers_dag.features import paper
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.tables import conform_answers, conform_questions
from yanswers_dag_tests.communities import answer, index_of, question, state_of


def evaluate(index, clusters):
    return evaluation_of(index, paper.of_all_questions(index), clusters)


def test_one_cluster_scores_as_worked_out_by_hand():
    posts = [question(str(i), i, "asker") for i in range(8)]
    posts += [answer("a", "0", 1, "ann"), answer("b", "1", 2, "ann"), answer("c", "1", 2, "bo")]
    posts += [answer("after the cut", "1", 8.5, "cy")]
    posts += [question("8", 8, "ann"), answer("d", "8", 9, "bo"), answer("e", "8", 9, "cy")]
    posts += [question("9", 9, None), answer("f", "9", 10, "bo"), answer("late", "9", 999, "ann")]
    index = index_of(posts)
    (split,) = splits_of(index)
    (outcome,) = pools.outcomes(index, paper.of_all_questions(index), split, [1])
    assert sorted(outcome.ranks) == [1, 2, float("inf")]
    assert outcome.scores(split) == {"mean_pool": 1.5, "recall": 0.75, "precision": 0.75, "hit": 1}


def test_the_papers_setting_a_takes_the_last_thousand_and_the_twenty_thousand_before():
    batch = demo_batch(22_000)
    main, a = splits_of(state_of(batch.questions.lazy(), batch.answers.lazy()))
    assert (main.name, len(main.train), main.test_questions) == ("80/20", 17_600, 4_400)
    assert (a.name, len(a.train), a.test_questions) == ("A", 20_000, 1_000)


def test_a_handful_of_questions_is_not_scored():
    posts = [
        post
        for i in range(20)
        for post in (question(str(i), i, "ann"), answer(f"a{i}", str(i), i + 1, "bo"))
    ]
    assert evaluate(index_of(posts), [2]) == {"ranking": None, "cascade": []}


def test_the_ranker_beats_the_baselines_on_the_demo_and_its_chances_hold():
    batch = demo_batch()
    results = evaluate(state_of(batch.questions.lazy(), batch.answers.lazy()), [50, 5])
    summary = headline(results)
    assert summary["ranker_mrr"] > summary["best_baseline_mrr"]
    assert len(results["ranking"]["methods"]) == 10
    for pool in results["ranking"]["pools"][1:3]:
        assert pool["held"] == pytest.approx(pool["promised"], abs=0.07)


def test_the_evaluation_agrees_with_an_outside_replay_of_a_real_community(shared):
    folder = shared / "data" / "math"
    command = [sys.executable, shared / "judge.py", folder, "--json"]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    judged = json.loads(output)["tasks"]["new"]
    questions = conform_questions(pl.read_parquet(folder / "questions.parquet"))
    answers = conform_answers(pl.read_parquet(folder / "answers.parquet"))
    own = evaluate(state_of(questions.lazy(), answers.lazy()), [5])["ranking"]
    assert own["scored_questions"] == judged["questions"]
    for name, theirs in [
        ("ranker", "product"),
        ("active this week",) * 2,
        ("active in these tags",) * 2,
    ]:
        assert own["methods"][name]["any"]["MRR"]["mean"] == pytest.approx(
            judged["methods"][theirs]["MRR"], abs=0.01
        )
