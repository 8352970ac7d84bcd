from yanswers_dag import Router
from yanswers_dag.posts import Person
from yanswers_dag.raw.merge import merge
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.building import update_router
from yanswers_dag_tests.raw.posts import answer, batch, crawled, question


def by_ann(number, name):
    return answer(number, to=1, user_id="7", user_name=name)


def people(home):
    return {row[0]: row[1:] for row in RawCrawl(home).people().collect().rows()}


def say(home, at, **facts):
    merge(home, [crawled(at, people=[Person(user_id="7", **facts)])])


def test_everyone_who_has_posted_has_a_row_under_their_latest_name(home):
    merge(home, [batch(question(1), by_ann(3, "Anna"), by_ann(2, "Ann"), by_ann(4, None))])
    assert people(home) == {
        "asker1": (None, [], "active", False, None),
        "7": ("Anna", ["Ann"], "active", False, None),
    }


def test_the_newest_source_to_give_a_field_wins(home):
    merge(home, [crawled(5, question(1), by_ann(2, "Ann"))])
    say(home, 9, status="suspended")
    say(home, 8, status="active", staff=True, url="https://forum.example/u/ann")
    assert people(home)["7"] == ("Ann", [], "suspended", True, "https://forum.example/u/ann")
    # A later post says nothing of the account, so it does not outdate the next word on it.
    merge(home, [crawled(20, by_ann(3, "Ann"))])
    say(home, 10, status="active")
    assert people(home)["7"][2] == "active"


def test_a_rename_changes_the_fingerprint_and_the_routes_and_an_old_post_does_not_undo_it(home):
    posts = question(1), by_ann(2, "Ann")
    merge(home, [crawled(5, *posts)])
    update_router(home)
    before = RawCrawl(home)
    say(home, 6, name="Zoë")
    renamed = RawCrawl(home)
    assert renamed.fingerprint != before.fingerprint
    assert renamed.categories == before.categories

    merge(home, [crawled(7, *posts)])
    say(home, 8, name="Zoë")
    assert RawCrawl(home).fingerprint == renamed.fingerprint
    assert people(home)["7"][:2] == ("Zoë", ["Ann"])
    update_router(home)
    assert [one.name for one in Router.load(home).route(question(9))] == ["Zoë"]


def test_an_account_without_posts_is_kept_only_if_it_must_not_be_named(home):
    accounts = [Person(user_id="8", name="Lurker"), Person(user_id="9", status="suspended")]
    merge(home, [crawled(5, question(1), by_ann(2, "Ann"), people=accounts)])
    assert set(people(home)) == {"asker1", "7", "9"}
    merge(home, [crawled(6, question(1))])
    assert set(people(home)) == {"asker1", "9"}
