from datetime import timedelta

from hypothesis import given

from yanswers_dag.community.activity import Activity
from yanswers_dag_tests.communities import answer, at, batch_of, communities, question


def activity(posts):
    batch = batch_of(posts)
    return Activity(batch.questions.lazy(), batch.answers.lazy())


def answering(who, hours, wait=1):
    return [
        post
        for hour in hours
        for post in (
            question(f"{who}{hour}", hour - wait, None),
            answer(f"{who}{hour}", f"{who}{hour}", hour, who),
        )
    ]


def test_quiet_hours_are_long_runs_without_posts_and_need_enough_posts():
    office = [24 * day + hour for day in range(6) for hour in (9, 11, 14, 16)]
    posts = answering("ann", office) + answering("bo", office[:19]) + answering("cy", range(48))
    habits = activity(posts).habits(at(24 * 7))
    awake = {
        who: [hour for hour in range(24) if not habits.is_quiet(who, at(hour))]
        for who in ("ann", "bo", "cy")
    }
    assert awake == {"ann": list(range(9, 17)), "bo": list(range(24)), "cy": list(range(24))}


def test_dates_without_times_show_no_quiet_hours():
    assert not activity(answering("ann", range(0, 24 * 30, 24), 24)).habits(at(999)).quiet_hours


def test_the_usual_wait_leaves_out_the_slowest_tenth_and_chance_visits():
    waits = [1] * 9 + [3, 50, 24 * 30]
    posts = [post for n, wait in enumerate(waits) for post in answering("ann", [n], wait)]
    assert activity(posts).habits(at(48)).usual_wait == timedelta(hours=3)


def test_who_is_rising():
    early, late = [0, 1, 2], [24 * 70, 24 * 71]
    posts = answering("core", range(24 * 70, 24 * 71)) + answering("steady", early + late)
    posts += answering("new", late) + answering("once", late[:1])
    assert activity(posts).habits(at(24 * 80)).rising == {"new"}


@given(communities())
def test_habits_do_not_depend_on_later_posts(community):
    questions, answers = community
    earlier = [each for each in questions if each.asked_at <= at(72)]
    earlier += [each for each in answers if each.answered_at <= at(72)]
    assert activity(earlier).habits(at(80)) == activity(questions + answers).habits(at(80))
