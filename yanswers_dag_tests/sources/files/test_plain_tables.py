import csv
import gzip
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from yanswers_dag import Answer, Question, YanswersError
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.demo import demo_batch
from yanswers_dag.sources.files.parsers.delimited import read_table
from yanswers_dag.sources.files.read import read_files
from yanswers_dag.tables import Batch
from yanswers_dag_tests.sources.files.reading import read, rows, utc, write

QUESTIONS = [
    ["question_id", "asked_at", "asker_id", "tags", "title", "body", "closed"],
    ["7", "2021-03-04T05:06:07Z", "007", "hops,ipa", "Café; IPA?", 'Flat, "thin".\nWhy?', "false"],
    ["8", "2021-03-05T00:00:00Z", "", "", "Yeast", "", "true"],
]
ANSWERS = [
    ["answer_id", "question_id", "user_id", "answered_at", "accepted"],
    ["1", "7", "12", "2021-03-04T06:00:00Z", "true"],
    ["2", "7", "", "2021-03-04T07:00:00Z", "false"],
]
CLEAN = rows(
    Batch.of(
        [
            Question(
                question_id="7",
                asked_at=utc(2021, 3, 4, 5, 6, 7),
                asker_id="007",
                category="hops",
                tags=["hops", "ipa"],
                title="Café; IPA?",
                body='Flat, "thin".\nWhy?',
            ),
            Question(question_id="8", asked_at=utc(2021, 3, 5), title="Yeast", closed=True),
        ],
        [
            Answer(
                answer_id="1",
                question_id="7",
                user_id="12",
                answered_at=utc(2021, 3, 4, 6),
                accepted=True,
            ),
            Answer(answer_id="2", question_id="7", user_id=None, answered_at=utc(2021, 3, 4, 7)),
        ],
    )
)


def as_csv(table, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(table)
    return text.getvalue()


def as_json_lines(table):
    records = ({k: v for k, v in zip(table[0], row, strict=True) if v} for row in table[1:])
    return "".join(json.dumps(record) + "\n" for record in records)


def renamed(table, rename):
    return [[rename(name) for name in table[0]], *table[1:]]


def folder_of(path, save=as_csv, suffix="csv"):
    write(path / f"questions.{suffix}", save(QUESTIONS))
    write(path / f"answers.{suffix}", save(ANSWERS))
    return path


ANY_TEXT_FILE = {
    "clean": lambda text: text,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "blank lines": lambda text: f"\n{text}  \n\n",
    "no last newline": lambda text: text.rstrip(),
    "no-break spaces": lambda text: text.replace(" IPA", "\xa0IPA"),
    "accent apart": lambda text: text.replace("é", "e\u0301"),
}
CSV_FORMS = {
    "semicolons": lambda t: as_csv(t, delimiter=";"),
    "tabs": lambda t: as_csv(t, delimiter="\t"),
    "spaces after commas": lambda t: as_csv(t, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "header as words": lambda t: as_csv(renamed(t, lambda n: f" {n.replace('_', ' ').upper()} ")),
    "index column": lambda t: as_csv([[i or "", *row] for i, row in enumerate(t)]),
    "extra column": lambda t: as_csv([[*row, "score"] for row in t]),
    "reversed": lambda t: as_csv([row[::-1] for row in t]),
    "title above": lambda t: 'Our "forum; March\nTitle,Export\n\n' + as_csv(t),
    "empty rows": lambda t: as_csv([t[0], [""] * len(t[0]), *t[1:], ["", ""]]),
    "trailing commas": lambda t: as_csv([t[0], *([*row, ""] for row in t[1:])]),
    "through pandas": lambda t: as_csv(t).replace("\n7,", "\n7.0,").replace(",12,", ",12.0,"),
    "through R": lambda t: as_csv(t).replace("Z,,", "Z,NA,").replace("7,,", "7,NA,"),
    "NUL padding": lambda t: as_csv(t).replace(",12,", ",12\0\0,"),
}


@pytest.mark.parametrize("form", ANY_TEXT_FILE)
@pytest.mark.parametrize(("save", "suffix"), [(as_csv, "csv"), (as_json_lines, "jsonl")])
def test_text_files_as_people_save_them(tmp_path, form, save, suffix):
    folder = folder_of(tmp_path, lambda table: ANY_TEXT_FILE[form](save(table)), suffix)
    assert rows(read(folder)) == CLEAN


@pytest.mark.parametrize("form", CSV_FORMS)
def test_csv_as_people_save_it(tmp_path, form):
    assert rows(read(folder_of(tmp_path, CSV_FORMS[form]))) == CLEAN


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "csv"])
def test_every_column_survives_each_format(tmp_path, suffix):
    demo = demo_batch(200)
    for name in ("questions", "answers"):
        frame, path = getattr(demo, name), tmp_path / f"{name}.{suffix}"
        if suffix == "csv":
            frame.with_columns(pl.col(pl.List(pl.String)).list.join("|")).write_csv(path)
        else:
            (frame.write_parquet if suffix == "parquet" else frame.write_ndjson)(path)
    found = read(tmp_path)
    assert found.questions.equals(demo.questions.sort("question_id"))
    assert found.answers.equals(demo.answers.sort("answer_id"))


@given(
    st.text(
        st.characters(exclude_categories=["Cs", "M"], exclude_characters="\0\r\xa0"), max_size=30
    )
)
def test_any_text_survives_csv(tmp_path_factory, text):
    body = f"a{text}z"
    table = [["question_id", "asked_at", "body"], ["1", "2021-03-04", body]]
    path = write(tmp_path_factory.mktemp("text") / "q.csv", as_csv(table))
    assert (
        read(path).questions["body"].str.normalize("NFC")[0]
        == pl.Series([body]).str.normalize("NFC")[0]
    )


def test_parquet_with_other_types(tmp_path):
    frame = pl.DataFrame(
        {
            "Answer ID": [1, 2],
            "QuestionId": pl.Series(["7", "7"], dtype=pl.Categorical),
            "user_id": [12.0, float("nan")],
            "answered_at": pl.Series([utc(2021, 3, 4, 6), utc(2021, 3, 4, 7)])
            .dt.convert_time_zone("Asia/Kolkata")
            .dt.cast_time_unit("ns"),
            "accepted": [1, 0],
            "body": [None, None],
        }
    )
    frame.write_parquet(tmp_path / "export [1].parquet")
    assert read(tmp_path / "export [1].parquet").answers.rows() == CLEAN[1]


@pytest.mark.parametrize(
    ("column", "value"), [("tags", [b"\xff"]), ("tags", [{"name": "a"}]), ("title", ["a"])]
)
def test_a_parquet_column_of_the_wrong_type_is_named(tmp_path, column, value):
    frame = pl.DataFrame({"question_id": [1], "asked_at": [1614834367], column: [value]})
    frame.write_parquet(tmp_path / "questions.parquet")
    with pytest.raises(YanswersError, match=f"{column} holds List"):
        read(tmp_path)


@pytest.mark.parametrize("group", [7_000, 450_001])
def test_large_parquet_comes_whole_in_bounded_batches(tmp_path, group):
    frame = pl.select(question_id=pl.int_range(450_001), asked_at=utc(2021, 3, 4))
    frame.write_parquet(tmp_path / "questions.parquet", row_group_size=group)
    batches = [batch.questions for batch in read_files(tmp_path, FileSettings())]
    assert len(batches) > 1
    assert pl.concat(batches)["question_id"].cast(pl.Int64).equals(frame["question_id"])


def test_json_types_may_change_from_line_to_line(tmp_path):
    lines = [
        {"question_id": 12345678901234567890, "asked_at": 1614834367, "tags": ["a, b", "c"]},
        {"Question ID": "2", "asked_at": "2021-03-04T05:06:07Z", "tags": "<d>", "closed": True},
    ]
    path = write(tmp_path / "q.jsonl", "\n".join(map(json.dumps, lines)))
    assert read(path).questions.select("question_id", "asked_at", "tags", "closed").rows() == [
        ("12345678901234567890", utc(2021, 3, 4, 5, 6, 7), ["a, b", "c"], False),
        ("2", utc(2021, 3, 4, 5, 6, 7), ["d"], True),
    ]


def test_unusable_rows_are_counted_and_the_first_is_located(tmp_path, caplog):
    bad = [
        "3,7,1,soon,",
        "4,7,1,,",
        ",7,1,2021-03-04,",
        "5,,1,2021-03-04,",
        "6,7,1,2021-03-04,no,x",
    ]
    path = write(tmp_path / "answers.csv", as_csv(ANSWERS) + "\n".join(bad))
    with caplog.at_level("INFO"):
        found = read(path)
    assert found.answers.rows() == CLEAN[1]
    assert {reason.split(" (")[0]: count for reason, count in found.skipped.items()} == {
        "answer without a readable time": 2,
        "answer without an id": 1,
        "answer that names no question": 1,
        "more fields than the header has": 1,
    }
    assert any("answers.csv, line 4" in note and "'soon'" in note for note in caplog.messages)


def test_a_broken_json_line_costs_only_itself(tmp_path):
    found = read(write(tmp_path / "a.jsonl", '{"answer_id": "9\n' + as_json_lines(ANSWERS)))
    assert rows(found)[1:] == (CLEAN[1], {"not a JSON object": 1})


def test_an_unknown_encoding_names_the_setting_that_settles_it(tmp_path):
    folder = folder_of(tmp_path, lambda table: as_csv(table).encode("cp1252"))
    with pytest.raises(YanswersError, match=r'questions.csv, line 2: .*encoding = "cp1252"'):
        read(folder)
    assert rows(read(folder, encoding="cp1252")) == CLEAN


def test_a_byte_order_mark_outranks_the_setting(tmp_path):
    folder = folder_of(tmp_path, lambda table: as_csv(table).encode("utf-8-sig"))
    assert rows(read(folder, encoding="cp1252")) == CLEAN


def test_other_column_names_are_mapped_in_the_settings(tmp_path):
    own = {"question_id": "Thread", "asked_at": "Opened", "answered_at": "Sent", "body": "Text"}
    write(tmp_path / "threads.csv", as_csv(renamed(QUESTIONS, lambda n: own.get(n, n))))
    write(tmp_path / "replies.csv", as_csv(renamed(ANSWERS, lambda n: own.get(n, n))))
    questions = {n: own[n] for n in ("question_id", "asked_at", "body")}
    answers = {n: own[n] for n in ("question_id", "answered_at")}
    with pytest.raises(YanswersError, match=r"found: Thread, Opened.*\[files.questions\]"):
        read(tmp_path)
    assert rows(read(tmp_path, questions=questions, answers=answers)) == CLEAN
    with pytest.raises(YanswersError, match=r"replies.csv: it has no column Snet"):
        read(tmp_path, questions=questions, answers=answers | {"answered_at": "Snet"})
    with pytest.raises(YanswersError, match=r"threads.csv: it has no column Txet"):
        read(tmp_path, questions=questions | {"body": "Txet"}, answers=answers)
    assert rows(read(folder_of(tmp_path / "usual"), questions=questions, answers=answers)) == CLEAN


@pytest.mark.parametrize(
    "mistake", [{"encoding": "utf-9"}, {"date_order": "dmy"}, {"answers": {"title": "Subject"}}]
)
def test_a_mistyped_setting_is_named(mistake):
    with pytest.raises(ValidationError, match=next(iter(mistake))):
        FileSettings(**mistake)


def test_a_mapping_that_fits_another_table_does_not_take_it_in(tmp_path):
    mapping = {"question_id": "id", "asked_at": "created"}
    write(tmp_path / "topics.csv", "id,created,subject\n1,2021-03-04,Hops")
    write(tmp_path / "users.csv", "id,created,login\n2,2021-03-04,mira")
    with pytest.raises(YanswersError, match=r"topics.csv and .*users.csv differ"):
        read(tmp_path, questions=mapping)
    found = read(tmp_path, questions=mapping | {"title": "subject"})
    assert found.questions["question_id"].to_list() == ["1"]
    with pytest.raises(YanswersError, match="no column answer_id"):
        read(write(tmp_path / "answers.csv", "id,created\n3,2021-03-04"), questions=mapping)


def test_a_partitioned_table_is_refused_rather_than_missed(tmp_path):
    write(tmp_path / "questions.csv", as_csv(QUESTIONS))
    write(tmp_path / "answers" / "year=2021" / "0.csv", as_csv(ANSWERS))
    with pytest.raises(YanswersError, match="answers: it is partitioned"):
        read(tmp_path)


def test_bodies_are_html_only_if_the_settings_say_so(tmp_path):
    path = write(tmp_path / "q.csv", "question_id,asked_at,body\n1,2021-03-04,<b>a</b> &amp; b")
    assert read(path).questions["body"][0] == "<b>a</b> &amp; b"
    assert read(path, html_bodies=True).questions["body"][0] == "a & b"


def test_a_batch_says_which_columns_its_file_lacks(tmp_path):
    (batch,) = read_files(write(tmp_path / "a.csv", as_csv(ANSWERS)), FileSettings())
    assert batch.lacks == {"accepted_at", "body", "links", "user_name"}


def test_a_folder_may_hold_shards_and_other_files(tmp_path):
    write(tmp_path / "questions.csv" / "part-0.csv", as_csv(QUESTIONS[:2]))
    write(tmp_path / "questions.csv" / "part-1.csv", as_csv([QUESTIONS[0], QUESTIONS[2]]))
    write(tmp_path / "questions.csv" / "_SUCCESS", "")
    write(tmp_path / "Answers (1).CSV", as_csv(ANSWERS))
    write(tmp_path / "answers.csv.bak", as_csv(ANSWERS))
    write(tmp_path / "._answers.csv", b"\0\5\x16\7")
    write(tmp_path / "badges.csv", "user_id,badge\n1,gold")
    write(tmp_path / "README.txt", "Exporté en mars".encode("latin-1"))
    assert rows(read(tmp_path)) == CLEAN


@pytest.mark.parametrize(
    ("name", "content"), [("answers.csv", as_csv(ANSWERS[:1])), ("answers.jsonl", "")]
)
def test_a_community_may_have_no_answers(tmp_path, name, content):
    write(tmp_path / "questions.csv", as_csv(QUESTIONS))
    write(tmp_path / name, content)
    assert rows(read(tmp_path)) == (CLEAN[0], [], {})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("answer_id,question_id,answered_at\n1,7,2021-03-04", "no column user_id"),
        (as_csv(ANSWERS).replace("2021-03-04T", "day "), r"no row can be used \(.*time.*: 2\)"),
        (as_csv(ANSWERS).replace(",12,", ',"12,'), "line 2: a quote is not closed"),
        (as_csv(ANSWERS).replace("accepted", "User ID"), "two columns named user_id"),
        (gzip.compress(as_csv(ANSWERS).encode())[:-12], "damaged or cut short"),
        (b"PAR1 and no more", "damaged or cut short"),
        (b"PK\3\4", "damaged or cut short"),
        (b"\xd0\xcf\x11\xe0", "workbook. Save it as CSV"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "not XML, CSV"),
        ('[{"answer_id": 1}]', "no column question_id"),
        ('[{"answer_id": 1},\n{"answer_id": 2', "line 2: .* cut short"),
        ('[{"answer_id": 1},\n{answer_id: 2, "more": "text"}]', "line 2: .* property name"),
        ("version https://git-lfs.github.com/spec/v1\nsize 9", "a Git LFS pointer"),
        ("-- MySQL dump 10.13\n", "an SQL dump"),
        ("<rss></rss>", "root is <rss>"),
        ("<html><body>Log in</body></html>", "a web page"),
    ],
)
def test_a_bad_table_refuses_its_whole_folder(tmp_path, content, message):
    write(folder_of(tmp_path) / "answers.csv", content)
    with pytest.raises(YanswersError, match=rf"answers\.csv.*{message}"):
        read(tmp_path)


def test_a_source_with_nothing_is_an_error(tmp_path):
    with pytest.raises(YanswersError, match="no such file"):
        read(tmp_path / "absent")
    with pytest.raises(YanswersError, match="no file in it holds"):
        read(tmp_path)
    with pytest.raises(YanswersError, match="holds no questions or answers"):
        read(write(tmp_path / "questions.csv", as_csv(QUESTIONS[:1])))


def test_read_table_gives_text_and_the_line_where_each_row_starts(tmp_path):
    path = write(tmp_path / "people.csv", 'Team\n\nUser ID;Note;Cap\n007;"a\nb";2\n\n 8 \n')
    found = read_table(path, ["user_id", "cap", "away"], required=["user_id"])
    assert found.rows() == [(4, "007", "2", None), (7, "8", None, None)]
    with pytest.raises(YanswersError, match="no column away"):
        read_table(path, ["user_id", "away"], required=["away"])
    with pytest.raises(YanswersError, match="line 2: more fields"):
        read_table(write(path, "user_id,cap\nOakes, Mira,2"), ["user_id", "cap"])
