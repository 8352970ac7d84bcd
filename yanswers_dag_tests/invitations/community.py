"""A small community whose last questions are waiting right now."""

import functools
import shutil
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from yanswers_dag import Question
from yanswers_dag.home import Home
from yanswers_dag.raw.merge import merge
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.tables import Batch
from yanswers_dag_tests.building import update_router

NOW = datetime.now(UTC).replace(microsecond=0)
WAITING = {
    "w1": "Which hops suit an IPA?",
    "w2": "@everyone **urgent** <!channel> flat stout",
    "w3": "How long should I dry hop?",
    "w4": "Why has fermentation stalled?",
}


def fill(home):
    """The demo's posts, ended over a week ago and stored as if real, and then a few more."""
    history = demo_batch(questions=400, end=NOW - timedelta(days=8))
    history.questions = history.questions.with_columns(asker_name="member" + pl.col("asker_id"))
    history.answers = history.answers.with_columns(user_name="member" + pl.col("user_id"))
    at = NOW - timedelta(hours=1)
    new = [
        Question(question_id=id_, asked_at=at, title=title, url=f"https://forum.example/t/{id_}")
        for id_, title in WAITING.items()
    ]
    secret = Question(question_id="s", asked_at=at, title="Pay", category="staff", restricted=True)
    merge(home, [history, Batch.of([*new, secret])])
    home.settings_file.write_text("[cascade]\nclusters = [2]")
    update_router(home)


@functools.cache
def _built():
    folder = tempfile.TemporaryDirectory()  # Removed when the process ends.
    fill(Home(Path(folder.name)))
    return folder


def backdate_the_record(home, days):
    """As if all that has been sent and learned so far were this much older."""
    with closing(sqlite3.connect(home.invitations)) as database, database:
        for table, column in [("attempts", "invited_at"), ("exclusions", "until")]:
            earlier = f"strftime('%Y-%m-%dT%H:%M:%f+00:00', {column}, '-{days} days')"
            database.execute(f"UPDATE {table} SET {column} = {earlier}")


def copy_community(home):
    shutil.copytree(_built().name, home.path)
    return home
