from datetime import UTC, datetime, timedelta

import pytest

from yanswers_dag import Answer, Question
from yanswers_dag.desk.topics import read_topics
from yanswers_dag.home import Home
from yanswers_dag.raw.merge import merge
from yanswers_dag.reports.community import measure
from yanswers_dag.tables import Batch
from yanswers_dag.warehouse.database import connect
from yanswers_dag_tests.building import build, build_tables

START = datetime(2024, 1, 1, 9, tzinfo=UTC)
NOT_EVALUATED = {"made_up": False, "ranking": None, "cascade": []}


def threads(rows, body="", **question_fields):
    """A row is category, asker, day, then (user, minutes later[, "accepted"]) for each answer."""
    questions, answers = [], []
    for category, asker, day, *replies in rows:
        question_id, asked_at = f"{category}-{len(questions)}", START + timedelta(days=day)
        questions.append(
            Question(
                question_id=question_id,
                asked_at=asked_at,
                asker_id=asker,
                category=category,
                **question_fields,
            )
        )
        answers += [
            Answer(
                answer_id=f"{question_id}-{place}",
                question_id=question_id,
                user_id=user,
                user_name=user and user.capitalize(),
                answered_at=asked_at + timedelta(minutes=minutes),
                accepted=bool(accepted),
                body=body,
            )
            for place, (user, minutes, *accepted) in enumerate(replies)
        ]
    return Batch.of(questions, answers)


@pytest.fixture(scope="session")
def measured(tmp_path_factory):
    def measured(*batches):
        home = Home(tmp_path_factory.mktemp("home"))
        merge(home, batches)
        topics = read_topics(build(home, "topics").path, ())
        with connect(build_tables(home)) as warehouse:
            return measure(warehouse, topics)

    return measured
