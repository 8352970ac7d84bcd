import gzip
import json
from xml.sax.saxutils import quoteattr

import polars as pl
import py7zr
import pytest

from yanswers_dag import Answer, Question, YanswersError
from yanswers_dag.sources.files.limits import BATCH_ROWS
from yanswers_dag.sources.files.parsers.streams import BLOCK_BYTES
from yanswers_dag.tables import Batch
from yanswers_dag_tests.sources.files.reading import read, rows, utc, write

AT = "2021-03-04T05:06:07.000"
POSTS = [
    # A merge has moved this answer to a later question.
    {"Id": "5", "PostTypeId": "2", "ParentId": "11", "OwnerUserId": "8", "Body": "<p>Warm it.</p>"},
    {"Id": "6", "PostTypeId": "5", "OwnerUserId": "-1"},
    {
        "Id": "11",
        "PostTypeId": "1",
        "AcceptedAnswerId": "5",
        "OwnerUserId": "7",
        "Title": "Is &lt; <b> café?",
        "Body": "<p>Flat &amp; thin.</p>\n\n<p>Why?</p>\n",
        "Tags": "<yeast><c#>",
    },
    {"Id": "12", "PostTypeId": "2", "ParentId": "11", "OwnerDisplayName": "user88"},
    {"Id": "13", "PostTypeId": "1", "OwnerUserId": "-1", "Tags": "|hops|", "ClosedDate": AT},
    {"Id": "14", "PostTypeId": "1", "DeletionDate": AT},
    {"Id": "1000000001", "PostTypeId": "1", "OwnerUserId": "-1"},
    {"Id": "1000000010", "PostTypeId": "2", "OwnerUserId": "-1"},
]
POSTS = [post | {"CreationDate": AT} for post in POSTS]
USERS = [{"Id": "7", "DisplayName": "Mira"}, {"Id": "8"}, {"Id": "-1", "DisplayName": "Community"}]


def expected(name="Mira"):
    at = utc(2021, 3, 4, 5, 6, 7)
    first = Question(
        question_id="11",
        asked_at=at,
        asker_id="7",
        asker_name=name,
        category="yeast",
        tags=["yeast", "c#"],
        title="Is &lt; <b> café?",
        body="Flat & thin.\nWhy?",
    )
    common = {"question_id": "11", "answered_at": at}
    return rows(
        Batch.of(
            [first, Question(question_id="13", asked_at=at, tags=["hops"], closed=True)],
            [
                Answer(answer_id="12", user_id=None, **common),
                Answer(answer_id="5", user_id="8", accepted=True, body="Warm it.", **common),
            ],
            skipped={"deleted post": 1, "made-up post planted in the dump": 2},
        )
    )


def as_xml(root, table):
    lines = (
        "  <row " + " ".join(f"{k}={quoteattr(v)}" for k, v in r.items()) + " />" for r in table
    )
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', f"<{root}>", *lines, f"</{root}>"])


def archive(path, **members):
    with py7zr.SevenZipFile(path, "w") as file:
        for name, text in members.items():
            file.writestr(text, f"{name}.xml")
    return path


XML_FORMS = {
    "clean": lambda text: text,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 that says UTF-8": lambda text: text.encode("utf-16"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-le"),
    "UTF-8 that says UTF-16": lambda text: text.replace("utf-8", "utf-16"),
    "declared Latin-1": lambda text: text.replace("utf-8", "ISO-8859-1").encode("latin-1"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "one line": lambda text: text.replace("\n", ""),
    "blank line first": lambda text: "\n" + text,
    "forbidden characters": lambda text: text.replace("Warm", "W&#x00;a&#8;r&#xD83D;\x0c\uffffm"),
    "numeric references": lambda text: text.replace("é", "&#233;"),
}


@pytest.mark.parametrize("form", XML_FORMS)
def test_posts_xml_takes_names_from_users_xml(tmp_path, form):
    posts = write(tmp_path / "Posts.xml", XML_FORMS[form](as_xml("posts", POSTS)))
    assert rows(read(posts)) == expected(name=None)
    write(tmp_path / "Users.xml", XML_FORMS[form](as_xml("users", USERS)))
    write(tmp_path / "Comments.xml", as_xml("comments", [{"Id": "1"}]))
    assert rows(read(posts)) == rows(read(tmp_path)) == expected()


@pytest.mark.parametrize("before_the_cut", range(1, 6))
def test_a_forbidden_reference_across_two_chunks(tmp_path, before_the_cut):
    text = as_xml("posts", POSTS).replace("Warm", "&#x00;Warm")
    padding = " " * (BLOCK_BYTES - before_the_cut - text.index("&#x00;"))
    path = write(tmp_path / "Posts.xml", text.replace("<posts>", "<posts>" + padding))
    assert rows(read(path)) == expected(name=None)


def test_a_dump_in_one_archive_or_one_for_each_table(tmp_path):
    posts, users = as_xml("posts", POSTS), as_xml("users", USERS)
    assert (
        rows(read(archive(tmp_path / "site.7z", Posts=posts, Users=users, Votes="x"))) == expected()
    )
    archive(tmp_path / "old.com-Users.7z", Users=users)
    assert rows(read(archive(tmp_path / "old.com-Posts.7z", Posts=posts))) == expected()


def test_a_folder_of_two_dumps_is_refused(tmp_path):
    for name in ("site.7z", "meta.site.7z"):
        archive(tmp_path / name, Posts=as_xml("posts", POSTS))
    with pytest.raises(YanswersError, match="two sites"):
        read(tmp_path)


def test_bad_archives(tmp_path):
    with pytest.raises(YanswersError, match=r"no Posts\.xml"):
        read(archive(tmp_path / "votes.7z", Votes="<votes/>"))
    whole = archive(tmp_path / "site.7z", Posts=as_xml("posts", POSTS)).read_bytes()
    for damaged in (whole[:-20], whole[:60] + b"\xff" * 20 + whole[80:]):
        with pytest.raises(YanswersError, match="damaged or cut short"):
            read(write(tmp_path / "site.7z", damaged))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-40], "cut short"),
        (lambda text: text.replace("Warm", "A & B"), "line 3: the XML cannot be read"),
        (lambda text: text.replace("Warm", "&nbsp;"), "line 3: the XML cannot be read"),
        (lambda text: text.encode("latin-1"), "line 5: the text is not utf-8"),
        (lambda text: as_xml("posts", []), "holds no questions or answers"),
        (lambda text: as_xml("users", USERS), "holds no posts"),
    ],
)
def test_bad_xml(tmp_path, damage, message):
    with pytest.raises(YanswersError, match=message):
        read(write(tmp_path / "Posts.xml", damage(as_xml("posts", POSTS))))


def test_a_csv_of_posts(tmp_path):
    pl.DataFrame(POSTS).write_csv(tmp_path / "QueryResults.csv", quote_style="always")
    assert rows(read(tmp_path / "QueryResults.csv")) == expected(name=None)


def test_bigquery_tables(tmp_path):
    frame = pl.DataFrame(POSTS).with_columns(
        pl.col("^.*Id$").cast(pl.Int64),
        pl.col("Tags").str.replace("><", "|").str.strip_chars("<>|"),
        CreationDate=pl.lit("2021-03-04 05:06:07.000000 UTC"),
    )
    frame = frame.rename(lambda n: "".join(f"_{c.lower()}" if c.isupper() else c for c in n)[1:])
    frame.filter(post_type_id=1).write_ndjson(tmp_path / "posts_questions.json")
    frame.filter(post_type_id=2).write_parquet(tmp_path / "posts_answers.parquet")
    assert rows(read(tmp_path)) == expected(name=None)


def test_stacksample(tmp_path):
    questions = "Id,OwnerUserId,CreationDate,ClosedDate,Score,Title,Body\n"
    questions += '11,NA,2015-03-04T05:06:07Z,NA,2,Café,"<p>It says ""no"".</p>"\n'
    write(tmp_path / "Questions.csv", questions.encode("latin-1"))
    answers = "Id,OwnerUserId,CreationDate,ParentId,Score,Body\n12,8,2015-03-05T00:00:00Z,11,1,Hi\n"
    write(tmp_path / "Answers.csv", answers)
    write(tmp_path / "Tags.csv", "Id,Tag\n11,sql\n9,java\n11,null\n")
    found = read(tmp_path, encoding="latin-1")
    assert found.questions.drop("asked_at", "asker_name", "url", "restricted", "pinned").rows() == [
        ("11", None, "sql", ["sql", "null"], "Café", 'It says "no".', False)
    ]
    assert found.answers.select("answer_id", "question_id", "user_id").rows() == [("12", "11", "8")]
    assert read(tmp_path / "Questions.csv", encoding="latin-1").questions.equals(found.questions)


def test_acceptance_reaches_across_batches_both_ways(tmp_path):
    filler = f"9,5,,,{AT},\n" * BATCH_ROWS
    text = "Id,PostTypeId,ParentId,AcceptedAnswerId,CreationDate,OwnerUserId\n"
    text += f"1,1,,4,{AT},7\n2,2,3,,{AT},8\n6,2,77,,{AT},8\n{filler}"
    text += f"3,1,,2,{AT},7\n4,2,1,,{AT},8\n5,2,1,,{AT},8\n"
    answers = read(write(tmp_path / "posts.csv", text)).answers
    assert answers.select("answer_id", "accepted").rows() == [
        ("2", True),
        ("4", True),
        ("5", False),
        ("6", False),
    ]


def test_a_teams_export_needs_no_settings(tmp_path):
    common = {"postState": "Published", "creationDate": AT, "ownerUserId": 8}
    posts = [
        {"id": 1, "postType": "question", "bodyMarkdown": "Is a<b?", "acceptedAnswerId": 2},
        {"id": 2, "postType": "answer", "parentId": 1, "ownerUserId": 7},
        {"id": 3, "postType": "question", "postState": "Deleted"},
        {"id": 4, "postType": "article", "title": "On hops"},
        {"id": 5, "postType": "answer", "parentId": 1, "postState": "Deleted"},
    ]
    write(tmp_path / "posts.json", json.dumps([common | post for post in posts], indent=1))
    write(tmp_path / "users.json", '[{"id": 7, "displayName": "Mira"}]')
    for source in tmp_path, tmp_path / "posts.json":
        found = read(source)
        assert found.questions.select("question_id", "body").rows() == [("1", "Is a<b?")]
        assert found.answers.select("user_name", "accepted").rows() == [("Mira", True)]
        assert sorted(found.skipped.values()) == [1, 2]


def test_a_dump_that_has_its_deleted_posts(tmp_path):
    path = write(tmp_path / "PostsWithDeleted.xml", as_xml("postswithdeleted", POSTS))
    assert rows(read(path)) == expected(name=None)


def test_links_count_only_to_earlier_threads_of_the_same_site(tmp_path):
    def answer(number, *links):
        body = "".join(f'<a href="{link}">here</a>' for link in links)
        return {"Id": number, "PostTypeId": "2", "ParentId": "3", "Body": body}

    titles = {"1": "Why won't it rise?", "2": "Flat beer", "3": "Hops", "9": "Later"}
    posts = [{"Id": n, "PostTypeId": "1", "Title": title} for n, title in titles.items()]
    posts += [
        answer("4", "https://brew.example/questions/1/why-wont-it-rise", "//brew.example/q/2/77"),
        answer("5", "https://other.example/questions/1/loop-never-ends", "/q/3", "/q/9", "/a/2"),
        answer("6", "/questions/2", "/questions/2/flat-beer"),
    ]
    path = write(tmp_path / "Posts.xml", as_xml("posts", [p | {"CreationDate": AT} for p in posts]))
    assert read(path).answers["links"].to_list() == [["1", "2"], [], ["2"]]


def test_the_real_dump(shared):
    found = read(shared / "data/native/beer.stackexchange.com.7z")
    assert (len(found.questions), len(found.answers), found.skipped) == (1029, 2277, {})
    assert found.answers.filter(answer_id="4")["accepted"].item()
    assert found.answers["user_name"].null_count() == found.answers["user_id"].null_count()
    assert not found.questions["body"].str.contains("</p>").any()


def test_the_real_csv_gives_the_same_tables_as_its_parquet_copy(shared):
    found, copy = read(shared / "data/native/travel-Posts.csv.gz"), read(shared / "data/travel")
    assert found.answers.equals(copy.answers)
    shared_columns = ["question_id", "asked_at", "asker_id", "title"]
    assert found.questions[shared_columns].equals(copy.questions[shared_columns])
