"""One table of posts in threads, or of questions joined to their answers."""

import json
import re
import tomllib
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yanswers_dag import YanswersError
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.new_questions import read_new_questions
from yanswers_dag_tests.sources.files.reading import read, rows, utc, write, write_json

DOCS = Path(__file__).parents[3] / "docs" / "sources.md"
FORUM = """id,topic_id,post_number,post_type,user_id,created_at,title,raw,deleted_at,private
51,1,2,1,11,2024-03-04 10:00,Flat beer,Warm it,,no
50,1,1,1,7,2024-03-04 09:00,Flat beer,Why?,,no
52,1,3,3,-1,2024-03-09 10:00,Flat beer,Closed after five days,,no
53,1,4,1,12,2024-03-09 11:00,Flat beer,A note for staff,,yes
54,2,1,1,8,2024-03-05 09:00,Spam,Buy now,2024-03-05 09:01,no
55,2,2,1,11,2024-03-05 10:00,Spam,Go away,,no
56,3,1,1,8,2024-03-06 09:00,Pay,How much?,,yes
57,3,2,1,11,2024-03-06 10:00,Pay,Enough,,yes
"""
MAPPED = {
    "questions": {"question_id": "topic_id", "asked_at": "created_at", "asker_id": "user_id"},
    "answers": {"answer_id": "id", "question_id": "topic_id", "answered_at": "created_at"},
}


def outline(batch):
    questions = batch.questions.select("question_id", "asker_id", "title", "body").rows()
    return questions, batch.answers.select("answer_id", "question_id", "user_id", "body").rows()


@pytest.mark.parametrize("mapping", [{}, MAPPED, {"posts": {"thread_id": "topic_id"}}])
@pytest.mark.parametrize("numbers", ["post_number", "unknown"])
def test_a_forums_table_of_posts(tmp_path, mapping, numbers):
    found = read(write(tmp_path / "forum.csv", FORUM.replace("post_number", numbers)), **mapping)
    assert outline(found) == (
        [("1", "7", "Flat beer", "Why?"), ("3", "8", "Pay", "How much?")],
        [("51", "1", "11", "Warm it"), ("55", "2", "11", "Go away"), ("57", "3", "11", "Enough")],
    )
    assert found.questions["restricted"].to_list() == [False, True]
    assert sorted(found.skipped.values()) == [1, 1, 1]


def test_a_table_of_topics_takes_its_text_from_the_opening_posts(tmp_path):
    write(tmp_path / "posts.csv", FORUM)
    topics = "question_id,asked_at,asker_id,title,accepted_answer_id\n1,2024-03-04,7,Flat,51"
    write(tmp_path / "topics.csv", topics)
    found = read(tmp_path)
    assert outline(found)[0] == [("1", "7", "Flat", "Why?")]
    assert dict(found.answers.select("answer_id", "accepted").rows()) == {
        "51": True,
        "55": False,
        "57": False,
    }


def test_text_that_a_topic_takes_from_a_column_of_html_is_made_plain(tmp_path):
    write(tmp_path / "topics.csv", "question_id,asked_at\n1,2024-03-04")
    write(tmp_path / "posts.csv", "topic_id,created_at,user_id,cooked\n1,2024-03-04,7,<p>Why?</p>")
    assert read(tmp_path).questions["body"].item() == "Why?"


@pytest.mark.parametrize("name", ["a.csv", "z.csv"])
@pytest.mark.parametrize("with_topics", [False, True])
def test_each_table_of_posts_has_its_own_markup_and_order_of_dates(tmp_path, name, with_topics):
    header = "topic_id,post_number,user_id,created_at"
    as_html = f"{header},cooked\n1,1,7,25/03/2024,<p>&lt;a&gt;?</p>\n1,2,8,02/04/2024,<p>Yes</p>"
    write(tmp_path / name, as_html)
    write(tmp_path / "m.csv", f"{header},raw\n2,1,7,03/25/2024,<b>?\n2,2,8,04/02/2024,Use <i>")
    if with_topics:
        write(tmp_path / "topics.csv", "question_id,asked_at\n1,2024-03-25\n2,2024-03-25")
    found = read(tmp_path)
    assert found.questions["body"].to_list() == ["<a>?", "<b>?"]
    assert found.answers.select("body", "answered_at").rows() == [
        ("Yes", utc(2024, 4, 2)),
        ("Use <i>", utc(2024, 4, 2)),
    ]


@pytest.mark.parametrize("key", ["id", "topic_id"])
@pytest.mark.parametrize("answers", [{}, MAPPED["answers"]])
def test_a_table_of_topics_is_never_passed_over(tmp_path, key, answers):
    write(tmp_path / "posts.csv", FORUM.replace("post_number", "n").replace("title", "about"))
    topics = f"{key},created_at,user_id,title,archetype\n1,2024-03-04,7,Flat,private_message"
    write(tmp_path / "topics.csv", topics)
    with pytest.raises(YanswersError, match=r"topics\.csv: .*table of topics"):
        read(tmp_path, answers=answers)
    mapping = {"question_id": key, "asked_at": "created_at", "title": "title"}
    found = read(tmp_path, questions=mapping, answers=answers)
    assert found.questions.select("body", "restricted").rows() == [("Why?", True)]
    assert found.answers.filter(question_id="1")["answer_id"].to_list() == ["51"]


def test_no_reply_takes_the_place_of_a_first_post_of_an_unknown_type(tmp_path):
    table = "thread_id,type,user_id,date,text\n1,poll,7,2024-03-04,Vote\n1,post,8,2024-03-05,Yes"
    assert read(write(tmp_path / "forum.csv", table)).questions.is_empty()


def test_replies_alone_are_never_taken_for_questions(tmp_path):
    table = "id,topic_id,user_id,created_at,raw\n51,1,11,2024-03-04,Warm it"
    for mapping in {}, MAPPED:
        assert read(write(tmp_path / "replies.csv", table), **mapping).questions.is_empty()
    with pytest.raises(YanswersError, match=r"fits both.*name it posts"):
        read(write(tmp_path / "export.csv", table), **MAPPED)


@settings(max_examples=12)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=12), st.randoms())
def test_the_earliest_post_opens_its_thread_in_any_order_of_rows(tmp_path_factory, threads, random):
    lines = [f"{thread},{1709543700 + n},u{n},text {n}" for n, thread in enumerate(threads)]
    random.shuffle(lines)
    folder = tmp_path_factory.mktemp("posts")
    for name, part in ("a.csv", lines[::2]), ("b.csv", lines[1::2]):
        write(folder / name, "\n".join(["thread_id,timestamp,author,text", *part]))
    found = read(folder)
    first = {str(thread): f"text {threads.index(thread)}" for thread in threads}
    assert dict(found.questions.select("question_id", "body").rows()) == first
    assert found.answers["answer_id"].n_unique() == len(threads) - len(first)


JOINED = """\
question_id,asked_at,asker_id,title,question_body,private,answer_id,user_id,answered_at,body
1,2024-03-04 09:00,7,Flat beer,Why?,yes,21,11,2024-03-04 10:00,Warm it
1,2024-03-04 09:00,7,Flat beer,Why?,yes,22,12,2024-03-04 11:00,Wait
2,2024-03-05 09:00,8,Hops,Which?,no,,,,
"""


def test_questions_joined_to_answers(tmp_path):
    found = read(write(tmp_path / "threads.csv", JOINED))
    assert outline(found) == (
        [("1", "7", "Flat beer", "Why?"), ("2", "8", "Hops", "Which?")],
        [("21", "1", "11", "Warm it"), ("22", "1", "12", "Wait")],
    )
    assert (found.questions["restricted"].to_list(), found.skipped) == ([True, False], {})
    without_ids = read(write(tmp_path / "threads.csv", JOINED.replace("answer_id", "x")))
    assert without_ids.answers.drop("answer_id").equals(found.answers.drop("answer_id"))


NESTED = [
    {
        "id": 1,
        "at": 1709543700,
        "owner": {"karma": 5, "id": 7},
        "labels": [{"name": "hops"}, {"name": "ipa"}],
        "replies": [
            {"id": 21, "at": 1709543800, "owner": {"id": 11}},
            {"id": 22, "at": 1709543900},
        ],
    },
    {"id": 2, "at": 1709543700, "owner": None, "labels": [], "replies": []},
]
OF_NESTED = {
    "questions": {"question_id": "id", "asked_at": "at", "asker_id": "owner.id"},
    "answers": {
        "question_id": "id",
        "answer_id": "replies.id",
        "answered_at": "replies.at",
        "user_id": "replies.owner.id",
    },
}


def test_dotted_names_reach_into_objects_and_lists(tmp_path):
    found = read(write_json(tmp_path / "threads.json", NESTED), **OF_NESTED)
    assert found.questions.select("asker_id", "tags").rows() == [("7", ["hops", "ipa"]), (None, [])]
    assert outline(found)[1] == [("21", "1", "11", ""), ("22", "1", None, "")]
    lines = write(tmp_path / "threads.jsonl", "\n".join(map(json.dumps, NESTED)))
    assert rows(read(lines, **OF_NESTED)) == rows(found)


@pytest.mark.parametrize("suffix", ["json", "parquet", "csv"])
def test_an_author_that_is_an_object_never_becomes_an_id(tmp_path, suffix):
    frame = pl.DataFrame({"question_id": [1], "asked_at": "2024-03-04", "owner": [{"id": 7}]})
    if suffix == "csv":
        frame = frame.with_columns(pl.col("owner").struct.json_encode())
    getattr(frame, f"write_{suffix}")(path := tmp_path / f"questions.{suffix}")
    with pytest.raises(YanswersError, match="an object"):
        read(path, questions={"asker_id": "owner"})
    if suffix != "csv":
        assert read(path, questions={"asker_id": "owner.id"}).questions["asker_id"].item() == "7"


def test_new_questions_need_no_id_and_no_time(tmp_path):
    path, now = write(tmp_path / "new.csv", "Subject,tags\nFlat beer,caps\nHops,"), utc(2024, 3, 4)
    (batch,) = read_new_questions(path, FileSettings(), now)
    assert batch.questions.select("question_id", "asked_at", "title").rows() == [
        ("line-2", now, "Flat beer"),
        ("line-3", now, "Hops"),
    ]
    with pytest.raises(YanswersError, match="no column question_id"):
        read_new_questions(write(path, "a,b\n1,2"), FileSettings(), now)


def discord(kind, number):
    def message(n, user, text, kind="Default", is_bot=False):
        author = {"id": user, "name": user, "isBot": is_bot}
        time = f"2024-03-04T01:{n:02}:00.1-08:00"
        return {"id": f"{number}{n}", "type": kind, "timestamp": time, "content": text} | {
            "author": author
        }

    messages = [
        message(0, "ada", "Started a thread", "ThreadCreated"),
        message(1, "ada", "Why?"),
        message(2, "tidy", "Be kind", is_bot=True),
        message(3, "mira", "Warm it", "Reply"),
    ]
    channel = {"id": number, "type": kind, "category": "help", "name": "Flat beer"}
    return json.dumps({"guild": {"id": "9"}, "channel": channel, "messages": messages}, indent=1)


def zulip(*messages):
    common = {"type": "stream", "stream_id": 5, "display_recipient": "help", "subject": "Flat beer"}
    listed = [
        common
        | {"id": n, "timestamp": 1709543700 + n, "sender_id": user, "sender_full_name": user}
        | {"content": text}
        | more
        for n, (user, text, more) in enumerate(messages)
    ]
    return json.dumps({"result": "success", "messages": listed})


DIRECT = {"type": "private", "stream_id": None, "subject": "", "display_recipient": [{"id": 1}]}
REDDIT = {
    "subreddit": "help",
    "created_utc": 1709543700,
    "name": "t3_a",
    "id": "a",
    "author": "ada",
}
EXPORTS = {
    "Discord": {"a.json": discord("GuildPublicThread", 1), "b.json": discord("DirectTextChat", 2)},
    "Zulip": {"m.json": zulip(("ada", "Why?", {}), ("mira", "Warm it", {}), ("bo", "Hi", DIRECT))},
    "Reddit": {
        "submissions.jsonl": json.dumps(REDDIT | {"title": "Flat beer", "selftext": "Why?"}),
        "comments.jsonl": json.dumps(
            REDDIT | {"name": "t1_b", "link_id": "t3_a", "author": "mira", "body": "Warm it"}
        ),
    },
}


@pytest.mark.parametrize("site", EXPORTS)
def test_the_settings_in_the_docs_read_each_export(tmp_path, site):
    for name, text in EXPORTS[site].items():
        write(tmp_path / name, text)
    with pytest.raises(YanswersError, match=rf"seems to be .*{site}.*docs/sources\.md"):
        read(tmp_path)
    lines = re.search(rf"(?s)### {site}\n.*?```toml\n(.*?)```", DOCS.read_text("utf-8"))[1]
    found = read(tmp_path, **tomllib.loads(lines)["files"])
    public = found.questions.filter(restricted=False)
    assert public.select("asker_id", "category", "title", "body").rows() == [
        ("ada", "help", "Flat beer", "Why?")
    ]
    answers = found.answers.filter(question_id=public["question_id"].item())
    assert answers.select("user_id", "body").rows() == [("mira", "Warm it")]
