import csv
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from yanswers_dag import Answer, Question, Router, YanswersError
from yanswers_dag.cli import main
from yanswers_dag.community.answers import core, first_replies
from yanswers_dag.home import Home
from yanswers_dag.invitations.invite import invite
from yanswers_dag.models.registry import MODELS
from yanswers_dag.raw.merge import merge
from yanswers_dag.router import ChanceOutOfReach
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import Batch
from yanswers_dag_tests.building import update_router
from yanswers_dag_tests.communities import answer, at, batch_of, publish, question

DEMO = demo_batch(1200)
END = max(DEMO.answers["answered_at"].max(), DEMO.questions["asked_at"].max())
NEW = Question(question_id="new", asked_at=END, title="Which hops suit an IPA?", tags=["hops"])
each_method = pytest.mark.parametrize("method", MODELS)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("router"))
    publish(home, DEMO)
    return home


@pytest.fixture
def router(built):
    return Router.load(built.path)


@each_method
@pytest.mark.parametrize("options", [{}, {"k": 150, "explain": False, "spare_core": True}])
def test_many_questions_are_routed_as_each_one_alone(router, method, options):
    titles = DEMO.questions["title"].tail(300)
    questions = [replace(NEW, title=title, tags=[]) for title in titles]
    alone = [router.route(each, method=method, **options) for each in questions]
    assert router.route_all(questions, method=method, **options) == alone


def test_people_below_a_probability_are_left_out_and_the_rest_are_unchanged(router):
    everyone = router.route(NEW, k=None)
    least = everyone[2].probability
    likely = [person for person in everyone if person.probability >= least]
    assert router.route_all([NEW], k=None, min_probability=least) == [likely]


@each_method
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"title": None, "tags": None},
        {"asker_id": "nobody", "category": "new", "tags": ["new"]},
        {"title": "?", "tags": [""]},
        {"title": float("nan"), "category": 7, "tags": np.array([7, 8]), "asker_id": float("nan")},
        {"title": "哪种啤酒花?", "tags": []},
    ],
)
def test_any_question_gets_distinct_people_in_order_with_reasons(router, method, changes):
    named = router.route(replace(NEW, **changes), k=5, method=method)
    chances = [each.probability for each in named]
    assert 0 < len(named) == len({each.user_id for each in named}) <= 5
    assert chances == sorted(chances, reverse=True)
    assert all(0 < chance < 1 for chance in chances)
    assert all(1 <= len(each.reasons) <= 3 for each in named)


@each_method
def test_routing_changes_nothing_and_never_names_the_asker(router, method):
    named = router.route(NEW, k=None, method=method)
    for each in named[:5]:
        others = router.route(replace(NEW, asker_id=each.user_id), k=None, method=method)
        assert each.user_id not in [other.user_id for other in others]
    assert router.route(NEW, k=None, method=method) == named


def test_the_cascade_leaves_the_asker_out_of_their_own_pool(home):
    home.path.mkdir()
    home.settings_file.write_text("[cascade]\nclusters = [1]")
    publish(
        home,
        batch_of([question("1", 0, "ann"), answer("a", "1", 1, "bo"), answer("b", "1", 2, "cy")]),
    )
    named = Router.load(home).route(question("new", 5, "bo"), k=None, method="cascade")
    assert [each.user_id for each in named] == ["cy"]


def test_lacking_a_category_does_not_make_two_questions_alike(router):
    router.observe(Question(question_id="plain", asked_at=END, title="Zebras?"))
    router.observe(Answer(answer_id="p1", question_id="plain", user_id="new", answered_at=END))
    chances = {
        each.user_id: each.probability for each in router.route(replace(NEW, tags=None), k=None)
    }
    assert chances["new"] < 0.5


@pytest.mark.parametrize("method", ["ranker", "active this week"])
def test_sparing_the_core_leaves_the_others_as_they_were(router, built, method):
    raw = RawCrawl(built)
    spared = core(first_replies(raw.questions(), raw.answers()), END)
    everyone = router.route(NEW, None, method=method)
    others = [each for each in everyone if each.user_id not in spared]
    assert others[:5] != everyone[:5]
    assert router.route(NEW, method=method, spare_core=True) == others[:5]


def test_a_longer_list_starts_with_the_shorter_one(router):
    assert [each.user_id for each in router.route(NEW, k=500)[:5]] == [
        each.user_id for each in router.route(NEW, k=5)
    ]


def test_a_new_answerer_is_reachable_at_once_and_counted_once(router):
    router.observe(replace(NEW, question_id="kveik", tags=["kveik"]))
    reply = Answer(
        answer_id="k1", question_id="kveik", user_id="n", user_name="Nia", answered_at=END
    )
    for post in (reply, reply, replace(reply, accepted=True)):
        router.observe(post)
    (nia,) = (
        each for each in router.route(replace(NEW, tags=["kveik"]), k=20) if each.user_id == "n"
    )
    assert (nia.name, nia.reasons[1]) == (
        "Nia",
        "answered 1 question tagged kveik, moments ago",
    )


def test_a_router_that_observed_posts_ranks_as_one_that_loaded_them(home):
    cut = DEMO.questions["asked_at"].sort()[1000]
    early = (
        DEMO.questions.filter(pl.col("asked_at") < cut),
        DEMO.answers.filter(pl.col("answered_at") < cut),
    )
    publish(home, Batch(questions=early[0], answers=early[1]))
    observer = Router.load(home)
    for row in DEMO.questions.filter(pl.col("asked_at") >= cut).iter_rows(named=True):
        observer.observe(Question(**row))
    for row in DEMO.answers.filter(pl.col("answered_at") >= cut).iter_rows(named=True):
        observer.observe(Answer(**row))
    publish(home, DEMO)
    loader = Router.load(home)
    assert (loader.fitted_at, loader.revision) == (observer.fitted_at, observer.revision + 1)
    for row in DEMO.questions.tail(20).iter_rows(named=True):
        for method in MODELS:
            asked = replace(Question(**row), asked_at=END)
            assert observer.route(asked, k=30, method=method) == loader.route(
                asked, k=30, method=method
            )


def test_a_higher_chance_takes_more_people_until_none_is_enough(router):
    assert 0 < len(router.route(NEW, chance=0.3)) < len(router.route(NEW, chance=0.85))
    with pytest.raises(ChanceOutOfReach, match=r"up to 100 people has a chance of 99\.9999%"):
        router.route(NEW, chance=0.999999)


def test_chances_fall_with_no_refit_once_strangers_give_the_answers(router):
    def total(hours):
        asked = replace(NEW, asked_at=END + timedelta(hours=hours))
        return sum(each.probability for each in router.route(asked, k=None))

    for i in range(400):
        when = END + timedelta(seconds=i + 1)
        router.observe(Question(question_id=f"s{i}", asked_at=when))
        router.observe(
            Answer(answer_id=f"s{i}", question_id=f"s{i}", user_id=f"s{i}", answered_at=when)
        )
    assert total(1) < total(0) / 3


@pytest.mark.parametrize(
    "options", [{"k": -1}, {"chance": 80}, {"method": "x"}, {"method": "cascade", "chance": 0.5}]
)
def test_impossible_options_are_refused(router, options):
    with pytest.raises(YanswersError):
        router.route(NEW, **options)


def test_an_answer_to_an_unknown_question_is_refused(router):
    with pytest.raises(YanswersError, match="Observe the question first"):
        router.observe(answer("x", "unknown", 0, "ann"))


def test_with_little_history_it_ranks_by_recent_activity_and_says_so(home):
    posts = [question(str(i), i, "asker") for i in range(3)]
    publish(
        home,
        batch_of(
            [
                *posts,
                answer("a", "0", 4, "ann"),
                answer("b", "1", 5, "bo"),
                answer("c", "2", 6, "bo"),
            ]
        ),
    )
    router = Router.load(home)
    assert [each.user_id for each in router.route(question("new", 7, "asker"))] == ["bo", "ann"]
    assert [each.user_id for each in router.route(question("past", 4.5, "asker"))] == ["ann"]
    assert "too little history" in router.notes()[-1]
    assert router.present() == at(6)
    assert "The data ends on 2024-01-01" in router.notes()[0]
    router.observe(Question(question_id="fresh", asked_at=datetime.now(UTC) - timedelta(days=29)))
    assert datetime.now(UTC) - router.present() < timedelta(minutes=1)


@each_method
def test_a_community_without_answers_names_nobody(home, method):
    publish(home, batch_of([question("1", 0, None)]))
    assert Router.load(home).route(question("new", 1, None), method=method) == []


def test_a_deleted_thread_leaves_the_router_without_a_refit(home):
    posts = [
        question("1", 0, "ann"),
        question("2", 1, "ann"),
        answer("a", "1", 2, "bo"),
        answer("b", "2", 3, "spam"),
    ]
    before = publish(home, batch_of(posts))
    merge(home, [Batch(deleted_question_ids=["2"], seen_at=at(9))])
    assert update_router(home).summary["ranker"] == before.summary["ranker"]
    router, new = Router.load(home), question("new", 5, "ann")
    assert [each.user_id for each in router.route(new)] == ["bo"]
    assert "spam" not in [each.user_id for each in router.route(new, method="cascade")]


def test_only_people_who_have_answered_someone_else_are_named(home):
    posts = [
        question("1", 0, "ann"),
        question("2", 1, "cy"),
        answer("a", "1", 2, "bo"),
        answer("b", "2", 3, "cy"),
    ]
    publish(home, batch_of(posts))
    assert [each.user_id for each in Router.load(home).route(question("new", 5, None))] == ["bo"]


def test_a_post_dated_far_ahead_does_not_hide_the_end_of_the_data(router):
    router.observe(replace(NEW, question_id="typo", asked_at=datetime(2199, 1, 1, tzinfo=UTC)))
    assert router.data_ends_at == END


def test_another_community_in_the_same_home_gets_models_of_its_own(home):
    publish(home, batch_of([question("1", 0, "ann"), answer("a", "1", 1, "bo")]))
    shutil.rmtree(home.raw)
    merge(
        home,
        [batch_of([question("9", 0, "cy"), answer("z", "9", 1, "di"), question("8", 2, "cy")])],
    )
    with pytest.raises(YanswersError, match="another community"):
        invite(home, as_of=at(3))
    update_router(home)
    assert [
        each.user_id for each in Router.load(home).route(question("new", 5, "cy"), method="cascade")
    ] == ["di"]


def test_models_hold_no_pickles_and_route_without_dagster_or_scikit_learn(built):
    for path in built.builds.rglob("*.npz"):
        with np.load(path, allow_pickle=False) as arrays:
            assert all(array.dtype != object for array in arrays.values())
    script = f"""
import sys
from yanswers_dag import Question, Router
router = Router.load({str(built.path)!r})
assert router.route(Question(question_id="9", asked_at=router.present(), title="hops"))
assert not {{"dagster", "sklearn", "polars"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def route(home, *options):
    return CliRunner().invoke(
        main, ["route", "--home", str(home.path), "--title", NEW.title, *options]
    )


def test_the_command_prints_what_the_router_gives(built, router):
    expected = router.route(replace(NEW, asked_at=router.present()), k=3)
    as_json = route(built, "--tag", "hops", "-k", "3", "--json")
    assert [each["user_id"] for each in json.loads(as_json.stdout)] == [
        each.user_id for each in expected
    ]
    assert expected[0].reasons[0] in route(built, "--tag", "hops").stdout
    spared = json.loads(route(built, "--tag", "hops", "--spare-core", "--json").stdout)
    assert spared[0]["user_id"] == router.route(NEW, spare_core=True)[0].user_id
    assert spared[0]["user_id"] != expected[0].user_id


def route_file(home, path, *options):
    return CliRunner().invoke(main, ["route", "--home", home.path, "--file", path, *options])


def test_a_table_of_questions_is_routed_as_each_one_is_alone(built, router, tmp_path):
    questions = DEMO.questions.tail(4).with_columns(
        question_id=pl.Series(["=1+1", "-7", 'a,"b"', "@x"]),
        asked_at=pl.Series([END + timedelta(hours=hours) for hours in (9, 1, 5, 3)]),
    )
    questions.write_parquet(path := tmp_path / "new.parquet")
    expected = [
        {"question_id": row["question_id"], "rank": rank}
        | {name: getattr(each, name) for name in ("user_id", "name", "probability", "reasons")}
        for row in questions.iter_rows(named=True)
        for rank, each in enumerate(router.route(Question(**row), k=2), 1)
    ]
    assert json.loads(route_file(built, path, "-k2", "--reasons", "--json").stdout) == expected
    rows = list(csv.DictReader(io.StringIO(route_file(built, path, "-k2").stdout)))
    assert [row["user_id"] for row in rows] == [each["user_id"] for each in expected]
    assert [row["question_id"] for row in rows[::2]] == ["'=1+1", "-7", 'a,"b"', "'@x"]


def test_a_column_of_titles_is_enough_and_what_gets_no_rows_is_told(built, tmp_path):
    (path := tmp_path / "new.csv").write_text("Title\nWhich hops?\nWhich yeast?\n")
    lines = route_file(built, path, "-k1", "--method", "active this week").stdout.splitlines()
    assert [line.split(",")[0] for line in lines] == ["question_id", "line-2", "line-3"]
    assert "lacks 2 questions" in route_file(built, path, "--chance", "0.999999").stderr
    path.write_text("question_id,title\n1,Which hops?\n1,Which yeast?\n")
    assert "whose id comes again further down: 1" in route_file(built, path).stderr
    assert "from the file alone" in route_file(built, path, "--tag", "hops").stderr


def test_undated_questions_to_an_archive_are_said_to_be_asked_at_its_end(home, tmp_path):
    publish(home, demo_batch(100, end=at(0)))
    (path := tmp_path / "new.csv").write_text("title\nWhich hops?\n")
    assert "asked as of then" in route_file(home, path).stderr
    path.write_text("title,asked_at\nWhich hops?,2025-01-01\n")
    assert "asked as of then" not in route_file(home, path).stderr


def test_the_command_explains_what_it_cannot_do(built, home):
    for result, message in [
        (route(home), "has no model yet"),
        (route(built, "--chance", "0.999999"), "No pool of up to"),
        (route(built, "-k", "2", "--chance", "0.5"), "not both"),
    ]:
        assert (result.exit_code > 0, message in result.stderr) == (True, True)
    assert not home.path.exists()
