"""The merge, the journal, the planner and the router agree on what a post that comes again says."""

import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yanswers_dag import Answer, Question, Router
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.merge import merge
from yanswers_dag.raw.posted import current_posts, first_taken_id
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.building import update_router
from yanswers_dag_tests.raw.posts import answer, batch, crawled, day, question, stored

SECRET = question(1, "staff", tags=["layoffs"], body="Who goes?", restricted=True)
BUILT = (question(0, None, tags=["ipa"]), SECRET, answer(0, to=0), answer(1, to=1, accepted=True))


def bare(number, **fields):
    return Question(question_id=f"q{number}", asked_at=day(number), **fields)


def post(home, *posts):
    for one in posts:
        Journal(home).append(*(([one], []) if isinstance(one, Question) else ([], [one])))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("built") / "home")
    merge(home, [batch(*BUILT, lacks=frozenset({"category"}))])
    update_router(home)
    return home


def maybe(*values):
    return st.sampled_from([None, None, *values])


# Numbers 0 and 1 are in the build, and 2 is new.
numbers, texts, flags = st.integers(0, 2), maybe("", "flat stout", "dry hops"), maybe(True, False)
updates = st.builds(
    bare,
    numbers,
    asker_id=maybe("ann", "user0"),
    category=maybe("hops", " malt "),
    tags=maybe([], ["ipa"], ["layoffs", "stout"]),
    title=texts,
    body=texts,
    closed=flags,
    restricted=flags,
) | st.builds(
    answer,
    numbers,
    numbers,
    user_id=maybe("bo", "user0"),
    body=texts,
    accepted=flags,
    accepted_at=maybe(day(3)),
)


def routes(router):
    asked = [
        question(9, category, title=title, tags=tags, restricted=restricted)
        for category, title, tags in [("hops", "dry hops", ["ipa"]), (None, "flat", ["layoffs"])]
        for restricted in (False, True)
    ]
    return [router.route(one, k=None) for one in asked]


def rows(tables):
    return [sorted(table.drop("revision", strict=False).collect().rows()) for table in tables]


@settings(max_examples=12)
@given(st.lists(updates, min_size=4, max_size=10), st.integers(0, 10))
def test_observing_posts_equals_merging_and_loading_them(built, tmp_path_factory, posts, cut):
    posts = [bare(2), *posts]
    home = Home(shutil.copytree(built.path, tmp_path_factory.mktemp("copy") / "home"))
    observer = Router.load(built)
    for one in posts:
        observer.observe(one)

    post(home, *posts[:cut])
    ingest(home)
    post(home, *posts[cut:])
    planned = rows(current_posts(home))
    ingest(home)
    raw = RawCrawl(home)
    assert planned == rows([raw.questions(), raw.answers()])
    update_router(home)
    assert routes(observer) == routes(Router.load(home))


def test_a_partial_update_keeps_a_question_restricted_with_its_tags_and_asker(built):
    router = Router.load(built)
    before = routes(router)
    router.observe(bare(1, title=SECRET.title))
    router.observe(Answer(answer_id="a1", question_id="q1", user_id=None, answered_at=day(1.5)))
    assert routes(router) == before
    assert "layoffs" not in str(before[2]) and "layoffs" in str(before[3])


def test_a_question_stays_restricted_in_a_router_that_outlives_it(built, home):
    shutil.copytree(built.path, home.path)
    router = Router.load(home)
    merge(home, [crawled(9, deleted_question_ids=["q1"])])
    router.observe(bare(1, tags=["layoffs"]))
    assert "layoffs" not in str(routes(router)[2])


def test_repeating_a_first_post_does_not_reopen_what_the_crawl_closed(home):
    merge(home, [batch(question(0))])
    post(home, question(5))
    ingest(home)
    merge(
        home,
        [batch(question(5, closed=True), seen_at=Journal(home).missing_from(0)[0].received_at)],
    )
    post(home, question(5))
    assert current_posts(home)[0].filter(question_id="q5").collect()["closed"].item()
    ingest(home)
    assert stored(home)["q5"]["closed"]
    post(home, bare(5, closed=False))
    ingest(home)
    assert not stored(home)["q5"]["closed"]


def test_a_posted_id_is_taken_from_the_moment_it_is_posted(home):
    other = replace(question(7), question_id="q5")
    assert first_taken_id(home, [question(5), bare(5, closed=True)]) is None
    assert first_taken_id(home, [question(5), other]) == "question_id 'q5'"
    post(home, question(5))
    assert first_taken_id(home, [other]) == "question_id 'q5'"
    assert first_taken_id(home, [question(5, title="Edited")]) is None


def test_a_trial_post_leaves_an_archive_an_archive(home):
    merge(home, [batch(*(p for n in range(15) for p in (question(n), answer(n, to=n))))])
    update_router(home)
    router = Router.load(home)
    now = datetime.now(UTC)
    trial = question(99, asked_at=now), answer(99, to=99, answered_at=now)
    for one in trial:
        router.observe(one)
    post(home, *trial)
    ingest(home)
    update_router(home)
    for each in router, Router.load(home):
        assert each.present() == day(14.5)
        assert "The data ends on 2021-03-15" in each.notes()[0]
