import polars as pl
import pytest
from pydantic import ValidationError

from yanswers_dag.community.threads import REGULAR_ANSWERS, threads
from yanswers_dag.settings.threads import ThreadSettings
from yanswers_dag.tables import conform_answers, conform_questions
from yanswers_dag_tests.communities import answer, batch_of, question

NEWS = {"title": "Brewlog 2.0 released", "body": "We are happy to announce the new version."}
PLAIN = {"title": "The wiki moves house", "body": "The pages have gone to the other server."}


def is_question(others=(), staff=(), settings=None, **fields):
    batch = batch_of([question("q", 100, "ann", **fields), *others])
    posts = batch.questions.lazy(), batch.answers.lazy()
    found = threads(
        *posts, ThreadSettings(**settings or {}), staff, among=pl.col("question_id") == "q"
    )
    return found.collect()["is_question"].item()


@pytest.mark.parametrize(
    ("title", "body"),
    [
        NEWS.values(),
        ("Meeting notes, 4 March", "Attendees: the usual five. Who brings the malt? Action items…"),
        ("2025-03-04 Meetup", "Everyone is welcome. If you have any questions, can you ask Bo?"),
        ("[ANN] A hop calculator", "You can find it in the usual place."),
        ("My first lager", "I wanted to share the pictures with you. Enjoy!"),
        ("Head brewer in Leeds", "We're hiring! Apply now with your CV."),
        ("Scheduled maintenance on Friday", "The forum will be down for an hour."),
        ("Brewing course on March 3", "The guild runs it in the old mill."),
        ("Hop survey", "This survey takes five minutes. It closes on Friday."),
        ("A plugin for mash timers", "I made a small one. It allows two timers, and is on GitHub."),
        ("Keg tracker", "We have added labels to the tracker. Feedback is welcome."),
    ],
)
def test_notices_are_no_questions(title, body):
    assert not is_question(title=title, body=body)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Flat stout", "No bubbles after three weeks in the bottle."),
        ("Where are the release notes?", "I looked for the changelog and found none."),
        ("Crash since 2.0 was released", "It fails with an error at the start."),
        (
            "Pricing for a workshop",
            "We just launched. How do I set a price? Any advice is welcome.",
        ),
        ("Timer stops at 5 pm today", "When I start the new timer it crashes."),
        (
            "Weekly meeting tools",
            "I'm looking for one. Is there a free one? Can you name it? We have launched a club.",
        ),
        ("Weekly meeting", ""),
        ("", ""),
        ("Brewlog 2.0 released", "Wir freuen uns, die neue Version vorzustellen. Changelog anbei."),
        ("2025-03-04 Meetup", "Tout le monde est le bienvenu à la réunion."),
    ],
)
def test_questions_are_kept_and_so_is_whatever_cannot_be_read(title, body):
    assert is_question(title=title, body=body)


def test_staff_and_regulars_who_ask_nothing_are_announcing():
    def answered(hours):
        return [
            post
            for n in range(REGULAR_ANSWERS)
            for post in (question(f"q{n}", 0, "bo"), answer(f"a{n}", f"q{n}", hours, "ann"))
        ]

    assert is_question(**PLAIN)
    assert not is_question(staff=["ann"], **PLAIN)
    assert not is_question(answered(99), **PLAIN)
    assert is_question(answered(101), **PLAIN)
    assert is_question(staff=["ann"], title="The wiki", body="Where have the pages gone?")
    assert is_question(staff=["ann"], title="Das Wiki", body="Die Seiten sind umgezogen.")


def test_what_the_site_says():
    assert not is_question(pinned=True, title="What are you brewing?")
    assert not is_question(category="📣 Announcements", **PLAIN)
    assert not is_question(category="Show and tell", title="Mein Lager")
    assert is_question(category="Jobs", title="What does a brewer earn?")
    assert is_question(tags=["jobs"], **PLAIN)


def test_settings_overrule_by_category_or_tag():
    assert is_question(settings={"questions": "support"}, category="Support", **NEWS)
    assert not is_question(settings={"not_questions": ["Chat"]}, tags=["a", "chat"], title="Why?")
    with pytest.raises(ValidationError, match="both"):
        ThreadSettings(questions=["a"], not_questions=["A"])


@pytest.mark.parametrize("name", ["onstartups", "travel", "yahoo"])
def test_next_to_nothing_is_dropped_from_sites_that_hold_only_questions(shared, name):
    folder = shared / "data" / name
    questions = conform_questions(pl.read_parquet(folder / "questions.parquet"))
    answers = conform_answers(pl.read_parquet(folder / "answers.parquet"))
    found = threads(questions.lazy(), answers.lazy(), ThreadSettings()).collect()
    assert found["is_question"].mean() > 0.997
