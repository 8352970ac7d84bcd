import json

import pytest
from click.testing import CliRunner

from yanswers_dag.cli import main
from yanswers_dag_tests.desk.brewers import DEMO, END, add_thread

BUSIEST = DEMO.answers["user_id"].mode()[0]


def named(router, topic):
    return [expert.user_id for expert in router.experts(topic)]


@pytest.mark.parametrize("topic", ["gruit", "Who knows about GRUIT?", "old ales"])
def test_depth_on_the_topic_beats_being_busy(router, topic):
    for n in range(4):
        deep = {"says": "Use yarrow. " * 50, "accepted": True, "days_ago": 5}
        add_thread(router, f"d{n}", f"Gruit {n}", "herbalist", tags=["old-ales"], **deep)
    for n in range(6):
        add_thread(router, f"s{n}", f"Gruit {n}", BUSIEST, tags=["old-ales"], says="No idea.")
    first, second = router.experts(topic)
    assert (first.user_id, first.answers, first.accepted) == ("herbalist", 4, 4)
    assert (second.user_id, second.answers, second.accepted) == (BUSIEST, 6, 0)
    assert {thread.question_id[0] for thread in first.threads} == {"d"}
    assert (END - first.last_seen_at).days == 4


@pytest.mark.parametrize(
    "topic",
    ["asdf qwerty", "", "  ", "how do I", "hops zeppelin", "photosynthesis", "uncategorised"],
)
def test_a_topic_that_nobody_has_touched_gives_nobody(router, topic):
    add_thread(router, "r", "Photos of my kit", "bo")
    assert named(router, topic) == []


def test_restricted_threads_make_nobody_an_expert(router):
    add_thread(router, "s", "Layoffs", "mod", category="staff", tags=["hr"], restricted=True)
    assert named(router, "layoffs") == named(router, "staff") == named(router, "hr") == []


def test_the_command(brewers, router):
    def run(*words):
        return CliRunner().invoke(main, ["experts", "--home", brewers.path, *words]).stdout

    people = json.loads(run("dry hopping", "-k", "2", "--json"))
    assert [each["user_id"] for each in people] == named(router, "dry hopping")[:2] != []
    assert people[0]["threads"][0]["title"] in run("dry", "hopping")
    assert json.loads(run("asdf", "--json")) == []
