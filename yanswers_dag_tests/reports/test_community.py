"""The report's numbers, on a community small enough to work out by hand."""

import pytest

from yanswers_dag.reports.sections import answering, free_riders, waiting
from yanswers_dag.reports.sections.headlines import headlines
from yanswers_dag_tests.reports.conftest import threads

DAY = 24 * 60
BY_HAND = [
    ("hops", "ann", 200, ("bob", 10), ("cy", 180, "accepted")),
    ("hops", "ann", 190, ("bob", 30, "accepted")),
    ("hops", "dee", 180, ("dee", 1, "accepted"), ("bob", 120)),  # Her own answer ends no wait.
    ("hops", "bob", 170),
    ("hops", None, 160, ("bob", DAY), (None, 2 * DAY)),
    ("yeast", "eve", 0, ("cy", 60)),
    ("yeast", "eve", 6, ("cy", -DAY)),  # Moved here from an older question: no wait to measure.
    *[("yeast", "eve", day) for day in range(1, 6)],
]


@pytest.fixture(scope="module")
def community(measured):
    return measured(threads(BY_HAND))


def test_totals(community):
    totals = community.totals
    assert (totals.questions, totals.answers, totals.unanswered) == (12, 8, 6)
    # Ann, Bob, Dee and Eve ask. Bob and Cy answer.
    assert (totals.askers, totals.answerers) == (4, 2)
    assert (totals.only_ask, totals.ask_and_answer, totals.only_answer) == (3, 1, 1)


def test_headlines(community):
    # The waits are 10, 30, 60, 120 and 1,440 minutes.
    assert [h.answer for h in headlines(community, None)] == ["50%", "60 minutes", "Not known"]


def test_answers_by_category(community):
    lengths, _, by_category, unanswered, _ = answering.figures(community)
    assert lengths.caption == (
        "A question gets 0.7 answers on average: 50% have none, 33% have one and 17% have more."
    )
    assert "from 0.3 replies in “yeast” to 1.4 in “hops”" in by_category.caption  # 2/7 and 7/5.
    assert "“yeast”, where 5 of 7 questions" in unanswered.caption
    assert [bar.get_width() for bar in unanswered.drawing.axes[0].patches] == [5, 1]


def test_waits(community):
    first, best, so_far = waiting.figures(community)
    # Nine tenths of the way is 120 + 0.6 * 1,320 = 912 minutes.
    assert "within 60 minutes, and nine in ten within 15 hours" in first.caption
    assert "within 105 minutes. The best answer is also the first 50%" in best.caption
    assert so_far.caption == (
        "Of first answers, 60% come within an hour and 100% within a day. "
        "Of best answers, 50% come within an hour and 100% within a day."
    )


def test_free_riders(community):
    roles, workload = free_riders.figures(community)
    assert roles.caption == "Of the 4 people who asked, 3 (75%) never answered anyone else."
    # Bob wrote 4 and Cy 3.
    assert workload.caption.startswith("The busiest of the 2 answerers wrote 57% of the answers.")


def test_the_busiest_one_percent(measured):
    others = [(f"user{n}", 5) for n in range(198)]
    rows = [("hops", "ann", 0, reply) for reply in others + [("bob", 5)] * 62 + [("cy", 5)] * 40]
    workload = free_riders.figures(measured(threads(rows)))[1]
    # 62 + 40 of 300, and 48 more people bring that to 150.
    assert workload.caption == (
        "The busiest 1% of answerers (2 people) wrote 34% of the answers. "
        "Half of all answers come from 50 people."
    )


def test_follow_ups_echoes_and_announcements_count_as_the_threads_table_says(measured):
    asked = threads([("hops", "ann", 0, ("ann", 1), ("bob", 5), ("bob", 9))], title="Why?")
    echoed = threads([("malt", "ann", 0, ("cy", 5))], body="Same problem here, any update?")
    notice = threads([("news", "ann", 0)], title="Version 2.0 released", pinned=True)
    totals = measured(asked, echoed, notice).totals
    assert (totals.threads, totals.questions, totals.answers, totals.unanswered) == (3, 2, 1, 1)


def test_trend(measured):
    rows = [
        ("hops", "ann", day, *[("bob", 5)] * (n >= unanswered))
        for day, unanswered in enumerate([1, 5, 3])
        for n in range(10)
    ]
    assert answering.trend(measured(threads(rows))).caption == (
        "Of the questions from the first day, 10% are unanswered. "
        "Of those from the last day, 30% are."
    )


def test_whole_days_are_not_read_as_instant_answers(measured):
    rows = [("hops", "ann", 0, ("bob", days * DAY)) for days in (0, 0, 1, 9)]
    community = measured(threads(rows))
    (gap,) = waiting.figures(community)
    assert "50% got an answer the same day and 75% within a week" in gap.reason
    assert headlines(community, None)[1].answer == "Same day"
