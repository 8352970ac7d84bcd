import json
import shutil
from datetime import timedelta

import polars as pl
import pytest

from yanswers_dag.community.wishes import WishStore
from yanswers_dag.home import Home
from yanswers_dag.invitations.record import Attempt, Record, Status
from yanswers_dag.raw.merge import merge
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag_tests.building import build
from yanswers_dag_tests.reports.browser import check_page

POSTS = demo_batch(1500)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("report") / "home")
    merge(home, [POSTS], made_up=True)
    build(home, "report")
    return home


@pytest.fixture
def copy(built, home):
    shutil.copytree(built.path, home.path)
    return home


def test_the_whole_report_opens_cleanly_and_agrees_with_the_evaluation(built, page):
    check_page(page, built.report)
    assert page.locator("figure").count() == 16
    assert "Made-up data" in page.inner_text("header")
    assert page.locator("figure .tag").count() == 16
    methods = json.loads(built.evaluation.read_text())["ranking"]["methods"]
    hits = methods["ranker"]["any"]["hit@5"]
    assert page.locator(".answer").last.inner_text() == f"{hits['mean']:.0%}"
    interval = f"{hits['mean']:.1%} {100 * hits['low']:.1f}–{100 * hits['high']:.1f}"
    assert page.locator("#scores .ours td").first.inner_text() == interval
    assert page.locator("#scores tbody tr:visible").count() == len(methods)
    assert "who answered unasked" in page.inner_text("#routing")
    tasks = json.loads(built.evaluation.read_text())["ranking"]["tasks"]
    shown = page.locator("#tasks > .scroll td:first-of-type").all_inner_texts()
    assert [cell.split()[0] for cell in shown] == [
        f"{task['methods']['ranker']['hit@5']['mean']:.1%}" for task in tasks.values()
    ]
    page.set_viewport_size({"width": 320, "height": 800})
    assert page.locator("#scores > .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_the_main_charts_are_pictures_too(built):
    pictures = list(build(built, "report").path.glob("*.png"))
    assert len(pictures) == 4
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in pictures)


def test_a_deleted_report_is_published_again_from_its_build(copy):
    html = copy.report.read_bytes()
    copy.report.unlink()
    assert build(copy, "report").reused
    assert copy.report.read_bytes() == html


def test_a_new_invitation_renews_the_report(copy, page):
    answer = POSTS.answers.drop_nulls("user_id").row(0, named=True)
    invited_at = answer["answered_at"] - timedelta(seconds=1)
    attempts = [
        Attempt(answer["question_id"], user, None, 1, invited_at)
        for user in (answer["user_id"], "silent")
    ]
    Record(copy).claim(attempts)
    Record(copy).settle(attempts, Status.SENT)
    assert not build(copy, "report").reused
    check_page(page, copy.report)
    assert "1 of 2 invitations (50%) led to an answer" in page.inner_text("#invitations")


def test_twenty_questions_get_a_report(home, page):
    merge(home, [demo_batch(20)])
    build(home, "report")
    check_page(page, home.report)
    assert "20 questions" in page.inner_text("header")
    assert "made-up" not in page.inner_text("body").lower()


def test_the_lists_name_nobody_who_has_opted_out(copy, page):
    user_id, name = (
        POSTS.answers.tail(500).select(pl.struct("user_id", "user_name").mode()).item(0, 0).values()
    )
    page.goto(copy.report.as_uri())
    assert name in page.text_content("#actions")
    Record(copy).claim([Attempt("q1", user_id, name, 1, POSTS.questions["asked_at"][0])])
    WishStore(copy).opt_out(user_id)
    build(copy, "report")
    assert name not in copy.report.read_text()
