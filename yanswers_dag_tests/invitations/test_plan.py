from collections import Counter
from datetime import timedelta
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag import Answer, Question, YanswersError
from yanswers_dag.community.activity import Activity
from yanswers_dag.community.wishes import Wishes
from yanswers_dag.invitations.allowances import DAY, WEEK
from yanswers_dag.invitations.plan import Planner
from yanswers_dag.invitations.record import Attempt, Status
from yanswers_dag.invitations.trial import is_held_back
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag.tables import Batch
from yanswers_dag_tests.invitations.suggestions import NOW, suggestion

HOUR = timedelta(hours=1)
PEOPLE = [suggestion(user_id, 0.65 - 0.05 * rank) for rank, user_id in enumerate("abcdefgh", 1)]
# X and Y are the core, and post at any hour.
CORE = tuple((who, NOW - 40 * DAY + n * HOUR) for who in "XY" for n in range(96))
CORE += tuple((f"other {n}", NOW - 50 * DAY) for n in range(100))
EXPERTS = [suggestion("X", 0.9), suggestion("Y", 0.8)]


@cache
def activity(answers=(), wait=HOUR):
    """Each answer is who and when, and may name its question."""
    rows = [
        (who, at, named[0] if named else f"old {n}") for n, (who, at, *named) in enumerate(answers)
    ]
    batch = Batch.of(
        [Question(question_id=id_, asked_at=at - wait) for _, at, id_ in rows],
        [
            Answer(answer_id=id_, question_id=id_, user_id=who, answered_at=at)
            for who, at, id_ in rows
        ],
    )
    return Activity(batch.questions.lazy(), batch.answers.lazy())


def question(question_id="q", asker_id=None, age=HOUR):
    return Question(question_id=question_id, asked_at=NOW - age, asker_id=asker_id)


def questions(number):
    return [question(f"q{n}") for n in range(number)]


def planner(attempts=(), wishes=None, answers=(), wait=HOUR, **settings):
    made = Planner(InvitationSettings(**settings), activity(answers, wait), wishes or {})
    made.add(attempts)
    return made


def suggesting(people):
    return lambda asked, _: [people] * len(asked)


def plan(waiting, attempts=(), now=NOW, people=PEOPLE, **rest):
    rules = planner(attempts, **rest)
    return [
        one.attempt(now)
        for one in rules.plan(rules.rounds.due(waiting, now), suggesting(people), now)
    ]


def who(attempts):
    return "".join(attempt.user_id for attempt in attempts)


def by_hour(hours, **rest):
    attempts, sent = [], {}
    for hour in hours:
        new = plan([question()], attempts, now=NOW + hour * HOUR, **rest)
        attempts += new
        sent |= {hour: who(new)} if new else {}
    return sent


def sent_to(user_id, number, ago, probability=0.0):
    return [
        Attempt(f"sent {n}", user_id, None, 1, NOW - ago, probability=probability)
        for n in range(number)
    ]


@pytest.mark.parametrize(
    ("usual_wait", "settings", "due"),
    [
        (5 * HOUR, {}, 5 * HOUR),
        (HOUR / 60, {}, HOUR / 2),
        (3 * DAY, {}, 23 * HOUR),
        (3 * DAY, {"max_age_days": 0.5}, 6 * HOUR),
        (5 * HOUR, {"min_age_minutes": 10}, HOUR / 6),
    ],
)
def test_a_question_is_due_after_the_usual_wait(usual_wait, settings, due):
    ages = {"early": due - HOUR / 60, "due": due, "too old": WEEK + HOUR}
    waiting = [question(name, age=age) for name, age in ages.items()]
    found = planner(answers=CORE, wait=usual_wait, **settings).rounds.due(waiting, NOW)
    assert [each.question_id for each in found] == ["due"]


def test_three_people_then_three_others_a_day_later_and_no_more():
    assert by_hour([0, 1, 23, 24, 25, 48, 100]) == {0: "abc", 24: "def"}


def test_a_round_that_could_not_be_filled_is_topped_up():
    first = plan([question()], people=PEOPLE[:1])
    assert who(plan([question()], first, now=NOW + HOUR)) == "bc"


def test_a_seat_stays_empty_for_want_of_a_real_chance_and_later_rounds_want_more():
    people = [*PEOPLE[:2], suggestion("x", 0.001)]
    assert by_hour([0, 24], people=people) == {0: "ab"}
    assert by_hour([0], people=people, min_chance=0) == {0: "abx"}
    assert by_hour([0, 24], people=[*PEOPLE[:4], suggestion("x", 0.1)]) == {0: "abc", 24: "d"}


def test_the_core_is_asked_only_once_others_have_failed():
    people = EXPERTS + PEOPLE[:4]
    assert by_hour([0, 1, 24, 25], people=people, answers=CORE) == {0: "abc", 24: "dX"}
    assert by_hour([0, 24], people=people, answers=CORE, core_share=0) == {0: "abc", 24: "d"}
    assert by_hour([0], people=people, answers=CORE, core_share=1) == {0: "XYa"}


def test_the_core_is_asked_at_once_if_there_is_nobody_else():
    assert by_hour([0, 1, 24], people=EXPERTS, answers=CORE) == {0: "X", 24: "Y"}


def test_the_core_gets_no_more_than_its_share():
    waiting = questions(30)
    first = [Attempt(each.question_id, "a", None, 1, NOW - DAY) for each in waiting]
    later = plan(waiting, first, people=EXPERTS, answers=CORE, core_share=0.1)
    assert len(later) == 3
    assert len(plan(waiting, first + later, people=EXPERTS, answers=CORE, core_share=0.09)) == 0


def test_a_rising_answerer_goes_before_someone_a_little_likelier():
    people = [suggestion("a", 0.11), suggestion("r", 0.1)]
    lately = (("r", NOW - 2 * DAY), ("r", NOW - 3 * DAY))
    assert who(plan([question()], people=people, answers=CORE, people_per_round=1)) == "a"
    assert who(plan([question()], people=people, answers=CORE + lately, people_per_round=1)) == "r"


def test_a_seat_is_kept_through_someones_quiet_hours_but_not_for_ever():
    by_day = CORE + tuple(("a", NOW - 200 * DAY + n * DAY + (9 + n % 8) * HOUR) for n in range(24))
    options = {"answers": by_day, "people_per_round": 2, "rounds": 1}
    assert by_hour([0, 8, 9], **options) == {0: "b", 9: "a"}
    assert by_hour([0, 24], **options) == {0: "b", 24: "c"}
    assert by_hour([0], quiet_hours=False, **options) == {0: "ab"}


def test_who_is_never_invited():
    people = [suggestion("silent", 0.9, last_seen_at=NOW - 90 * DAY), *PEOPLE]
    wishes = {
        "b": Wishes(opted_out=True),
        "c": Wishes(away_until=NOW + HOUR),
        "d": Wishes(daily_cap=0),
        "e": Wishes(away_until=NOW),
    }
    assert who(plan([question(asker_id="a")], wishes=wishes, people=people)) == "efg"


@pytest.mark.parametrize(("chance", "invited"), [(0.2, "b"), (0.6, "a")])
def test_a_busy_expert_is_saved_for_a_question_that_needs_them(chance, invited):
    people = [suggestion("a", chance), suggestion("b", 0.15)]
    earlier = sent_to("a", 5, 2 * DAY, probability=0.5)
    assert who(plan([question()], earlier, people=people, people_per_round=1)) == invited


@pytest.mark.parametrize(
    ("settings", "wishes", "in_a_day", "in_a_week"),
    [
        ({}, Wishes(), 3, 7),
        ({"daily_cap": 2}, Wishes(), 2, 7),
        ({"daily_cap": 10}, Wishes(), 10, 70),
        ({"daily_cap": 10, "weekly_cap": 12}, Wishes(), 10, 12),
        ({"weekly_cap": 0}, Wishes(), 0, 0),
        ({}, Wishes(daily_cap=1), 1, 7),
        ({"weekly_cap": 4}, Wishes(daily_cap=5), 5, 35),
        ({}, Wishes(less=1), 3, 3),
        ({}, Wishes(less=9), 1, 1),
    ],
)
def test_caps(settings, wishes, in_a_day, in_a_week):
    answers = tuple(("a", NOW + day * DAY + HOUR, f"sent {day} 0") for day in range(7))
    rules, rooms = planner(wishes={"a": wishes}, answers=answers, **settings), []
    for day in range(7):
        now = NOW + day * DAY
        rooms.append(rules.allowances.room("a", now))
        rules.add(Attempt(f"sent {day} {n}", "a", None, 1, now) for n in range(rooms[-1]))
    assert (rooms[0], sum(rooms)) == (in_a_day, in_a_week)


@pytest.mark.parametrize(
    ("ignored", "ago", "answers", "weekly_cap"),
    [
        (6, 2 * WEEK, (), 7),
        (7, 2 * WEEK, (), 3),
        (50, 2 * WEEK, (), 1),
        (50, 9 * WEEK, (), 7),
        (27, 2 * WEEK, (("a", NOW - WEEK),), 7),
        (28, 2 * WEEK, (("a", NOW - WEEK),), 3),
        (50, 2 * WEEK, (("a", NOW - WEEK, "sent 49"),), 7),
        (50, 2 * WEEK, (("a", NOW + HOUR, "sent 49"),), 1),
    ],
)
def test_those_who_keep_ignoring_invitations_get_fewer(ignored, ago, answers, weekly_cap):
    rules = planner(sent_to("a", ignored, ago), answers=answers, daily_cap=9, weekly_cap=7)
    assert rules.allowances.room("a", NOW) == weekly_cap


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


def test_an_admins_choice_passes_the_planners_rules_but_not_the_persons():
    earlier = [Attempt("q", "b", None, 1, NOW), *sent_to("c", 3, HOUR)]
    rules, asked = planner(earlier, answers=CORE), question(asker_id="a", age=timedelta(0))

    def choose(user_id):
        return rules.choose(asked, user_id, suggesting(EXPERTS + PEOPLE), NOW)

    assert choose("X").person.user_id == "X"
    for user_id, why in {"a": "asked this", "b": "already", "c": "cap", "z": "not among"}.items():
        with pytest.raises(YanswersError, match=why):
            choose(user_id)


@given(st.lists(st.tuples(st.integers(0, 30), st.sets(st.integers(0, 12))), max_size=10))
def test_the_limits_hold_over_any_series_of_runs(runs):
    attempts, now = [], NOW
    for hours, waiting in runs:
        now += hours * HOUR
        asked = [question(str(number)) for number in waiting]
        attempts += plan(asked, attempts, now=now, people=EXPERTS + PEOPLE, answers=CORE)
        for span, cap in (DAY, 3), (WEEK, 7):
            load = Counter(a.user_id for a in attempts if a.invited_at > now - span)
            assert max(load.values(), default=0) <= cap
    assert len({(a.question_id, a.user_id) for a in attempts}) == len(attempts)
    assert max(Counter((a.question_id, a.round) for a in attempts).values(), default=0) <= 3
    assert {a.round for a in attempts} <= {1, 2}


def test_the_share_held_back_is_the_one_asked_for():
    held_back = sum(is_held_back(str(number), 0.2) for number in range(10_000))
    assert held_back == pytest.approx(2_000, abs=120)
