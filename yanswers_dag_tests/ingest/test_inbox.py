import os
import sys
import time

import pytest

from yanswers_dag.ingest.inbox import give_up, has_crawls, read_inbox
from yanswers_dag.ingest.outcome import Ingested, account_of
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.defs.support import write_new_threads
from yanswers_dag_tests.raw.posts import export, question


def drop(home, *names):
    for name in names:
        path = home.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")


def crawls_read(home, quiet_seconds=0):
    seen = []

    def read(path):
        seen.append(sorted(p.name for p in path.iterdir()) if path.is_dir() else [path.name])
        return Ingested()

    read_inbox(home, quiet_seconds, read)
    return sorted(seen)


def ingest_inbox(home):
    return read_inbox(home, 0, lambda path: ingest(home, [str(path)]))


def shelved(home, shelf):
    return sorted(path.name for path in (home.inbox / shelf).glob("*/*"))


def test_files_that_belong_together_are_one_crawl(home):
    drop(
        home, "Questions.csv", "Tags.csv", "answers.csv.gz", "may-questions.csv", "may-answers.csv"
    )
    drop(home, "x-Posts.xml", "x-Users.xml", "big.part1.gz", "big.part2.gz", "a.xml", "a.7z")
    drop(home, "export/one.xml", ".DS_Store", "site.7z.crdownload")
    assert crawls_read(home) == [
        ["Questions.csv", "Tags.csv", "answers.csv.gz"],
        ["a.7z"],
        ["a.xml"],
        ["big.part1.gz", "big.part2.gz"],
        ["may-answers.csv", "may-questions.csv"],
        ["one.xml"],
        ["x-Posts.xml", "x-Users.xml"],
    ]
    assert len(shelved(home, "done")) == 12
    assert not has_crawls(home, 0)


def test_a_file_that_was_just_written_waits_and_holds_up_no_other(home):
    drop(home, "new.xml")
    assert not has_crawls(home, 600)
    drop(home, "moved-in.xml")
    os.utime(home.inbox / "moved-in.xml", (0, 0))
    assert has_crawls(home, 600)


def test_a_run_waits_for_a_file_that_was_just_copied(home):
    drop(home, "new.xml")
    assert crawls_read(home, 0.3) == [["new.xml"]]


def test_a_file_from_a_clock_that_runs_ahead_is_read(home):
    drop(home, "new.xml")
    os.utime(home.inbox / "new.xml", (time.time() + 86_400,) * 2)
    assert has_crawls(home, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who is writing a file")
def test_a_stalled_copy_waits_with_its_other_half(home):
    drop(home, "questions.csv")
    with (home.inbox / "answers.csv").open("w"):
        assert crawls_read(home) == []
    assert crawls_read(home) == [["answers.csv", "questions.csv"]]


@pytest.mark.parametrize("arriving", [".questions.csv.Xy12ab", "questions.csv.part"])
def test_one_half_waits_while_the_other_has_a_temporary_name(home, arriving):
    drop(home, "answers.csv", arriving)
    assert not has_crawls(home, 0)


def test_a_bad_file_is_set_aside_with_the_reason_and_blocks_nothing(home):
    write_new_threads(home.inbox, ["hops", "malt"])
    (home.inbox / "a-dump.xml").write_text("<posts><row Id=")

    account = account_of(ingest_inbox(home))

    assert (account["new_questions"], account["new_answers"]) == (2, 2)
    assert set(RawCrawl(home).categories) == {"hops", "malt"}
    assert shelved(home, "done") == ["answers.csv", "questions.csv"]
    [bad] = (home.inbox / "rejected").glob("*/a-dump.xml")
    assert str(bad) in bad.parent.with_suffix(".reason.txt").read_text()


@pytest.mark.parametrize("has_posts", [False, True])
def test_answers_that_come_before_their_questions_wait_for_them(home, tmp_path, has_posts):
    if has_posts:
        ingest(home, [str(write_new_threads(tmp_path / "earlier", ["malt"]))])
    export = write_new_threads(tmp_path / "export", ["hops"])
    home.inbox.mkdir(parents=True)
    for name in ("answers.csv", "questions.csv"):
        assert shelved(home, "done") == [] and not has_crawls(home, 0)
        (export / name).rename(home.inbox / name)
        ingest_inbox(home)
    assert RawCrawl(home).categories["hops"].answers == 1
    assert shelved(home, "done") == ["answers.csv", "questions.csv"]


def test_answers_whose_questions_never_come_are_rejected(home, monkeypatch):
    (write_new_threads(home.inbox, ["hops"]) / "questions.csv").unlink()
    ingest_inbox(home)
    monkeypatch.setattr("yanswers_dag.ingest.inbox.EARLY_SECONDS", 0)
    assert has_crawls(home, 0)
    ingest_inbox(home)
    assert shelved(home, "rejected") == ["answers.csv"] and not has_crawls(home, 0)


def die_reading(home):
    def read(_path):
        raise MemoryError

    with pytest.raises(MemoryError):
        read_inbox(home, 0, read)


def test_the_crawl_that_a_run_died_on_is_read_by_the_next(home):
    drop(home, "a.xml")
    die_reading(home)
    assert has_crawls(home, 600)
    assert crawls_read(home) == [["a.xml"]]


def test_giving_up_sets_aside_only_the_crawl_that_runs_die_on(home):
    drop(home, "a.xml", "b.xml")
    die_reading(home)
    give_up(home, time.time() + 1, "It is too much.")
    assert shelved(home, "rejected") == ["a.xml"]
    assert crawls_read(home) == [["b.xml"]]


def test_giving_up_spares_what_came_after_the_failed_run(home):
    drop(home, "a.xml")
    give_up(home, time.time() - 60, "It is too much.")
    assert crawls_read(home) == [["a.xml"]]


def test_a_crawl_that_breaks_its_reader_is_set_aside(home):
    drop(home, "a.xml")
    read_inbox(home, 0, lambda path: int(path.read_text()))
    assert shelved(home, "rejected") == ["a.xml"]


def test_advice_to_run_a_crawl_as_a_correction_says_where_it_now_is(home, tmp_path, caplog):
    ingest(home, [export(tmp_path / "export", question(1), question(2))])
    home.inbox.mkdir()
    export(home.inbox / "fixes", question(1, closed=True))
    ingest_inbox(home)
    [done] = home.inbox.glob("done/*/fixes")
    assert f"run --correction {done} " in caplog.text
