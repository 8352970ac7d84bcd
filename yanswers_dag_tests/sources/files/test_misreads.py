"""Files that could be read wrongly without a word."""

import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yanswers_dag import YanswersError
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.settings.files import COLUMNS
from yanswers_dag.sources.files.cleaning import columns
from yanswers_dag.sources.files.parsers import streams
from yanswers_dag.sources.files.parsers.json_records import json_records
from yanswers_dag.sources.files.path import source_files
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.sources.files.reading import read, rows, write, zipped

QUESTIONS = "question_id,asked_at,asker_id\n1,2024-03-04,7\n"
ANSWERS = "answer_id,question_id,user_id,answered_at\n21,1,11,2024-03-05\n"


def with_column(table, name, value):
    header, row = table.split()
    return f"{header},{name}\n{row},{value}\n"


def test_near_names_are_read_and_the_rest_are_named(tmp_path, caplog):
    header = "question_id,asked_at,user_id,subject,text,is_closed,private,accepted_answer_id,score"
    write(tmp_path / "questions.csv", f"{header}\n1,2024-03-04,7,Hops,Which?,true,true,21,3")
    write(tmp_path / "answers.csv", with_column(ANSWERS, "username", "mira"))
    with caplog.at_level("INFO"):
        found = read(tmp_path)
    assert found.questions.select("asker_id", "title", "body", "closed", "restricted").rows() == [
        ("7", "Hops", "Which?", True, True)
    ]
    assert found.answers.select("user_name", "accepted").rows() == [("mira", True)]
    assert "private as restricted" in caplog.text and "not read: score" in caplog.text


@pytest.mark.parametrize(
    ("name", "private", "public"),
    [
        ("Is Private", "1", "0"),
        ("public", "no", "yes"),
        ("visibility", "members", "Public"),
        ("archetype", "private_message", "regular"),
        ("status", "Private", "answered"),
        ("restricted,hidden", "no,yes", "no,no"),
    ],
)
def test_each_way_to_say_private(tmp_path, name, private, public):
    for value in private, public:
        path = write(tmp_path / "questions.csv", with_column(QUESTIONS, name, value))
        assert read(path).questions["restricted"].item() == (value == private)


@pytest.mark.parametrize(
    ("name", "value"),
    [("is_deleted", "1"), ("deleted_at", "2024-03-06"), ("state", "Spam"), ("type", "article")],
)
def test_each_way_to_say_that_it_is_no_live_question(tmp_path, name, value):
    path = write(tmp_path / "q.csv", with_column(QUESTIONS, name, value) + "2,2024-03-04,7,")
    assert read(path).questions["question_id"].to_list() == ["2"]


def test_a_column_that_may_say_private_must_be_settled(tmp_path):
    path = write(tmp_path / "questions.csv", with_column(QUESTIONS, "staff_only", "yes"))
    with pytest.raises(
        YanswersError, match=r'restricted = "staff_only" if it does, or restricted = ""'
    ):
        read(path)
    for name in "staff_only", "":
        assert read(path, questions={"restricted": name}).questions["restricted"][0] == bool(name)


@pytest.mark.parametrize(
    ("more", "name"), [({"staff_only": True}, "staff_only"), ({"a": {"private": 1}}, "a.private")]
)
def test_so_must_a_second_or_a_nested_one(tmp_path, more, name):
    record = {"question_id": 1, "asked_at": "2024-03-04", "hidden": False} | more
    path = write(tmp_path / "questions.json", json.dumps([record]))
    with pytest.raises(
        YanswersError, match=rf'= \["hidden", "{name}"\] if it .* = \["hidden"\] if'
    ):
        read(path)
    for names in ["hidden", name], ["hidden"]:
        found = read(path, questions={"restricted": names})
        assert found.questions["restricted"].item() == (name in names)


def test_a_topic_whose_first_post_is_private_is_restricted(tmp_path):
    write(tmp_path / "topics.csv", QUESTIONS + "2,2024-03-04,7\n")
    header = "thread_id,post_number,posted_at,user_id,body,private"
    write(tmp_path / "posts.csv", f"{header}\n1,1,2024-03-04,7,Mine,yes\n2,1,2024-03-04,7,Ours,no")
    assert read(tmp_path).questions.select("body", "restricted").rows() == [
        ("Mine", True),
        ("Ours", False),
    ]


def test_what_a_file_does_not_say_changes_nothing_in_the_home(home, tmp_path):
    header = "question_id,asked_at,private"
    first = f"{header},closed,pinned\n1,2024-03-04,yes,yes,yes\n2,2024-03-04,yes,no,no"
    second = f"{header},status\n1,2024-03-04,,seen\n2,2024-03-04,no,closed\n3,2024-03-09,,"
    for name, text in ("first.csv", first), ("second.csv", second):
        ingest(home, [str(write(tmp_path / name, text))])
    stored = RawCrawl(home).questions().sort("question_id").select("restricted", "closed", "pinned")
    assert stored.collect().rows() == [(True,) * 3, (False, True, False), (False,) * 3]


def test_a_json_field_that_only_a_late_record_has_is_read(tmp_path):
    records = [{"question_id": n, "asked_at": "2024-03-04"} for n in range(1500)]
    records[-1]["private"] = True
    assert read(write(tmp_path / "q.json", json.dumps(records))).questions["restricted"].sum() == 1


@pytest.mark.parametrize("shape", [columns.QUESTIONS, columns.ANSWERS, columns.POSTS])
def test_the_settings_can_map_every_column(shape):
    assert set(COLUMNS[shape.name].split()) == set(shape.names)


@pytest.mark.parametrize("source", ["questions.csv", "."])
@pytest.mark.parametrize(
    ("name", "content"),
    [("answers.csv", ANSWERS), ("Answers.zip", zipped({"a.csv": ANSWERS}))],
    ids=["csv", "zip"],
)
def test_the_answers_beside_the_questions_are_read(tmp_path, source, name, content):
    write(tmp_path / "questions.csv", QUESTIONS)
    assert write(tmp_path / name, content) in source_files(tmp_path / source)
    assert len(read(tmp_path / source).answers) == 1


def test_subfolders_are_read_but_not_a_home_among_them(tmp_path):
    wanted = [write(tmp_path / "2024/a/answers.csv", ANSWERS)]
    wanted += [write(tmp_path / "2024/questions.csv", QUESTIONS)]
    for other in "data/raw", "data/builds", ".git", "__MACOSX":
        write(tmp_path / other / "questions.csv", QUESTIONS.replace("1,", "2,"))
    (tmp_path / "2024" / "up").symlink_to(tmp_path)
    assert source_files(tmp_path) == wanted
    assert [len(posts) for posts in rows(read(tmp_path))] == [1, 1, 0]


def test_parquet_in_a_zip(tmp_path):
    pl.read_csv(QUESTIONS.encode()).write_parquet(path := tmp_path / "q.parquet")
    archive = write(tmp_path / "export.zip", zipped({"q.parquet": path.read_bytes()}))
    assert rows(read(archive)) == rows(read(path))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"[Content_Types].xml": "<a/>"}), "Excel workbook"),
        (zipped({"photo.png": ""}), "holds no CSV"),
        (zipped({"inner.zip": zipped({"a.csv": ANSWERS})}), "inside another archive"),
        (zipped({"a.csv": ANSWERS}, method=0).replace(b"21,1", b"22,1"), "damaged"),
    ],
    ids=["workbook", "no data", "nested", "damaged"],
)
def test_a_zip_of_answers_that_cannot_be_read_is_not_passed_over(tmp_path, content, message):
    write(tmp_path / "questions.csv", QUESTIONS)
    write(tmp_path / "answers.zip", content)
    with pytest.raises(YanswersError, match=rf"(?s)answers\.zip.*{message}"):
        read(tmp_path)


STRAY = (
    'question_id,asked_at,title\n1,2024-03-04,"Dense\n2,2024-03-05,Hops\n3,2024-03-06,A tin of 9"\n'
)


def test_stray_quotes_swallow_no_rows(tmp_path):
    tabs = STRAY.replace(",", "\t") + '4\t2024-03-07\t"A ""hot"" mash"\n5\t2024-03-08\t"Dry" hops'
    titles = read(write(tmp_path / "q.tsv", tabs)).questions["title"].to_list()
    assert titles == ['"Dense', "Hops", 'A tin of 9"', 'A "hot" mash', '"Dry" hops']
    with pytest.raises(YanswersError, match="line 2: a quote is not closed"):
        read(write(tmp_path / "q.csv", STRAY))


@pytest.mark.parametrize(
    ("row", "what"),
    [
        ("21,1,11,2024-03-09", "time"),
        ("21,2,11,2024-03-05", "question"),
        ("21,1,9,2024-03-05", "author"),
    ],
)
def test_an_id_that_two_posts_share_is_refused(tmp_path, row, what):
    path = write(tmp_path / "answers.csv", ANSWERS + row)
    with pytest.raises(
        YanswersError, match=f"line 3: the answer '21' .*line 2, with another {what}"
    ):
        read(path)
    by_all = {"answer_id": ["answer_id", "question_id", "user_id", "answered_at"]}
    assert read(path, answers=by_all).answers["answer_id"].n_unique() == 2


def test_a_later_copy_of_a_post_may_differ(tmp_path):
    write(tmp_path / "march.csv", with_column(ANSWERS, "body", "Warm it"))
    write(tmp_path / "may.csv", with_column(ANSWERS.replace(",11,", ",ghost,"), "body", "Wait"))
    assert read(tmp_path).answers["body"].to_list() == ["Warm it", "Wait"]


VALUES = st.recursive(
    st.none() | st.floats(allow_nan=False) | st.text('a"\\ \n]é🍺'), st.lists, max_leaves=5
)


@given(
    st.lists(st.dictionaries(st.text("a}"), VALUES, max_size=3), max_size=4),
    st.sampled_from([None, 1]),
    st.integers(1, 40),
)
def test_json_reads_the_same_wherever_its_chunks_end(tmp_path_factory, records, indent, size):
    path = write(tmp_path_factory.mktemp("json") / "a.json", json.dumps(records, indent=indent))
    text = path.read_text()

    class Chunked(streams.InputFile):
        def chunks(self):
            return (text[at : at + size] for at in range(0, len(text), size))

    assert [record.fields for record in json_records(Chunked.at(path))] == records


@pytest.mark.parametrize("form", ["[{}]", "{}\n{{}}"])
def test_half_an_emoji_costs_no_post(tmp_path, form):
    record = {"question_id": 1, "asked_at": "2024-03-04", "title": "\ud83c🍺 \\ud83c"}
    path = write(tmp_path / "q.json", form.format(json.dumps(record)))
    assert read(path).questions["title"].item() == "🍺 \\ud83c"
