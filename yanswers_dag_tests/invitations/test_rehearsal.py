import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from click.testing import CliRunner

from yanswers_dag.cli import main
from yanswers_dag.home import Home
from yanswers_dag.invitations.rehearsal import rehearse
from yanswers_dag.invitations.waiting import HomePosts
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.tables import Batch
from yanswers_dag_tests.communities import publish

END = datetime(2024, 6, 1, tzinfo=UTC)
START, CUT = END - timedelta(days=30), END - timedelta(days=10)
POSTS = demo_batch(questions=500, end=END)


def home_with(folder, batch):
    home = Home(folder)
    home.path.mkdir(exist_ok=True)
    home.settings_file.write_text("[cascade]\nclusters = [2]")
    publish(home, batch)
    return home


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return home_with(tmp_path_factory.mktemp("whole"), POSTS)


@pytest.fixture(scope="module")
def rehearsal(whole):
    return rehearse(whole, START, END)


def sent_by(rehearsal, moment):
    return [one.invitation.attempt(one.at) for one in rehearsal.sent if one.at < moment]


def command(home, *options):
    return CliRunner().invoke(main, ["rehearse", "--home", str(home.path), *options])


def test_removing_later_posts_changes_no_earlier_invitation(rehearsal, tmp_path):
    # What was closed or accepted later is not known yet either.
    is_known = pl.coalesce("accepted_at", pl.col("answered_at") + timedelta(days=2)) < CUT
    earlier = Batch(
        questions=POSTS.questions.filter(pl.col("asked_at") < CUT).with_columns(
            closed=~pl.col("closed")
        ),
        answers=POSTS.answers.filter(pl.col("answered_at") < CUT).with_columns(
            pl.col("accepted") & is_known, accepted_at=pl.when(is_known).then("accepted_at")
        ),
    )
    without = rehearse(home_with(tmp_path, earlier), START, END)
    assert 15 < len(sent_by(rehearsal, CUT)) < len(rehearsal.sent)
    assert sent_by(without, CUT) == sent_by(rehearsal, CUT)


def test_a_question_is_sent_only_while_a_real_run_would_find_it_waiting(whole, rehearsal):
    for one in rehearsal.sent[::15]:
        question = one.invitation.question
        assert HomePosts(whole).waiting(pl.col("question_id") == question.question_id, one.at) == [
            question
        ]


def test_the_command_shows_the_figures_and_samples_and_records_nothing(whole, rehearsal):
    before = {path: path.stat().st_mtime_ns for path in whole.path.rglob("*")}
    period = "--from", START.isoformat(), "--to", END.isoformat()
    rows = json.loads(command(whole, *period, "--json").stdout)
    assert [(datetime.fromisoformat(row["invited_at"]), row["user_id"]) for row in rows] == [
        (attempt.invited_at, attempt.user_id) for attempt in sent_by(rehearsal, END + timedelta(1))
    ]
    shown = command(whole, *period).stdout
    assert f"Invitations          {len(rows)}, to" in shown
    assert f"The core's share     {sum(row['core'] for row in rows) / len(rows):.0%}" in shown
    assert shown.count("A message of 2024") == 3
    assert {path: path.stat().st_mtime_ns for path in whole.path.rglob("*")} == before


def test_periods_with_nothing_in_them(whole):
    assert "Nothing would have been sent" in command(whole, "--to", "2001-01-01").stdout
    assert "is not before its end" in command(whole, "--from", "2031-01-01").stderr
