from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag import Question
from yanswers_dag.community.wishes import Wishes
from yanswers_dag.invitations.plan import DAY, Planner, is_held_back
from yanswers_dag.invitations.record import Attempt, Status
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag_tests.invitations.suggestions import NOW, suggestion

HOUR = timedelta(hours=1)
PEOPLE = [suggestion(user_id, 0.5 / rank) for rank, user_id in enumerate("abcdefgh", 1)]


def question(question_id="q", asker_id=None):
    return Question(question_id=question_id, asked_at=NOW - HOUR, asker_id=asker_id)


def plan(questions, attempts=(), wishes=None, now=NOW, people=PEOPLE, **settings):
    planner = Planner(InvitationSettings(**settings), attempts, wishes or {}, now)
    return [invitation.attempt(now) for invitation in planner.plan(questions, lambda _: people)]


def who(attempts):
    return "".join(attempt.user_id for attempt in attempts)


def test_three_people_then_three_others_a_day_later_and_no_more():
    attempts, by_hour = [], {}
    for hour in (0, 1, 23, 24, 25, 48, 100):
        new = plan([question()], attempts, now=NOW + hour * HOUR)
        attempts += new
        by_hour[hour] = who(new)
    assert {hour: people for hour, people in by_hour.items() if people} == {0: "abc", 24: "def"}


def test_a_round_that_could_not_be_filled_is_topped_up():
    first = plan([question()], people=PEOPLE[:1])
    assert who(plan([question()], first, now=NOW + HOUR)) == "bc"


def test_who_is_never_invited():
    people = [suggestion("silent", 0.9, last_seen_at=NOW - 90 * DAY), *PEOPLE]
    wishes = {
        "b": Wishes(opted_out=True),
        "c": Wishes(away_until=NOW + HOUR),
        "d": Wishes(daily_cap=0),
        "e": Wishes(away_until=NOW),
    }
    assert who(plan([question(asker_id="a")], wishes=wishes, people=people)) == "efg"


@pytest.mark.parametrize(
    ("chance", "hours_since_last_run", "invited"), [(0.2, 1, "b"), (0.6, 1, "a"), (0.2, 24, "a")]
)
def test_a_busy_expert_is_saved_for_a_question_that_needs_them(
    chance, hours_since_last_run, invited
):
    earlier = [Attempt(str(n), "a", None, 1, NOW - 2 * DAY, probability=0.5) for n in range(3)]
    earlier.append(Attempt("last", "z", None, 1, NOW - hours_since_last_run * HOUR))
    people = [suggestion("a", chance), suggestion("b", 0.15)]
    assert who(plan([question()], earlier, people=people, people_per_round=1)) == invited


def test_a_persons_own_cap_replaces_the_general_one():
    questions = [question(str(number)) for number in range(9)]
    wishes = {"a": Wishes(daily_cap=5), "b": Wishes(daily_cap=1)}
    load = Counter(who(plan(questions, wishes=wishes, people=PEOPLE[:3])))
    assert load == {"a": 5, "b": 1, "c": 3}


@pytest.mark.parametrize(
    ("statuses", "invited"),
    [
        ([Status.FAILED] * 5, "abc"),
        ([Status.REFUSED], "abc"),
        ([Status.REFUSED] * 2, "bcd"),
        ([Status.UNCERTAIN], "bc"),
    ],
)
def test_what_an_earlier_delivery_means(statuses, invited):
    earlier = [Attempt("q", "a", None, 1, NOW - n * HOUR, s) for n, s in enumerate(statuses)]
    assert who(plan([question()], earlier)) == invited


@given(st.lists(st.tuples(st.integers(0, 30), st.sets(st.integers(0, 12))), max_size=10))
def test_the_limits_hold_over_any_series_of_runs(runs):
    attempts, now = [], NOW
    for hours, waiting in runs:
        now += hours * HOUR
        attempts += plan([question(str(number)) for number in waiting], attempts, now=now)
        today = Counter(a.user_id for a in attempts if a.invited_at > now - DAY)
        assert max(today.values(), default=0) <= 3
    assert len({(a.question_id, a.user_id) for a in attempts}) == len(attempts)
    assert max(Counter((a.question_id, a.round) for a in attempts).values(), default=0) <= 3
    assert {a.round for a in attempts} <= {1, 2}


def test_the_share_held_back_is_the_one_asked_for():
    held_back = sum(is_held_back(str(number), 0.2) for number in range(10_000))
    assert held_back == pytest.approx(2_000, abs=120)
