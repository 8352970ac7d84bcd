"""One home is built and forgotten in once. The tests then look at it from each side."""

import shutil
from datetime import UTC, datetime

import duckdb
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from yanswers_dag import Router
from yanswers_dag.cli import main
from yanswers_dag.community.wishes import WishStore
from yanswers_dag.errors import YanswersError
from yanswers_dag.forgetting.files import erase_from_people_file
from yanswers_dag.forgetting.person import find_subject
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.invitations.record import Attempt, Record
from yanswers_dag.posts import Person
from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.merge import merge
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.raw.posts import answer, batch, contents, crawled, export, question, stored

ID, NAME, OLD_NAME, WORD = "u90417", "Quillonia", "Marrowby", "zymurgle"
TRACES = (ID, NAME, OLD_NAME, WORD, "q@mail.example")


def her_answer(number, to, name=NAME, **more):
    return answer(number, to, **{"user_id": ID, "user_name": name, "body": f"Add {WORD}."} | more)


HER_QUESTION = question(
    20, asker_id=ID, asker_name=NAME, title=f"Why {WORD}?", url=f"https://f.example/why-{WORD}/20"
)
OTHERS = [*map(question, range(10)), *(answer(n, to=n, user_id=f"user{n % 2}") for n in range(10))]
OTHERS += [answer(20, to=20, user_id="user1")]
HERS = [HER_QUESTION, her_answer(10, 0, OLD_NAME), *(her_answer(10 + n, n) for n in range(1, 9))]


def command(home, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DAGSTER_HOME", "DAGSTER_DISABLE_TELEMETRY"):
            patch.setenv(name, "")
        return CliRunner().invoke(main, [*arguments, "--home", str(home.path)], **options)


def traces(home):
    """Where any of them is: in a file's bytes, or in a value of a Parquet, DuckDB or NumPy file."""
    found = set()
    for path in filter(lambda path: path.is_file(), home.path.rglob("*")):
        pieces = [path.read_bytes()]
        if path.suffix == ".parquet":
            pieces.append(str(pl.read_parquet(path, hive_partitioning=False).rows()).encode())
        elif path.suffix == ".duckdb":
            with duckdb.connect(path, read_only=True) as database:
                for (table,) in database.sql("SHOW TABLES").fetchall():
                    pieces.append(str(database.table(table).pl().rows()).encode())
        elif path.suffix == ".npz":
            with np.load(path) as arrays:
                pieces += [array.tobytes() for array in arrays.values()]
        content = b"".join(pieces).lower()
        spellings = (t.lower().encode(code) for t in TRACES for code in ("utf-8", "utf-32-le"))
        if any(spelling in content for spelling in spellings):
            found.add(path.relative_to(home.path).parts[0])
    return found


@pytest.fixture(scope="module")
def forgotten(tmp_path_factory):
    """The home, its posts and traces beforehand, and what the command said."""
    home = Home(tmp_path_factory.mktemp("forget") / "home")
    home.inbox.mkdir(parents=True)
    home.settings_file.write_text("[pipeline]\ninbox_quiet_seconds = 0\n[cascade]\nclusters = [2]")
    home.people_file.write_text(f"user_id,daily_cap,email\nuser1,2,\n{NAME},1,q@mail.example\n")
    export(home.inbox / "all", *OTHERS, *HERS)
    export(home.inbox / "without her", question(21))
    (home.inbox / "notes.csv").write_text(f"who,what\n{NAME},{WORD}\n")
    Journal(home).append([], [her_answer(30, 9)])
    assert command(home, "run").exit_code == 0
    account = Person(user_id=ID, status="suspended", url=f"https://f.example/u/{NAME}")
    merge(home, [crawled(40, her_answer(11, 1, body=f"More {WORD}."), people=[account])])
    Journal(home).append([], [her_answer(31, 21)])
    export(home.inbox / "waiting", question(22), her_answer(32, 22))
    Record(home).claim([Attempt("q21", ID, NAME, 1, datetime.now(UTC))])
    WishStore(home).ask_less(ID)
    with duckdb.connect(home.warehouse) as database:
        database.execute("CREATE TABLE mine AS SELECT 1 AS one")

    before = stored(home), traces(home), contents(home.raw)
    assert command(home, "forget", OLD_NAME, input="n\n").exit_code == 1
    assert contents(home.raw) == before[2]
    result = command(home, "forget", OLD_NAME.upper(), input="y\n")
    assert result.exit_code == 0, result.output
    return home, *before[:2], result.output


def test_no_byte_and_no_value_of_the_person_is_left(forgotten):
    home, _, before, _ = forgotten
    assert before >= {"raw", "builds", "inbox", "reports", "dagster", "yanswers.duckdb"}
    assert before >= {"posted.sqlite", "invitations.sqlite", "wishes.sqlite", "people.csv"}
    assert traces(home) == set()


def test_everyone_elses_posts_stay_and_hers_still_count(forgotten):
    home, before, _, output = forgotten
    after = stored(home)
    assert after.keys() == before.keys() | {"q22", "a31", "a32"}
    assert all(after[id_] == post for id_, post in before.items() if ID not in post.values())
    assert [after["a11"][column] for column in ("user_id", "body")] == [None, ""]
    with duckdb.connect(home.warehouse, read_only=True) as database:
        assert database.sql("SELECT sum(answers) FROM category_stats").fetchall() == [(23,)]
        assert database.sql("FROM mine").fetchall() == [(1,)]
    assert {one.user_id for one in Router.load(home).route(question(50))} == {"user0", "user1"}
    assert home.people_file.read_text() == "user_id,daily_cap,email\nuser1,2,\n"
    assert [path.name for path in home.inbox.glob("done/*/*")] == ["without her"]
    assert all(words in output for words in ("1 question and 11 answers", "backups", "mentions"))


def test_no_source_brings_her_back(forgotten, home, tmp_path):
    shutil.copytree(forgotten[0].path, home.path)
    unsigned = [her_answer(n, 2, None, user_id=None) for n in (12, 32)]
    Journal(home).append([], [her_answer(33, 3), *unsigned])
    assert traces(home) == set()
    ingest(home, [export(tmp_path / "later", *OTHERS, *HERS, question(60))])
    signed = her_answer(34, 4, user_id=None)
    merge(home, [batch(signed, people=[Person(user_id=ID, name=NAME, status="suspended")])])
    merge(home, [batch(her_answer(33, 3, None, user_id=None), question(61))])
    assert {"a33", "a34"} <= stored(home).keys()
    assert traces(home) == set()
    assert find_subject(home, NAME) is find_subject(home, ID) is None

    merge(home, [batch(answer(35, to=5, user_name=NAME))])
    assert stored(home)["a35"]["user_name"] == NAME


def test_a_router_that_observes_her_does_not_name_her(forgotten):
    router = Router.load(forgotten[0])
    router.observe(her_answer(40, 5))
    assert {one.user_id for one in router.route(question(50), k=None)} == {"user0", "user1"}


def test_forgetting_in_the_demo_erases_nobody_in_the_community_that_follows(home):
    merge(home, [batch(question(1))], made_up=True)
    Forgotten(home).add(user_id=["asker1"], question_id=["q1"])
    merge(home, [batch(question(1))])
    assert stored(home)["q1"]["title"] == "Title 1"


def test_a_name_must_mean_one_person(home):
    merge(home, [batch(question(1, asker_name="Sam"), answer(1, to=1, user_name="sam"))])
    with pytest.raises(YanswersError, match=r"Several people .* asker1, user1\. Give the id"):
        find_subject(home, "Sam")
    with pytest.raises(YanswersError, match=r"Nobody .* 'Sal'"):
        find_subject(home, "Sal")
    assert RawCrawl(home).revision == 1


def test_someone_on_a_mailing_list_is_found_by_their_address(home, tmp_path):
    mails = (
        f"From {user} at example.org  Mon Mar  4 09:00:00 2024\nFrom: {user} at example.org\n"
        f"Date: Mon, 4 Mar 2024 09:0{n}:00 +0000\nSubject: Mash {n}?\nMessage-ID: <{n}@x>\n\nHow?\n"
        for n, user in enumerate(["ann", "san", "san"])  # Two that an archive would garble alike.
    )
    (tmp_path / "list.mbox").write_text("\n".join(mails))
    ingest(home, [str(tmp_path / "list.mbox")])
    found = (find_subject(home, f"{user}@example.org") for user in ("Ann", "san"))
    assert [sum(map(len, subject.post_ids.values())) for subject in found] == [1, 2]


def test_other_peoples_wishes_stay_as_they_were_saved(home):
    merge(home, [batch(question(1, asker_id="5"), answer(1, to=1, user_id="6"))])
    kept = "user_id;opted_out;daily_cap\r\n6;yes;5\r\n"
    home.people_file.write_bytes(f"{kept}5;;2\r\n".encode("utf-16"))
    assert list(erase_from_people_file(home, find_subject(home, "5"))) == []
    assert home.people_file.read_bytes() == kept.encode("utf-16")
