import json
import subprocess
import sys

import polars as pl
import pytest

from yanswers_dag.evaluation import pools
from yanswers_dag.evaluation.results import evaluate, headline
from yanswers_dag.evaluation.split import splits_of
from yanswers_dag.settings.evaluation import EvaluationSettings
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.tables import Batch, conform_answers, conform_questions
from yanswers_dag_tests.communities import answer, batch_of, past_of, question

DEFAULTS = EvaluationSettings()


def test_one_cluster_scores_as_worked_out_by_hand():
    posts = [question(str(i), i, "asker") for i in range(8)]
    posts += [answer("a", "0", 1, "ann"), answer("b", "1", 2, "ann"), answer("c", "1", 2, "bo")]
    posts += [answer("after the cut", "1", 8.5, "cy")]
    posts += [question("8", 8, "ann"), answer("d", "8", 9, "bo"), answer("e", "8", 9, "cy")]
    posts += [question("9", 9, None), answer("f", "9", 10, "bo"), answer("late", "9", 999, "ann")]
    past = past_of(batch_of(posts))
    (split,) = splits_of(past.index, DEFAULTS)
    (scores,) = pools.scores_by_level(past, split, [1])
    assert scores == {"mean_pool": 1.5, "recall": 0.75, "precision": 0.75, "hit": 1}


def test_the_papers_setting_a_takes_the_last_thousand_and_the_twenty_thousand_before():
    main, a = splits_of(past_of(demo_batch(22_000)).index, DEFAULTS)
    assert (main.name, len(main.train), main.test_questions) == ("80/20", 17_600, 4_400)
    assert (a.name, len(a.train), a.test_questions) == ("A", 20_000, 1_000)


def test_a_handful_of_questions_is_not_scored():
    posts = [
        post
        for i in range(20)
        for post in (question(str(i), i, "ann"), answer(f"a{i}", str(i), i + 1, "bo"))
    ]
    assert evaluate(past_of(batch_of(posts)))[0] == {"ranking": None, "cascade": []}


def test_the_ranker_beats_the_baselines_on_the_demo_and_its_chances_hold():
    results, _ = evaluate(past_of(demo_batch()))
    summary = headline(results)
    assert summary["ranker_mrr"] > summary["best_baseline_mrr"]
    assert len(results["ranking"]["methods"]) == 10
    for pool in results["ranking"]["pools"][1:3]:
        assert pool["held"] == pytest.approx(pool["promised"], abs=0.07)


def test_the_evaluation_agrees_with_an_outside_replay_of_a_real_community(shared):
    folder = shared / "data" / "math"
    command = [sys.executable, shared / "judge.py", folder, "--json"]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    judged = json.loads(output)["tasks"]
    questions = conform_questions(pl.read_parquet(folder / "questions.parquet"))
    answers = conform_answers(pl.read_parquet(folder / "answers.parquet"))
    own = evaluate(past_of(Batch(questions=questions, answers=answers)))[0]["ranking"]["tasks"]
    assert list(own) == list(judged)
    for task, theirs in judged.items():
        assert own[task]["scored_questions"] == theirs["questions"]
        theirs["methods"]["ranker"] = theirs["methods"]["product"]
        for name in ("ranker", "active this week", "active in these tags"):
            mrr = own[task]["methods"][name]["MRR"]["mean"]
            assert mrr == pytest.approx(theirs["methods"][name]["MRR"], abs=0.01)
