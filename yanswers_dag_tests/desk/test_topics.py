from dataclasses import astuple

import polars as pl
import pytest

from yanswers_dag.desk.keyphrases import keyphrases
from yanswers_dag.desk.topics import read_subjects, read_topics
from yanswers_dag.home import Home
from yanswers_dag.raw.merge import merge
from yanswers_dag_tests.building import build
from yanswers_dag_tests.communities import answer, at, batch_of, question
from yanswers_dag_tests.desk.brewers import DEMO


def threads(name, day, *answerers, **fields):
    """One thread for each answerer, who takes an hour. `None` leaves it unanswered."""
    for number, user in enumerate(answerers):
        id = f"{name}{day}-{number}"
        yield question(id, 24 * day, "ann", **{"category": name, "title": "Why?"} | fields)
        if user:
            yield answer(id, id, 24 * day + 1, user)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("topics"))
    posts = [
        *threads("malt", 0, *[None] * 5),
        *threads("kveik", 0, *[None] * 5, "gone", "cy", "cy"),
        *threads("yeast", 200, *["bo"] * 6, "di", tags=["yeast", "kveik"]),
        *threads("hops", 200, "cy"),
        *threads("staff", 200, "mod", tags=["kveik", "layoffs"], restricted=True),
    ]
    merge(home, [batch_of(posts)])
    return build(home, "topics").path


def test_every_tag_counts(folder):
    topics = {each.topic: each for each in read_topics(folder, ())}
    assert list(topics) == ["kveik", "yeast", "malt", "hops"]
    kveik = topics["kveik"]
    assert (kveik.questions, kveik.unanswered, kveik.wait_seconds) == (15, 5, 3600)
    assert [name for name, each in topics.items() if each.is_deserted] == ["malt"]
    assert kveik.rests_on_one and astuple(kveik.mainstay) == ("bo", None, 6)
    assert [one.user_id for one in kveik.recruits] == ["cy", "di"]
    assert read_subjects(folder, "cy") == {"kveik": 2, "hops": 1}
    assert read_subjects(folder, "mod") == {}


def test_a_topic_still_rests_on_someone_who_may_not_be_named(folder):
    kveik = read_topics(folder, {"bo", "cy"})[0]
    assert kveik.rests_on_one and kveik.mainstay is None
    assert [one.user_id for one in kveik.leaders + kveik.recruits] == ["di", "di"]


def test_without_labels_topics_are_found_in_the_titles(home):
    batch = batch_of([])
    batch.questions = DEMO.questions.with_columns(
        category=pl.lit("general"), tags=pl.col("tags").list.head(0)
    )
    batch.answers = DEMO.answers
    merge(home, [batch])
    topics = {each.topic: each for each in read_topics(build(home, "topics").path, ())}
    assert "general" not in topics
    assert topics["dry hopping"].kind == "text"
    assert (
        topics["dry hopping"].questions == DEMO.questions["title"].str.contains("dry hopping").sum()
    )


def test_the_small_words_of_another_language_are_no_topics():
    subjects = ["Hopfen", "Hefe", "Malz", "Wasser", "Fass", "Kessel", "Zucker", "Flasche"] * 12
    small = ["wie", "warum", "welche", "wann", "wo", "ohne", "mit"]
    questions = pl.LazyFrame(
        {
            "question_id": str(n),
            "asked_at": at(n),
            "title": f"{small[n % 7]} {subject}?",
            "body": f"{subject}, {' '.join(small)}",
        }
        for n, subject in enumerate(subjects)
    )
    assert set(keyphrases(questions)["topic"]) == set(subjects)
