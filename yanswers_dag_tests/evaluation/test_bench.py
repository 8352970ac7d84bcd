"""`yanswers evaluate`, and methods from outside the package."""

import json
import sys
from datetime import timedelta
from urllib.parse import unquote

import ir_measures
import polars as pl
import pytest
from click.testing import CliRunner
from scipy.stats import ttest_rel

from yanswers_dag import Answer, Question, Scorer, YanswersError
from yanswers_dag.cli import main
from yanswers_dag.evaluation.results import evaluate
from yanswers_dag.features.extractor import FEATURES
from yanswers_dag.home import Home
from yanswers_dag.raw.merge import merge
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.building import build
from yanswers_dag_tests.communities import past_of

THEIR_NAMES = {"MRR": "RR", "MAP": "AP", "hit@5": "Success@5"}
METHOD = """
from yanswers_dag import Scorer
from helper import SIGN

class ByNumber(Scorer):
    def fit(self, past):
        self.people = past.answers["user_id"].drop_nulls().unique()

    def score(self, request):
        return {person: SIGN * int(person.split("u")[1]) for person in self.people}
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder, batch = tmp_path_factory.mktemp("bench"), demo_batch(400)
    # Ids may hold spaces, which separate the columns of a TREC file.
    batch.questions = batch.questions.with_columns(asker_id="a 5% " + pl.col("asker_id"))
    batch.answers = batch.answers.with_columns(user_id="a 5% " + pl.col("user_id"))
    merge(home := Home(folder / "home"), [batch])
    home.settings_file.write_text("[evaluation]\nsplit = 0.7\nwait_hours = [1, 0.5]")
    (folder / "by_number.py").write_text(METHOD)
    (folder / "helper.py").write_text("SIGN = -1")
    options = ["--method", f"{folder}/by_number.py:ByNumber", "--export", folder / "out"]
    result = CliRunner().invoke(main, ["evaluate", "--home", home.path, "--json", *options])
    assert result.exit_code == 0, result.output
    return folder, json.loads(result.stdout), json.loads(home.evaluation.read_text())["ranking"]


def test_every_exported_run_scores_the_same_in_ir_measures(exported):
    folder, rows, ranking = exported
    assert list(ranking["tasks"]) == ["new", "waiting", "waiting 0.5 hours", "relief"]
    assert (len(rows), ranking["history_questions"]) == (4 * 11, 280)
    for row in rows:
        within = folder / "out" / ("" if row["task"] == "new" else row["task"])
        qrels = list(ir_measures.read_trec_qrels(str(within / "qrels.txt")))
        run = list(ir_measures.read_trec_run(str(within / "runs" / f"{row['method']}.txt")))
        ours = ranking["tasks"][row["task"]]["methods"][row["method"]]
        measures = {name: ir_measures.parse_measure(THEIR_NAMES.get(name, name)) for name in ours}
        theirs = ir_measures.calc_aggregate(measures.values(), qrels, run)
        for name, measure in measures.items():
            assert row[name] == ours[name]["mean"] == pytest.approx(theirs[measure])
    assert unquote(qrels[0].doc_id).startswith("a 5% u")


def test_the_exported_ranks_give_the_p_value_that_scipy_does(exported):
    folder, _, ranking = exported
    ranks = pl.read_parquet(folder / "out" / "ranks.parquet").filter(task="new")
    best = ranks.group_by("method", "question_id").agg(rr=(1 / pl.min("rank")).fill_null(0))
    both = best.pivot("method", index="question_id")
    expected = ttest_rel(both["ranker"], both["active in these tags"]).pvalue
    assert ranking["methods"]["active in these tags"]["any"]["MRR"]["p"] == pytest.approx(expected)


def test_the_exported_examples_have_names_and_true_labels_from_before_the_cut(exported):
    folder, _, ranking = exported
    examples = pl.read_parquet(folder / "out" / "examples.parquet")
    assert examples.columns[5:] == FEATURES
    assert examples["routed_at"].max().isoformat() < ranking["cut"]
    answers = set(demo_batch(400).answers.select("question_id", "a 5% " + pl.col("user_id")).rows())
    assert set() < set(examples.filter("answered")["question_id", "user_id"].rows()) <= answers


def test_a_method_in_the_settings_is_scored_again_when_code_that_it_imports_changes(home):
    merge(home, [demo_batch(150)])
    home.settings_file.write_text('[evaluation]\nmethods = ["in_home:ByNumber"]')
    (home.path / "in_home.py").write_text(METHOD.replace("helper", "home_helper"))

    def mrr(sign):
        (home.path / "home_helper.py").write_text(f"SIGN = {sign}")
        built = build(home, "evaluation")
        row = next(row for row in built.summary["scores"] if row["method"] == "ByNumber")
        return built.reused, row["MRR"]

    first, again, changed = mrr(-1), mrr(-1), mrr(1)
    assert again == (True, first[1])
    assert not changed[0]
    assert changed[1] != first[1]


class Spy(Scorer):
    """Checks all that it is given for anything from after the present."""

    routed = 0

    def fit(self, past):
        self.past, self.seen, self.accepted = past, [], 0
        assert past.answers["answered_at"].max().timestamp() < past.until
        assert past.answers["accepted"].sum() == past.answers["accepted_at"].count() > 0
        assert past.answers["accepted_at"].max().timestamp() < past.until
        assert not past.questions["closed"].any()

    def observe(self, post):
        if isinstance(post, Question):
            self.seen.append(post.asked_at)
        elif post.accepted:
            assert post.accepted_at == post.answered_at + timedelta(days=2)
            self.seen.append(post.accepted_at)
        else:
            assert isinstance(post, Answer)
            assert post.accepted_at is None
            self.seen.append(post.answered_at)

    def score(self, request):
        assert self.seen == sorted(self.seen)
        assert all(moment <= request.at for moment in self.seen)
        assert request.question.title
        assert not request.question.closed
        answers, now = self.past.index.answers.rows, request.query.now
        assert answers["at"].max() < now
        assert not ((answers["accepted_at"] >= now) & (answers["accepted_at"] < float("inf"))).any()
        Spy.routed += 1
        return {None: 9, "never posted": 8, **dict.fromkeys(request.features[0], 1)}


def test_an_outside_method_is_shown_nothing_from_the_future():
    batch = demo_batch(150)
    batch.questions = batch.questions.with_columns(closed=True)
    batch.answers = batch.answers.with_columns(accepted_at=pl.lit(None, pl.Datetime("us", "UTC")))
    results, _ = evaluate(past_of(batch, evaluation={"methods": [f"{__name__}:Spy"]}))
    assert Spy.routed >= results["ranking"]["scored_questions"] > 10


@pytest.mark.parametrize(
    ("code", "place", "message"),
    [
        ("", "faulty", "MODULE:NAME"),
        ("", "absent:X", "no module 'absent'"),
        ("", "faulty:X", "faulty.py has no 'X'"),
        ("", "faulty:Ranker", "called Ranker already"),
        ("X = 1", "faulty:X", "subclass of yanswers_dag.Scorer"),
        ("class X(Scorer): pass", "faulty:X", "needs a method `score"),
        ("class X(Scorer:", "faulty:X", "SyntaxError"),
        ("class X(Scorer):\n def score(self, _): 1 / 0", "faulty:X", 'faulty.py", line 3'),
        ("class X(Scorer):\n def score(self, _): return []", "faulty:X", "by user id, not a list"),
    ],
)
def test_a_faulty_method_gets_a_message_with_the_cause(code, place, message, tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(f"from yanswers_dag import Scorer\n{code}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.delitem(sys.modules, "faulty", raising=False)
    with pytest.raises(YanswersError, match=message):
        evaluate(past_of(demo_batch(150), evaluation={"methods": [place]}))
