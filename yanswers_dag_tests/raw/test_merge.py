from collections import Counter
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.raw import staging
from yanswers_dag.raw.merge import merge
from yanswers_dag.raw.merged import COLLIDING, ORPHAN, OUTDATED, Merged
from yanswers_dag.store import delta
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.tables import ANSWERS, Batch, conform_questions
from yanswers_dag_tests.raw.posts import answer, batch, contents, crawled, day, question, stored

THREADS = (question(1), answer(1, to=1), question(2, "malt"), answer(2, to=2), question(3, "yeast"))
SITE = "discourse:https://forum.example"


@pytest.fixture
def filled(home):
    merge(home, [batch(*THREADS)])
    return home


def test_an_empty_home_reads_as_empty_and_is_not_created(home):
    raw = RawCrawl(home)
    assert (raw.revision, raw.categories) == (0, {})
    assert raw.answers(["hops"]).collect().columns == [*ANSWERS, "revision"]
    assert not home.path.exists()


def test_the_same_posts_again_change_no_file(filled):
    before = contents(filled.path)
    revision = RawCrawl(filled).revision
    assert merge(filled, [batch(*THREADS)]) == Merged()
    assert RawCrawl(filled).revision == revision
    assert contents(filled.path) == before


def test_only_the_changed_category_is_rewritten(filled):
    before = RawCrawl(filled)
    assert merge(filled, [batch(*THREADS, answer(4, to=2))]) == Merged({"malt"}, new_answers=1)
    after = RawCrawl(filled).categories
    same = {key for key in after if after[key].fingerprint == before.categories[key].fingerprint}
    assert same == {"hops", "yeast"}
    assert before.answers().collect().height == 2


def test_adding_to_a_large_category_rewrites_only_its_last_part(home, monkeypatch):
    monkeypatch.setattr(delta, "FILE_BYTES", 1_350)
    merge(home, [batch(*map(question, range(22)))])
    before = RawCrawl(home).paths("questions")
    merge(home, [batch(question(22))])
    after = RawCrawl(home).paths("questions")
    assert len(before) == len(after) == 5
    assert set(before) - set(after) == {min(before, key=lambda path: pl.read_parquet(path).height)}


def test_a_moved_question_stays_one_and_takes_its_answers(filled):
    merged = merge(filled, [batch(question(1, "yeast"), seen_at=day(9))])
    assert merged == Merged({"hops", "yeast"}, updated_questions=1)
    raw = RawCrawl(filled)
    assert list(raw.categories) == ["malt", "yeast"]
    assert raw.answers(["yeast"]).collect()["answer_id"].to_list() == ["a1"]


def test_answers_without_a_question_are_counted(filled):
    merged = merge(filled, [batch(answer(7, to=99), skipped=Counter({"no time": 2}))])
    assert merged == Merged(skipped=Counter({ORPHAN: 1, "no time": 2}))


def test_batches_of_one_crawl_apply_in_order(filled):
    merge(
        filled,
        [
            crawled(9, question(1), answer(1, to=1), answer(5, to=1), question(6)),
            crawled(9, question(1), answer(5, to=1), deleted_question_ids=["q2", "q6"]),
        ],
    )
    assert set(stored(filled)) == {"q1", "a5", "q3"}


def test_an_older_export_undoes_nothing_but_adds_what_was_missing(home):
    newer = question(1, "malt", title="Edited", closed=True), answer(1, to=1, accepted=True)
    merge(home, [batch(*newer, question(9))])
    merged = merge(home, [batch(question(1, asker_name="Ann"), answer(1, to=1), question(2))])
    posts = stored(home)
    assert [posts["q1"][c] for c in ("category", "title", "closed")] == ["malt", "Edited", True]
    assert posts["a1"]["accepted"]
    assert posts["q1"]["asker_name"] == "Ann"
    assert (merged.new_questions, merged.skipped) == (1, {OUTDATED: 2})


def test_an_export_that_changed_nothing_still_outdates_earlier_ones(home):
    merge(home, [batch(question(1))])
    merge(home, [batch(question(1), question(9, "malt"))])
    merge(home, [batch(question(1, closed=True), question(5, "malt"))])
    assert not stored(home)["q1"]["closed"]


def test_an_older_export_does_not_bring_back_deleted_posts(filled):
    merge(filled, [crawled(9, question(1), deleted_question_ids=["q2"])])
    merged = merge(filled, [batch(*THREADS)])
    assert set(stored(filled)) == {"q1", "q3"}
    assert not merged.changed


def test_a_deletion_older_than_the_question_takes_none_of_its_answers(filled):
    merge(filled, [batch(question(1), seen_at=day(9))])
    assert merge(filled, [crawled(8, deleted_question_ids=["q1"])]) == Merged()


def test_a_post_from_the_far_future_does_not_freeze_the_home(home):
    merge(home, [batch(question(1), question(2, asked_at=day(90_000)))])
    merge(home, [batch(question(1, closed=True), question(3))])
    assert stored(home)["q1"]["closed"]


def test_a_deleted_account_loses_its_name_and_an_unaccepted_answer_its_time(home):
    first = answer(1, to=1, user_name="Ann", accepted=True, accepted_at=day(2))
    merge(home, [batch(question(1), first)])
    merge(home, [batch(answer(1, to=1, user_id=None), answer(5, to=1))])
    post = stored(home)["a1"]
    assert [post[c] for c in ("user_id", "user_name", "accepted_at")] == [None, None, None]


def another(post):
    """The post that a second site has under the same id."""
    time, author = (
        ("asked_at", "asker_id") if hasattr(post, "title") else ("answered_at", "user_id")
    )
    return replace(post, **{time: day(400), author: "stranger"})


@pytest.mark.parametrize(
    "strangers",
    [
        [*map(another, THREADS), question(50)],
        [question(1, asker_id="stranger", title="At the very same time")],
        [question(1, asked_at=day(400), asker_id=None, title=None)],
        [question(50), another(answer(1, to=50))],
    ],
    ids=["second site", "same times", "times alone", "answers alone"],
)
def test_another_community_is_refused_and_leaves_nothing(filled, strangers):
    before = contents(filled.path)
    with pytest.raises(YanswersError, match=r"not the community .* '[qa]1' .* own --home"):
        merge(filled, [batch(*strangers, checkpoints={"page": 2})], remember=SITE)
    assert contents(filled.path) == before


@pytest.mark.parametrize(
    "change",
    [
        {"asked_at": day(1) + timedelta(milliseconds=890), "title": "Edited"},
        {"asked_at": day(30)},
        {"asker_id": "merged account"},
    ],
)
def test_an_edit_is_not_taken_for_another_community(filled, change):
    assert merge(filled, [batch(question(1, **change), seen_at=day(40))]).updated_questions == 1


def test_a_few_colliding_ids_are_skipped_with_their_answers(filled):
    posts = [another(question(1)), answer(8, to=1), *THREADS[2:]]
    assert merge(filled, [batch(*posts)]) == Merged(skipped=Counter({COLLIDING: 2}))


def test_one_rewritten_post_does_not_stop_the_crawls_of_a_known_site(home):
    merge(home, [crawled(9, *THREADS)], remember=SITE)
    merged = merge(home, [crawled(500, another(question(3)), question(7))], remember=SITE)
    assert (merged.new_questions, merged.skipped) == (1, {COLLIDING: 1})


def test_checkpoints_and_the_site_are_stored_without_a_new_revision(filled):
    before = RawCrawl(filled)
    merge(filled, [Batch(checkpoints={"hops": 1, "malt": 1})], remember="discourse:old")
    merge(filled, [Batch(checkpoints={"hops": 2})], remember=SITE)
    raw = RawCrawl(filled)
    assert (raw.checkpoints, raw.sources) == ({"hops": 2, "malt": 1}, [SITE])
    assert (raw.revision, raw.fingerprint) == (before.revision, before.fingerprint)


def test_the_first_real_questions_replace_the_demo(home):
    merge(home, [batch(*THREADS)], made_up=True)
    merge(home, [crawled(9, deleted_question_ids=["q1"])], remember=SITE)
    assert RawCrawl(home).made_up
    assert len(stored(home)) == len(THREADS)

    merged = merge(home, [batch(another(question(1, "real")), answer(9, to=2))])
    assert set(stored(home)) == {"q1"}
    assert merged.changed == {"hops", "malt", "yeast", "real"}
    assert (RawCrawl(home).made_up, RawCrawl(home).revision) == (False, 2)


def test_the_demo_is_kept_out_of_a_real_home(filled):
    with pytest.raises(YanswersError, match="holds a real community"):
        merge(filled, [batch(question(70))], made_up=True)


def test_categories_narrow_a_source_and_follow_a_question_out(filled):
    posts = question(1, "Q&A"), answer(5, to=1), answer(6, to=2), question(7), question(8, "malt")
    merged = merge(filled, [batch(*posts)], categories=["hops"])
    assert set(stored(filled)) == {"q1", "a1", "a5", "q2", "a2", "q3", "q7"}
    assert not merged.skipped
    with pytest.raises(YanswersError, match=r"no category 'hopps'\. The nearest are 'hops'"):
        merge(filled, [batch(*posts)], categories=["hopps"])


def test_any_name_will_do_for_a_category_or_a_home(tmp_path):
    home = Home(tmp_path / "a [b]*" / "c=d")
    names = ["../../x", "Hops", "hops", "manifest.json", "啤酒", "a" * 500, " ", "a\0b"]
    merge(home, [batch(*(question(n, name) for n, name in enumerate(names)))])
    assert [stored(home)[f"q{n}"]["category"] for n in range(len(names))] == names


def categories(numbers):
    names = pl.Series(numbers).cast(pl.String)
    frame = pl.DataFrame({"question_id": names, "category": names}).with_columns(asked_at=day(1))
    return Batch(questions=conform_questions(frame))


def test_too_many_categories_are_refused_before_the_rest_is_read(home):
    def endless():
        yield categories(range(staging.MAX_CATEGORIES + 1))
        pytest.fail("read on past the limit")

    with pytest.raises(YanswersError, match="more than 20,000 categories"):
        merge(home, endless())
    assert not home.path.exists()


def test_stored_categories_count_towards_the_limit(filled):
    with pytest.raises(YanswersError, match="more than 20,000 categories"):
        merge(filled, [categories(range(staging.MAX_CATEGORIES - 2))])
