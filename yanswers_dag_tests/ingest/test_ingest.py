import logging
import shutil
import subprocess
import sys

import pytest

from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.merge import merge
from yanswers_dag.raw.merged import COLLIDING, REPEATED, Merged
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.raw.posts import answer, batch, contents, day, export, question, stored

THREADS = (question(1), answer(1, to=1), question(2, "Malt & Grain"), answer(2, to=2))
OTHER_SITE = (question(1, asked_at=day(400), asker_id="stranger"), question(8))


@pytest.fixture
def source(tmp_path):
    return export(tmp_path / "export", *THREADS)


def test_a_home_with_nothing_gets_the_demo_until_a_real_source_comes(home, source):
    assert ingest(home, categories=["hops"]).merged.new_questions == 3000
    assert RawCrawl(home).made_up
    assert ingest(home).merged == ingest(home, ["demo"], ["hops"]).merged == Merged()

    Journal(home).append([question(-1)], [])
    assert ingest(home).merged.new_questions == 1
    assert RawCrawl(home).made_up

    Journal(home).append([question(-2)], [])
    ingest(home, [source])
    assert ingest(home).merged == Merged()
    assert set(stored(home)) == {"q1", "a1", "q2", "a2"}
    assert not RawCrawl(home).made_up
    with pytest.raises(YanswersError, match="holds a real community"):
        ingest(home, ["demo"])


def test_an_unchanged_file_is_not_read_and_costs_no_data_library(home, source):
    ingest(home, [source])
    before = contents(home.path)
    script = (
        "import sys; from yanswers_dag.home import Home\n"
        "from yanswers_dag.ingest.sources import ingest\n"
        "ingest(Home.find(sys.argv[1]), sys.argv[2:]); assert 'polars' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, home.path, source], check=True)
    assert contents(home.path) == before


def test_a_file_is_read_again_if_it_or_its_settings_change(home, source, tmp_path):
    ingest(home, [source])
    export(tmp_path / "export", *THREADS, answer(3, to=1, body="<b>Cold</b>"))
    assert ingest(home, [source]).merged == Merged({"hops"}, new_answers=1)
    home.settings_file.write_text("[files]\nhtml_bodies = true")
    ingest(home, [source])
    assert stored(home)["a3"]["body"] == "Cold"


def test_a_file_is_read_again_once_its_answers_may_have_questions(home, tmp_path, caplog):
    early = export(tmp_path / "early", question(1), answer(2, to=2))
    ingest(home, [early])
    with caplog.at_level(logging.INFO):
        ingest(home, [early])
    assert "has not changed" in caplog.text
    ingest(home, [export(tmp_path / "late", question(2))])
    assert ingest(home, [early]).merged.new_answers == 1


def test_one_category_of_a_file_can_be_taken_and_the_rest_later(home, source):
    ingest(home, [source], ["Malt & Grain"])
    assert set(stored(home)) == {"q2", "a2"}
    assert ingest(home, [source]).merged.changed == {"hops"}


def test_a_file_is_read_again_for_a_category_but_not_unasked(home, source, tmp_path):
    ingest(home, [source])
    export(tmp_path / "export", *THREADS, answer(3, to=1), answer(4, to=2))
    assert ingest(home).merged == Merged()
    key = partition_key("Malt & Grain")
    assert ingest(home, categories=[key]).merged == Merged({key}, new_answers=1)
    (tmp_path / "export").rename(tmp_path / "moved")
    assert ingest(home, categories=["hops"]).merged == Merged()
    with pytest.raises(YanswersError, match="no category 'hop'"):
        ingest(home, categories=["hop"])


def test_a_repeated_id_is_counted_and_its_last_row_wins(home, tmp_path):
    twice = export(tmp_path / "twice", question(1), question(1, title="Edited"), answer(1, to=1))
    assert ingest(home, [twice]).merged.skipped == {REPEATED: 1}
    assert stored(home)["q1"]["title"] == "Edited"


RICH = (
    question(
        1, tags=["ipa"], body="Why?", asker_name="Ann", url="https://f.example/1", closed=True
    ),
    question(2, restricted=True),
    answer(1, to=1, user_name="Bo", accepted=True, accepted_at=day(2)),
)
OPTIONAL = ["asker_id", "category", "title", "body", "asker_name", "url", "closed", "restricted"]
OPTIONAL += ["accepted", "accepted_at", "user_name"]


@pytest.mark.parametrize("lacking", [OPTIONAL, [*OPTIONAL, "tags"]], ids=["tags", "no tags"])
@pytest.mark.parametrize("order", [1, -1], ids=["rich first", "poor first"])
def test_a_poorer_source_wipes_nothing(home, tmp_path, lacking, order):
    rich = export(tmp_path / "rich", *RICH)
    poor = export(tmp_path / "poor", *RICH, question(9), without=lacking)
    for source in [rich, poor][::order]:
        ingest(home, [source])
    posts = stored(home)
    for post, id_ in zip(RICH, ["q1", "q2", "a1"], strict=True):
        for column in OPTIONAL:
            assert not getattr(post, column, None) or posts[id_][column] == getattr(post, column)


def test_a_newer_source_can_reopen_a_question_and_retag_one(home, tmp_path):
    old = question(1, tags=["ipa"], closed=True), answer(1, to=1)
    new = question(1, tags=["stout"]), answer(2, to=1)
    ingest(home, [export(tmp_path / "old", *old, without=["category"])])
    ingest(home, [export(tmp_path / "new", *new, without=["category"])])
    assert (stored(home)["q1"]["category"], stored(home)["q1"]["closed"]) == ("stout", False)


def bad_sources(tmp_path):
    (tmp_path / "notes.csv").write_text("milk,eggs\n1,2\n")
    return {
        "no such file": str(tmp_path / "missing"),
        "notes.csv": str(tmp_path / "notes.csv"),
        "no post that the home can use": export(tmp_path / "orphans", answer(5, to=77)),
        "not the community": export(tmp_path / "other", *OTHER_SITE),
    }


def test_a_bad_source_leaves_the_home_as_it_was_even_after_a_good_one(home, source, tmp_path):
    home = type(home)(home.path / "two" / "deep")
    bad = bad_sources(tmp_path)
    for message, path in bad.items():
        with pytest.raises(YanswersError, match=message):
            ingest(home, [source, path])
        assert not (tmp_path / "home").exists()

    ingest(home, [source])
    before = contents(home.path)
    more = export(tmp_path / "more", question(30, "yeast"))
    for message, path in bad.items():
        with pytest.raises(YanswersError, match=message):
            ingest(home, [more, path])
        assert contents(home.path) == before
    assert ingest(home, [more]).merged.new_questions == 1


def test_posted_posts_are_merged_once_and_update_only_what_they_say(home, tmp_path):
    ingest(home, [export(tmp_path / "rich", *RICH)])
    journal = Journal(home)
    journal.append([question(2, None, asker_id=None, closed=True)], [answer(5, to=2)])
    assert ingest(home).merged == Merged({"hops"}, new_answers=1, updated_questions=1)
    post = stored(home)["q2"]
    assert [post[c] for c in ("asker_id", "closed", "restricted")] == ["asker2", True, True]
    assert journal.missing_from(RawCrawl(home).revision) == []


def test_a_posted_post_with_anothers_id_blocks_nothing(home, source):
    ingest(home, [source])
    Journal(home).append(OTHER_SITE, [])
    assert ingest(home).merged == Merged({"hops"}, new_questions=1, skipped={COLLIDING: 1})
    assert Journal(home).pending() == []


@pytest.mark.parametrize("has_backup", [True, False])
def test_posted_posts_come_back_to_a_restored_or_rebuilt_raw_crawl(
    home, source, tmp_path, has_backup
):
    ingest(home, [source])
    backup = shutil.copytree(home.raw, tmp_path / "backup")
    Journal(home).append([question(5)], [answer(5, to=5)])
    ingest(home)
    shutil.rmtree(home.raw)
    if has_backup:
        backup.rename(home.raw)
    ingest(home, [source])
    assert set(stored(home)) == {"q1", "a1", "q2", "a2", "q5", "a5"}


def test_posts_sent_to_the_demo_stay_out_though_the_run_that_replaced_it_died(home, source):
    merge(home, [batch(question(-1))], made_up=True)
    Journal(home).append([question(-2)], [])
    ingest(home)
    Journal(home).append([question(-3)], [])
    merge(home, [batch(*THREADS)])
    Journal(home).append([question(5)], [])
    ingest(home)
    assert set(stored(home)) == {"q1", "a1", "q2", "a2", "q5"}

    shutil.rmtree(home.raw)
    ingest(home, [source])
    assert set(stored(home)) == {"q1", "a1", "q2", "a2", "q5"}


def test_the_community_changes_only_with_the_demos_end_or_a_new_raw_crawl(home, source):
    merge(home, [batch(question(-1))], made_up=True)
    demo = RawCrawl(home).community
    ingest(home, [source])
    real = RawCrawl(home).community
    merge(home, [batch(question(5))])
    assert RawCrawl(home).community == real
    shutil.rmtree(home.raw)
    ingest(home, [source])
    assert len({demo, real, RawCrawl(home).community}) == 3


def test_two_real_sites_do_not_mix(home, shared):
    merged = ingest(home, [str(shared / "data/native/beer.stackexchange.com.7z")]).merged
    assert (merged.new_questions, merged.new_answers) == (1029, 2277)
    with pytest.raises(YanswersError, match="not the community"):
        ingest(home, [str(shared / "data/onstartups")])
