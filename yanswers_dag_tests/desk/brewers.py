"""The demo, and a way to add threads to a router that holds it."""

from datetime import timedelta

from yanswers_dag import Answer, Question
from yanswers_dag.sources.demo import demo_batch

DEMO = demo_batch(600)
END = max(DEMO.answers["answered_at"].max(), DEMO.questions["asked_at"].max())


def asked(title, id="new", days_ago=0, **rest):
    return Question(question_id=id, asked_at=END - timedelta(days_ago), title=title, **rest)


def add_thread(router, id, title, *users, days_ago=1, says="", links=None, accepted=False, **rest):
    question = asked(title, id, days_ago, asker_id="asker", **rest)
    router.observe(question)
    for user in users:
        router.observe(
            Answer(
                answer_id=f"{id}-{user}",
                question_id=id,
                user_id=user,
                answered_at=question.asked_at + timedelta(hours=1),
                body=says,
                links=links,
                accepted=accepted,
            )
        )
