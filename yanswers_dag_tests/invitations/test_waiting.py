from datetime import UTC, datetime, timedelta

from yanswers_dag import Answer, Question
from yanswers_dag.invitations.waiting import waiting_questions
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag.tables import Batch

NOW = datetime(2025, 3, 1, tzinfo=UTC)


def asked(name, minutes_ago=60, asker_id="asker", **rest):
    at = NOW - timedelta(minutes=minutes_ago)
    return Question(question_id=name, asked_at=at, asker_id=asker_id, **rest)


def answered(name, user_id, at=NOW):
    return Answer(answer_id=name, question_id=name, user_id=user_id, answered_at=at)


def test_which_questions_wait():
    week = 7 * 24 * 60
    batch = Batch.of(
        [
            asked("too new", 29),
            asked("just old enough", 30),
            asked("just new enough", week),
            asked("too old", week + 1),
            asked("closed", closed=True),
            asked("restricted", category="staff", restricted=True),
            asked("unflagged in a restricted category", category="staff"),
            asked("answered"),
            asked("answered by a deleted user"),
            asked("asked and answered by unknown users", asker_id=None),
            asked("answered by its asker", 70),
            asked("answered later"),
        ],
        [
            answered("answered", "other"),
            answered("answered by a deleted user", None),
            answered("asked and answered by unknown users", None),
            answered("answered by its asker", "asker"),
            answered("answered later", "other", NOW + timedelta(seconds=1)),
        ],
    )
    posts = batch.questions.lazy(), batch.answers.lazy()
    assert [q.question_id for q in waiting_questions(*posts, NOW, InvitationSettings())] == [
        "just new enough",
        "answered by its asker",
        "answered later",
        "just old enough",
    ]
