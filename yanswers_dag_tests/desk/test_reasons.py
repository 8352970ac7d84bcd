import re
from datetime import timedelta

import polars as pl

from yanswers_dag import Question
from yanswers_dag.community.answers import first_replies
from yanswers_dag_tests.desk.brewers import DEMO, END, add_thread, asked


def reasons(router, user, question):
    return next(each.reasons for each in router.route(question, k=None) if each.user_id == user)


def test_every_count_and_date_is_true(router):
    answers = first_replies(DEMO.questions.lazy(), DEMO.answers.lazy()).collect()
    answers = answers.join(DEMO.questions, on="question_id")
    scopes = {"tagged hops": pl.col("tags").list.contains("hops"), "in all": pl.lit(True)}
    scopes["about “dry hopping”"] = pl.col("title").str.contains("dry hopping")
    seen = set()
    for each in router.route(asked("Is dry hopping a waste?", tags=["hops"]), k=40):
        theirs = answers.filter(user_id=each.user_id)
        for reason in each.reasons:
            if cited := re.fullmatch(r"answered “(.*)” on (.*)", reason):
                days = theirs.filter(title=cited[1])["answered_at"].dt.strftime("%-d %B %Y")
                assert cited[2] in days
                continue
            number, scope, rest = re.search(r"(\d+) questions? (.*), (.*)", reason).groups()
            times = theirs.filter(scopes[scope])["answered_at"]
            assert int(number) == len(times)
            if rest.endswith("days ago"):
                assert rest.removeprefix("most recently ") == f"{(END - times.max()).days} days ago"
            elif rest.endswith("week"):
                assert int(rest.split()[0]) == (times >= END - timedelta(7)).sum()
            seen.add(scope)
    assert seen == set(scopes)


def test_the_closest_thread_is_cited_by_title_and_date(router):
    add_thread(router, "far", "Gruit for a wedding", "bo", days_ago=2)
    add_thread(router, "near", "Yarrow\nin gruit", "bo", days_ago=30)
    day = END - timedelta(days=30, hours=-1)
    assert reasons(router, "bo", asked("How much yarrow for gruit?")) == [
        f"answered “Yarrow in gruit” on {day.day} {day:%B %Y}",
        "answered 2 questions in all, most recently 1 day ago",
    ]


def test_small_words_and_years_are_no_evidence_and_totals_have_no_ceiling(router):
    for n in range(300):
        add_thread(router, f"t{n}", "It won't work in 2026", "bo", days_ago=1 + n)
    assert reasons(router, "bo", asked("Why won't gruit work in 2026?")) == [
        "active lately: answered 300 questions in all, 7 in the past week"
    ]


def test_a_restricted_thread_is_no_evidence_in_public(router):
    private = {"category": "staff", "tags": ["layoffs"]}
    add_thread(router, "s", "Dismiss Bob", "mod", restricted=True, **private)
    router.observe(Question(question_id="s", asked_at=END - timedelta(1), closed=True))
    inside = str(reasons(router, "mod", asked("Dismiss Bob", restricted=True, **private)))
    assert "Dismiss Bob" in inside
    assert reasons(router, "mod", asked("Dismiss Bob", **private)) == [
        "active lately: answered 1 question in all, 23 hours ago"
    ]


def test_an_acronym_is_a_subject_unless_the_title_is_in_capitals(router):
    for n, title in enumerate(["An ESB kit", "Bottling ESB", "ESB gone sour", "A stout"]):
        add_thread(router, f"t{n}", title, "bo", days_ago=3, body="Unlike my ESB.")
    about = "answered 3 questions about ESB, most recently 2 days ago"
    assert about in reasons(router, "bo", asked("Which mugwort suits ESB?"))
    assert about not in reasons(router, "bo", asked("WHICH MUGS SUIT ESB?"))
