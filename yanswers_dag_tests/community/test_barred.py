"""Who must not be named, as the router and the roster see it."""

import subprocess
import sys
from datetime import timedelta

import pytest

from yanswers_dag import Answer, Question, Router
from yanswers_dag.community.barred import barred_ids
from yanswers_dag.community.roster import opt_in, wishes_of
from yanswers_dag.community.wishes import Wishes, WishStore
from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import Person
from yanswers_dag.raw.merge import merge
from yanswers_dag.tables import Batch
from yanswers_dag_tests.invitations.community import NOW, copy_community

QUESTION = Question(question_id="new", asked_at=NOW, title="Which hops suit an IPA?")


def asks(home, days_ago, **names):
    """Each person is seen on a question alone."""
    at = NOW - timedelta(days=days_ago)
    questions = [
        Question(question_id=f"{id_}-{days_ago}", asked_at=at, asker_id=id_, asker_name=name)
        for id_, name in names.items()
    ]
    merge(home, [Batch.of(questions)])


def named(router, k=5, **options):
    return [person.user_id for person in router.route(QUESTION, k, **options)]


@pytest.mark.parametrize("method", ["ranker", "cascade"])
def test_a_loaded_router_obeys_each_change_and_still_names_k(home, method):
    router = Router.load(copy_community(home))
    a, b, c, d, *rest = everyone = router.route(QUESTION, 9, method=method)
    home.people_file.write_text(
        f"user_id,opted_out,away_until\n{a.user_id},yes,\n@{b.name.upper()},,2099-01-01\n"
        f"{rest[0].user_id},,2020-01-01\n"
    )
    assert router.route(QUESTION, method=method) == everyone[2:7]
    home.settings_file.write_text(f'[crawl]\nbots = ["{c.name}"]')
    WishStore(home).opt_out(d.user_id)
    assert router.route(QUESTION, method=method) == rest
    assert barred_ids(home) == {a.user_id, b.user_id, c.user_id, d.user_id}
    home.people_file.unlink()
    opt_in(home, d.user_id)
    assert router.route(QUESTION, 3, method=method) == [a, b, d]


def test_a_pool_makes_up_for_someone_left_out(home):
    router = Router.load(copy_community(home))
    first, *rest = named(router, chance=0.5)
    WishStore(home).pause(first, NOW + timedelta(days=1))
    pool = named(router, chance=0.5)
    assert first not in pool
    assert len(pool) > len(rest)


def test_with_everyone_barred_nobody_is_named(home):
    router = Router.load(copy_community(home))
    everyone = named(router, 10_000)
    home.people_file.write_text("user_id,opted_out\n" + ",1\n".join([*everyone, ""]))
    assert named(router) == named(router, None) == []


def test_a_name_bars_someone_whom_only_the_router_has_seen(home):
    router = Router.load(copy_community(home))
    at = NOW - timedelta(minutes=1)
    router.observe(
        Answer(answer_id="a", question_id="w1", user_id="z", user_name="Zed", answered_at=at)
    )
    assert "z" in named(router, None)
    home.people_file.write_text("user_id,opted_out\nzed,yes\n")
    assert "z" not in named(router, None)


def test_a_posted_placeholder_is_not_named(home):
    router = Router.load(copy_community(home))
    at = NOW - timedelta(minutes=1)
    authors = {"ghost": None, "-1": None, "5": "triage[bot]", "6": "Ghostwriter"}
    answers = [
        Answer(answer_id=f"p{id_}", question_id="w1", user_id=id_, user_name=name, answered_at=at)
        for id_, name in authors.items()
    ]
    for answer in answers:
        router.observe(answer)
    assert authors.keys() & set(named(router, None)) == {"6"}
    merge(home, [Batch.of([], answers)])
    assert barred_ids(home) == {"ghost", "-1", "5"}


def test_a_stored_status_bars_someone_until_it_changes(home):
    router = Router.load(copy_community(home))
    first, *_ = named(router)
    for hours, status in enumerate(["suspended", "active", "deleted"]):
        people = [Person(user_id=first, status=status)]
        merge(home, [Batch.of(people=people, seen_at=NOW + timedelta(hours=hours - 3))])
        assert (first in named(router)) == (status == "active")


def test_nobody_is_named_while_people_csv_cannot_be_read(home):
    router = Router.load(copy_community(home))
    home.people_file.write_text("user_id,opted_out\n7,perhaps\n")
    for _ in range(2):
        with pytest.raises(YanswersError, match=r"people\.csv, line 2"):
            named(router)


def test_a_name_stays_with_the_person_whom_it_first_matched(home):
    asks(home, 3, a="mira")
    home.people_file.write_text("user_id,opted_out\nMira,yes\n")
    assert barred_ids(home) == {"a"}
    asks(home, 2, a="oakes", b="mira")
    assert barred_ids(home) == {"a"}


def test_a_name_that_two_have_had_bars_both_and_is_the_address_of_neither(home):
    asks(home, 3, a="mira")
    asks(home, 2, a="oakes", b="mira")
    home.people_file.write_text("user_id,opted_out,email\nmira,yes,m@example.org\n")
    wishes, (note,) = wishes_of(home)
    assert wishes == {"a": Wishes(True), "b": Wishes(True)}
    assert "several people" in note


def test_an_id_comes_before_a_name_and_an_unknown_entry_is_noted(home):
    asks(home, 3, a="Ann", b="a")
    home.people_file.write_text("user_id,daily_cap\na,2\nzed,1\nzed@example.org,1\n")
    wishes, (note,) = wishes_of(home)
    assert wishes["a"].daily_cap == 2
    assert "b" not in wishes
    assert "lists zed, [address], but nobody" in note


def test_opting_in_says_when_people_csv_overrules_it(home):
    asks(home, 3, a="Ann")
    home.people_file.write_text("user_id,opted_out\nann,yes\n")
    with pytest.raises(YanswersError, match="Change their row"):
        opt_in(home, "a")


def test_once_read_the_list_needs_no_polars(home):
    asks(home, 3, a="Ann")
    home.people_file.write_text("user_id,opted_out\nann,yes\n")
    barred_ids(home)
    program = (
        "import sys; from yanswers_dag.home import Home;"
        "from yanswers_dag.community.barred import barred_ids;"
        "print(*barred_ids(Home.find(sys.argv[1])), 'polars' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, home.path]) == b"a False\n"
