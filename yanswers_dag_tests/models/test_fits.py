"""A route as of a past moment is not flattered by what came after."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from yanswers_dag import Answer, Question, Router, Scorer, YanswersError
from yanswers_dag.evaluation.results import evaluate
from yanswers_dag.home import Home
from yanswers_dag.invitations.invite import invite
from yanswers_dag.models.registry import BASELINES, MODELS
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.tables import Batch
from yanswers_dag_tests.communities import past_of, publish

# With whole days for times, a question's own answers often have its time stamp.
POSTS = demo_batch(400)
POSTS.questions = POSTS.questions.with_columns(pl.col("asked_at").dt.truncate("1d"))
POSTS.answers = POSTS.answers.with_columns(
    pl.col("answered_at").dt.truncate("1d"), accepted=False, accepted_at=None
).cast(POSTS.answers.schema)
QUESTIONS = [Question(**row) for row in POSTS.questions.sort("asked_at").iter_rows(named=True)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    publish(home := Home(tmp_path_factory.mktemp("fits")), POSTS)
    return home


@pytest.fixture
def router(built):
    return Router.load(built)


def test_a_plain_loop_over_the_test_questions_scores_as_the_evaluation_does(router):
    past = past_of(POSTS)
    results, tasks = evaluate(past)
    truth, by_id = tasks["new"].truth, {each.question_id: each for each in QUESTIONS}
    for method in MODELS:
        reciprocal_ranks = []
        for place, row in enumerate(truth.questions):
            answerers = past.index.ids_of(truth.answerers[truth.lists == place])
            named = router.route(by_id[past.index.catalogue[row][0]], 50, method=method)
            ranks = [rank for rank, each in enumerate(named, 1) if each.user_id in answerers]
            reciprocal_ranks.append(1 / min(ranks, default=np.inf))
        expected = results["ranking"]["methods"][method]["any"]["MRR"]["mean"]
        assert np.mean(reciprocal_ranks) == pytest.approx(expected, abs=0.002)


def test_a_plan_as_of_a_moment_is_the_one_made_when_no_later_post_existed(built, home):
    first = POSTS.answers.group_by("question_id").agg(pl.min("answered_at"))
    waited = POSTS.questions.join(first, on="question_id", how="anti")["asked_at"].sort()
    moment = waited[-3] + timedelta(hours=36)
    questions = POSTS.questions.filter(pl.col("asked_at") < moment)
    publish(
        home,
        Batch(questions=questions, answers=POSTS.answers.filter(pl.col("answered_at") < moment)),
    )

    def plan(home):
        lines = invite(home, as_of=moment).invitations
        return {(line.question_id, line.user_id): line.probability for line in lines}

    assert plan(home)
    assert plan(built) == pytest.approx(plan(home), rel=1e-3)


def test_an_old_question_routed_now_needs_no_fit(router, caplog):
    caplog.set_level("INFO", "yanswers_dag")
    assert router.route(QUESTIONS[-30], at=router.present())
    assert not caplog.text
    assert router.route(QUESTIONS[-30])
    assert "Fitting" in caplog.text


def test_earlier_models_follow_what_the_router_observes(router):
    earlier, now = router.fitted_before(QUESTIONS[200].asked_at), router.present()
    new = Question(question_id="new", asked_at=now, title="Zebras?", tags=["zebra"])
    methods = [*MODELS, *BASELINES]
    assert all(earlier.route(replace(new, tags=["hops"]), method=each) for each in methods[:5])
    router.observe(new)
    router.observe(Answer(answer_id="z", question_id="new", user_id="keeper", answered_at=now))
    for method in "ranker", "active this week", "active in these tags":
        named = earlier.route(replace(new, question_id="next"), 100, method=method)
        assert "keeper" in [each.user_id for each in named]
        assert all(0 <= each.probability <= 1 and each.reasons for each in named)


class Counting(Scorer):
    def __init__(self):
        self.counts = {}

    def observe(self, post):
        if isinstance(post, Answer) and not post.accepted:
            self.counts[post.user_id] = self.counts.get(post.user_id, 0) + 1

    def score(self, request):
        return self.counts


def test_an_outside_method_routes_as_of_any_moment_and_follows_new_posts(router):
    def counts(question):
        named = router.route(question, None, method=f"{__name__}:Counting")
        return {each.user_id: int(each.reasons[0].split()[1]) for each in named}

    for question in QUESTIONS[390], QUESTIONS[340]:
        answers = POSTS.answers.filter(pl.col("answered_at") < question.asked_at)
        expected = dict(answers["user_id"].drop_nulls().value_counts().rows())
        expected.pop(question.asker_id, None)
        assert counts(question) == expected

    assert counts(QUESTIONS[0]) == {}

    now = router.present()
    later = Question(question_id="later", asked_at=now + timedelta(days=9))
    reply = Answer(
        answer_id="1", question_id=QUESTIONS[0].question_id, user_id="n", answered_at=now
    )
    router.observe(reply)
    assert counts(replace(later, asked_at=now))["n"] == 1
    for post in replace(reply, answer_id="2"), replace(reply, answer_id="2", accepted=True):
        router.observe(post)
    assert counts(later)["n"] == 2
    with pytest.raises(YanswersError, match=r"no method 'guess'.*'active this week'"):
        router.route(later, method="guess")
