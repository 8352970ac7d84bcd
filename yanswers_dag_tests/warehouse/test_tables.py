import shutil
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from yanswers_dag.home import Home
from yanswers_dag.raw.merge import merge
from yanswers_dag.tables import ANSWERS, QUESTIONS
from yanswers_dag.warehouse.checks import run_check
from yanswers_dag.warehouse.database import FILE_NAME, TABLES, connect
from yanswers_dag_tests.building import build, build_tables
from yanswers_dag_tests.raw.posts import answer, batch, day, question

POSTS = (
    question(1, asker_id="ann", asker_name="Ann"),
    answer(1, to=1, user_id="bo", user_name="Bo", body="Crème", accepted=True),
    answer(2, to=1, user_id="cy", body="Chill it."),
    question(3, asker_id="bo", asker_name="Bob"),
    answer(3, to=3, user_id="cy", body=""),
    answer(4, to=3, user_id=None, body="Wait"),
    question(5, asker_id="ann"),
    # Neither the asker's reply nor a person's second one is an answer.
    answer(6, to=5, user_id="ann", body=""),
    answer(7, to=1, user_id="cy", body=""),
    question(6, "malt", asker_id=None),
    # Moved here from a duplicate, so older than its question.
    answer(5, to=6, user_id="bo", body=""),
    question(7, "yeast", asker_id=None),
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("tables") / "it's [a] home*")
    merge(home, [batch(*POSTS)])
    return build_tables(home)


def rows(build, query):
    with connect(build) as database:
        return database.sql(query).pl().rows()


def published_questions(home):
    with duckdb.connect(home.warehouse, read_only=True) as database:
        assert {name for (name,) in database.sql("SHOW TABLES").fetchall()} >= set(TABLES)
        return len(database.table("questions"))


def test_the_posts_keep_their_columns_and_types(built):
    with connect(built) as database:
        assert database.table("questions").pl().schema == QUESTIONS
        assert database.table("answers").pl().schema == ANSWERS
    assert [built.summary[table]["row_count"] for table in TABLES] == [5, 7, 3, 5, 5, 3, 4, 3]


def test_people_and_threads(built):
    people = rows(built, "SELECT user_id, name, status FROM people ORDER BY ALL")
    assert people == [("ann", "Ann", "active"), ("bo", "Bob", "active"), ("cy", None, "active")]
    waiting = rows(built, "SELECT question_id FROM threads WHERE status = 'waiting' ORDER BY ALL")
    assert waiting == [("q5",), ("q7",)]


def test_category_stats_worked_out_by_hand(built):
    # In hops, Ann, Bo and Cy asked (2, 1, 0) and answered (0, 1, 2): a cosine of 1/5.
    assert rows(built, "FROM category_stats") == [
        ("hops", 3, 4, 1, 2, 2, 2.0, (5 + 9 + 4) / 3, pytest.approx(1 / 5), 6),
        ("malt", 1, 1, 0, 0, 1, 1.0, None, None, 1),
        ("yeast", 1, 0, 1, 0, 0, 0.0, None, None, 0),
    ]


def test_user_stats_worked_out_by_hand(built):
    assert rows(built, "SELECT * EXCLUDE (hits_authority, expertise_rank) FROM user_stats") == [
        ("ann", "Ann", 2, 0, 0, pytest.approx(-(2**0.5)), day(1), day(6.5), None),
        ("bo", "Bob", 1, 2, 1, pytest.approx(3**-0.5), day(1.5), day(5.5), day(5.5)),
        ("cy", None, 0, 2, 0, pytest.approx(2**0.5), day(2.5), day(7.5), day(3.5)),
    ]
    # Links: Ann → Bo, Ann → Cy, Bo → Cy. Ranks are as 1 : 1 + 0.85/2 : 1.425 + 0.85 * 1.425.
    authority, rank = zip(
        *rows(built, "SELECT hits_authority, expertise_rank FROM user_stats"), strict=True
    )
    assert authority == pytest.approx([0, 0.381966, 0.618034])
    assert [score / rank[0] for score in rank] == pytest.approx([1, 1.425, 1.425 * 1.85])


def test_user_category_stats_worked_out_by_hand(built):
    assert rows(built, "FROM user_category_stats ORDER BY ALL") == [
        ("ann", "hops", 2, 0, 0, None),
        ("bo", "hops", 1, 1, 1, day(1.5)),
        ("bo", "malt", 0, 1, 0, day(5.5)),
        ("cy", "hops", 0, 2, 0, day(3.5)),
    ]


def test_sound_tables_pass_every_check(built):
    faults = built.summary["checks"]
    assert set(faults) == {"ids", "references", "times"}
    assert not any(any(counts.values()) for counts in faults.values())


@pytest.mark.parametrize(
    ("check", "damage", "fault"),
    [
        ("ids", "INSERT INTO questions FROM questions LIMIT 1", "repeated question ids: 1"),
        ("ids", "UPDATE answers SET answer_id = 'a1'", "repeated answer ids: 6"),
        ("ids", "UPDATE questions SET question_id = NULL", "questions without an id: 5"),
        ("ids", "UPDATE answers SET answer_id = '' WHERE accepted", "answers without an id: 1"),
        ("references", "DELETE FROM questions WHERE asker_id = 'bo'", "their question: 2"),
        ("references", "DELETE FROM category_stats", "category has no statistics: 5"),
        ("references", "DELETE FROM user_stats WHERE name = 'Bob'", "author has no statistics: 3"),
        ("times", "UPDATE questions SET asked_at = NULL", "without a time: 5"),
        ("times", "UPDATE questions SET asked_at = to_timestamp(0)", "1970 or before: 5"),
        ("times", "UPDATE answers SET answered_at = '2999-01-01'", "from the future: 7"),
        ("times", "UPDATE answers SET answered_at = '2001-01-01'", "threads explain: 7"),
    ],
)
def test_each_check_can_fail(built, tmp_path, check, damage, fault):
    with duckdb.connect(shutil.copy(built.path / FILE_NAME, tmp_path)) as database:
        database.execute(damage)
        found = run_check(database, check)
    assert not found.passed
    assert fault in found.description


def test_a_community_without_answers_or_people_has_tables(home):
    merge(home, [batch(question(1, asker_id=None))])
    summary = build_tables(home).summary
    assert [summary[table]["row_count"] for table in TABLES] == [1, 0, 0, 0, 1, 0, 0, 1]


def test_nothing_is_redone_unless_the_published_file_is_gone_and_old_builds_go(home):
    merge(home, [batch(*POSTS)])
    first = build_tables(home)
    before = home.warehouse.stat()
    assert build_tables(home).reused
    assert home.warehouse.stat().st_ino == before.st_ino
    home.warehouse.unlink()
    assert build_tables(home).reused
    assert published_questions(home) == 5

    for number in 10, 11:
        merge(home, [batch(question(number))])
        build_tables(home)
    assert not first.path.exists()


@contextmanager
def held_open(home):
    """Another process with the published file open for writing, and a way to give it SQL."""
    script = (
        "import duckdb, sys; database = duckdb.connect(sys.argv[1])\n"
        "for line in sys.stdin: print(database.execute(line).fetchall(), flush=True)\n"
        "database.close()"
    )
    command = [sys.executable, "-c", script, home.warehouse]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as user:

        def run(statement):
            print(statement, file=user.stdin, flush=True)
            return user.stdout.readline().strip()

        assert run("SELECT count(*) FROM questions") == "[(5,)]"
        yield user, run


@pytest.mark.parametrize("writes", ["before", "after"])
@pytest.mark.parametrize("ends", ["closes", "is killed"])
def test_someone_with_the_file_open_for_writing_stops_nothing(home, writes, ends):
    merge(home, [batch(*POSTS)])
    build_tables(home)
    with held_open(home) as (user, run):
        if writes == "before":
            run("CREATE TABLE mine AS SELECT 1")
            assert (home.path / "yanswers.duckdb.wal").exists()
        merge(home, [batch(question(10))])
        assert rows(build_tables(home), "SELECT count(*) FROM questions") == [(6,)]
        assert published_questions(home) == 6
        assert run("SELECT count(*) FROM questions") == "[(5,)]"
        if writes == "after":
            run("DELETE FROM questions")
        if ends == "is killed":
            user.kill()
    assert build_tables(home).reused
    assert published_questions(home) == 6
    if writes == "before":
        assert published(home, "FROM mine") == [(1,)]


def published(home, statement):
    with duckdb.connect(home.warehouse) as database:
        return database.execute(statement).fetchall()


def test_what_a_user_made_in_the_file_is_kept(home):
    merge(home, [batch(*POSTS)])
    build_tables(home)
    published(
        home,
        """CREATE SCHEMA "my own"; CREATE SEQUENCE numbers; CREATE MACRO twice(x) AS 2 * x;
        CREATE TABLE "my own".questions (id INT PRIMARY KEY DEFAULT nextval('numbers'), note TEXT);
        INSERT INTO "my own".questions (note) VALUES ('look');
        CREATE VIEW counted AS SELECT twice(count(*)) FROM questions""",
    )
    for number in 10, 11:
        merge(home, [batch(question(number))])
        build_tables(home)
        build(home, "question_features")
    assert published(home, 'FROM "my own".questions, counted') == [(1, "look", 14)]
    assert published(home, "SELECT count(*) FROM question_features") == [(7,)]


def test_a_table_made_through_a_connection_that_outlived_a_run_is_kept(home):
    merge(home, [batch(*POSTS)])
    build_tables(home)
    with held_open(home) as (_, run):
        merge(home, [batch(question(10))])
        build_tables(home)
        run("CREATE TABLE mine AS SELECT 7")
    build_tables(home)
    assert published(home, "FROM mine") == [(7,)] and published_questions(home) == 6
    assert not list(home.builds.glob("*.open"))


def test_a_file_that_is_no_database_is_set_aside(home):
    merge(home, [batch(*POSTS)])
    home.warehouse.write_text("my notes")
    build_tables(home)
    assert published_questions(home) == 5
    assert (home.path / "yanswers.unreadable").read_text() == "my notes"
