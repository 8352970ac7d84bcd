import json
import shutil
from datetime import timedelta

import polars as pl
import pytest
from click.testing import CliRunner

from yanswers_dag.cli import main
from yanswers_dag.community.answers import core, first_replies
from yanswers_dag.desk.desk import Desk
from yanswers_dag.desk.person import UnknownPerson, find_person
from yanswers_dag.raw.journal import Journal
from yanswers_dag_tests.communities import answer
from yanswers_dag_tests.desk.brewers import DEMO, END, add_thread, asked

ANSWERS = first_replies(DEMO.questions.lazy(), DEMO.answers.lazy()).collect()
CORE = core(ANSWERS.lazy(), END)


def test_the_command_agrees_with_the_tables(brewers):
    theirs = ANSWERS.filter(user_id=CORE[0])
    name, lately = theirs["user_name"][0], pl.col("answered_at") >= END - timedelta(90)

    def run(*words):
        return CliRunner().invoke(main, ["person", "--home", brewers.path, *words])

    person = json.loads(run(name.upper(), "--json").stdout)
    assert (person["user_id"], person["answers"], person["in_core"]) == (CORE[0], len(theirs), True)
    assert person["recent_share"] == len(theirs.filter(lately)) / len(ANSWERS.filter(lately))
    assert sum(person["hours"]) == person["answers"] + person["questions"]
    assert f"{name} ({CORE[0]}), in the core" in run(CORE[0]).stdout
    assert "Nobody has the id or name “no one”" in run("no", "one").stderr


def test_an_id_goes_before_a_name_and_a_shared_name_is_refused():
    people = pl.DataFrame(
        [("1", "Ann", ["Bo"]), ("2", "1", ["Old"]), ("3", "Bo", []), ("4", "Ann", [])],
        ["user_id", "name", "earlier_names"],
        orient="row",
    )
    found = [find_person(people, [], given)["user_id"] for given in ("1", "@bo", "old")]
    assert found == ["1", "3", "2"]
    with pytest.raises(UnknownPerson, match="Use an id: 1, 4"):
        find_person(people, [], "ann")
    posted = [answer("a", "q", 0, "5", user_name="New Bee"), answer("b", "q", 1, "5")]
    assert find_person(people, posted, "new bee")["user_id"] == "5"


def test_a_profile_shows_no_restricted_title(brewers, router):
    add_thread(router, "s", "Layoffs", "mod", category="staff", restricted=True)
    add_thread(router, "p", "Gruit", "mod")
    profile = Desk(brewers).person("mod", router)
    assert (profile.answers, [each.title for each in profile.latest_answers]) == (2, ["Gruit"])


def test_the_cores_share_is_that_of_the_core_at_each_periods_start(brewers, router):
    periods = Desk(brewers).periods(router)
    assert len(periods) == 12
    for period in periods[-3:]:
        start = period.ends_at - timedelta(30)
        given = ANSWERS.filter(pl.col("answered_at").is_between(start, period.ends_at))["user_id"]
        assert period.core_share == given.is_in(core(ANSWERS.lazy(), start)).mean()


def test_the_demo_has_questions_waiting_as_of_its_end(brewers, router):
    desk = Desk(brewers)
    found = desk.waiting()
    assert found.as_of == END
    help = desk.help_for(router, found.threads[-1])
    assert [each.user_id in CORE for each in help.people] == [False, False, True]
    assert help.threads and all(thread.answers for thread in help.threads)


def test_only_a_quick_list_of_a_large_community_may_lag(brewers, home, monkeypatch):
    shutil.copytree(brewers.path, home.path)
    monkeypatch.setattr("yanswers_dag.desk.desk.LARGE", 100)
    desk = Desk(home)
    before = len(desk.waiting(quick=True).threads)
    Journal(home).append([asked("Why gruit?")], [])
    sizes = [len(desk.waiting(quick=quick).threads) for quick in (True, False, True)]
    assert sizes == [before, before + 1, before + 1]
