from datetime import UTC, datetime, timedelta

from yanswers_dag import Answer, Question
from yanswers_dag.invitations.outcomes import Invitee, Outcomes, outcomes
from yanswers_dag.invitations.record import Attempt, Record, Status
from yanswers_dag.invitations.trial import Group, Trial
from yanswers_dag.raw.merge import merge
from yanswers_dag.tables import Batch

SENT_AT = datetime(2025, 3, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)


def invite(home, question_id, user_id, status=Status.SENT):
    attempts = [Attempt(question_id, user_id, user_id.title(), 1, SENT_AT)]
    Record(home).claim(attempts)
    Record(home).settle(attempts, status)


def test_there_are_none_until_something_is_sent(home):
    invite(home, "1", "ann", Status.FAILED)
    assert outcomes(home) is None


def test_what_was_sent_about_the_demo_goes_with_the_demo(home):
    batch = Batch.of([Question(question_id="1", asked_at=SENT_AT)])
    merge(home, [batch], made_up=True)
    invite(home, "1", "ann")
    assert outcomes(home).invitations == 1
    merge(home, [batch])
    assert outcomes(home) is None


def test_someone_who_has_since_opted_out_counts_but_is_not_named(home):
    merge(home, [Batch.of([Question(question_id="1", asked_at=SENT_AT)])])
    invite(home, "1", "ann")
    invite(home, "1", "bo")
    home.people_file.write_text("user_id,opted_out\nann,yes\n")
    assert [person.name for person in outcomes(home).load] == ["(not named)", "Bo"]


def test_an_example_worked_by_hand(home):
    questions = [
        Question(question_id=n, asked_at=SENT_AT - 9 * HOUR, asker_id="zed") for n in "123456"
    ]
    replies = [("1", "ann", 1), ("1", "ann", 2), ("2", "bo", -1), ("3", "zed", 1), ("5", "cy", 1)]
    answers = [
        Answer(answer_id=f"a{n}", question_id=q, user_id=user, answered_at=SENT_AT + hours * HOUR)
        for n, (q, user, hours) in enumerate(replies)
    ]
    # Cy was the core before any of this.
    questions.append(Question(question_id="0", asked_at=SENT_AT - 99 * HOUR))
    answers.append(
        Answer(answer_id="a", question_id="0", user_id="cy", answered_at=SENT_AT - 90 * HOUR)
    )
    merge(home, [Batch.of(questions, answers)])
    invite(home, "1", "ann")
    invite(home, "2", "bo")  # Had answered before the invitation, unseen by the crawl.
    invite(home, "3", "ann", Status.UNCERTAIN)  # Only its asker answers.
    invite(home, "4", "cy", Status.FAILED)
    Record(home).add_draws([(n, n in "56") for n in "123456"], SENT_AT)

    # The last post is eleven hours after the questions.
    waits = [hours * 3600 for hours in (10, 8, 11, 11, 10, 11)]
    assert outcomes(home) == Outcomes(
        invitations=3,
        uncertain=1,
        answered=1,
        questions=Group(3, 2, 0, tuple(waits[:3])),
        load=[Invitee("ann", "Ann", 2, 1), Invitee("bo", "Bo", 1, 0)],
        trial=Trial(Group(4, 2, 0, tuple(waits[:4])), Group(2, 1, 1, tuple(waits[4:])), 6 * 7),
    )
