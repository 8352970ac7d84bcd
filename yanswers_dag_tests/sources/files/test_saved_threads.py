"""Saved issues, and saved Discourse topics."""

import json

import pytest

from yanswers_dag import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.sources.files.formats.saved_threads import NOT_SAVED
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag_tests.sources.files.reading import read, rows, write, write_json, zip_of

AT = "2024-03-04T09:15:00Z"
WEB, API = "https://git.example/brew/timer", "https://api.git.example/repos/brew/timer"


def user(number, login, kind="User"):
    return {"id": number, "login": login, "type": kind}


ISSUE = {
    "number": 7,
    "title": "Timer stops",
    "body": "At nine.",
    "state": "closed",
    "user": user(1, "ada"),
    "labels": [{"name": "Bug"}],
    "html_url": f"{WEB}/issues/7",
    "created_at": AT,
    "comments": 3,
}
PULL = ISSUE | {"number": 8, "html_url": f"{WEB}/pull/8", "comments": 0}
COMMENTS = [
    {
        "id": 21 + n,
        "user": author,
        "body": "See #3",
        "created_at": AT,
        "issue_url": f"{API}/issues/7",
    }
    for n, author in enumerate([user(2, "mira"), user(10137, "ghost"), user(9, "tidy[bot]", "Bot")])
]
EVENTS = [{"event": "closed", "id": 5}, *({"event": "commented"} | c for c in COMMENTS)]
SAVED_ISSUES = {
    "pages of the API": {
        "issues.json": json.dumps([ISSUE]) + json.dumps([PULL | {"pull_request": {}}]),
        "comments.json": json.dumps([COMMENTS[:1], COMMENTS[1:]]),
    },
    "JSON Lines": {"all.jsonl": "\n".join(map(json.dumps, [*COMMENTS, ISSUE, PULL]))},
    "a search": {"found.json": json.dumps({"items": [ISSUE | {"comments": COMMENTS}, PULL]})},
    "comment_data": {
        "issues/7.json": json.dumps(ISSUE | {"comment_data": COMMENTS}),
        "pulls/8.json": json.dumps(PULL),
        "milestones/1.json": json.dumps({"number": 1, "title": "1.0", "created_at": AT}),
    },
    "events": {
        "issues/7.json": json.dumps({"type": "issue", "issue": ISSUE, "events": EVENTS}),
        "pulls/8.json": json.dumps({"type": "pull", "pull": PULL, "events": []}),
    },
}


@pytest.mark.parametrize("form", SAVED_ISSUES)
def test_issues_as_each_tool_saves_them(tmp_path, form):
    for name, text in SAVED_ISSUES[form].items():
        write(tmp_path / "saved" / name, text)
    found = read(tmp_path / "saved")
    assert found.questions.select("question_id", "asker_id", "category", "closed").rows() == [
        ("7", "1", "bug", True)
    ]
    assert found.answers.select("answer_id", "question_id", "user_id", "links").rows() == [
        ("21", "7", "2", ["3"]),
        ("22", "7", None, ["3"]),
    ]
    assert found.skipped == {"a pull request": 1, "written by a bot or the system": 1}
    assert rows(read(zip_of(tmp_path / "saved"))) == rows(found)


def test_issues_from_gh(tmp_path):
    comments = [
        {"id": "IC_x", "author": {"login": login}, "createdAt": AT, "isMinimized": login == "spam"}
        | {"url": f"{WEB}/issues/7#issuecomment-{21 + n}"}
        for n, login in enumerate(["ada", "github-actions", "spam"])
    ]
    issue = {"number": 7, "title": "Timer stops", "state": "CLOSED", "createdAt": AT}
    issue |= {"author": {"id": "U_x", "login": "ada"}, "url": ISSUE["html_url"]}
    found = read(write_json(tmp_path / "gh.json", [issue | {"comments": comments}]))
    assert found.questions.select("asker_id", "closed", "url").rows() == [
        ("ada", True, issue["url"])
    ]
    assert found.answers.select("answer_id", "user_id").rows() == [("21", "ada")]
    with pytest.raises(YanswersError, match="With gh, ask for --json number"):
        read(write_json(tmp_path / "gh.json", [{"number": 7, "title": "Timer stops"}]))


def test_issues_and_comments_that_were_saved_apart(tmp_path):
    issues = write_json(tmp_path / "issues.json", [ISSUE])
    assert read(issues).skipped == {NOT_SAVED: 3}
    alone = read(write_json(tmp_path / "comments.json", COMMENTS))
    assert alone.questions.is_empty()
    assert alone.answers.equals(read(issues).answers)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"html_url": "https://git.example/brew/kettle/issues/7"}, "brew/kettle and brew/timer"),
        ({"created_at": "Monday"}, "line 21: created_at: Input should be a valid datetime"),
    ],
)
def test_issues_that_cannot_be_read(tmp_path, other, message):
    with pytest.raises(YanswersError, match=message):
        read(write_json(tmp_path / "issues.json", [ISSUE, ISSUE | other]))


def post(topic, number, user_id=2, **more):
    fields = {"id": 10 * topic + number, "topic_id": topic, "post_number": number, "post_type": 1}
    fields |= {"user_id": user_id, "username": f"user{user_id}", "created_at": AT}
    return fields | {"cooked": f"<p>Post {number}</p>"} | more


TOPICS = [
    ({"id": 1, "category_id": 4}, [post(1, 1, 1), post(1, 2), post(1, 3, -1, post_type=3)]),
    ({"id": 2, "category_id": 5}, [post(2, 1, 1), post(2, 2, post_type=4)]),
    ({"id": 3, "category_id": None, "archetype": "private_message"}, [post(3, 1), post(3, 2)]),
    ({"id": 4, "category_id": 4}, [post(4, 2)]),
    ({"id": 5, "category_id": 6}, [post(5, 1)]),
]
CATEGORIES = [{"id": 4, "name": "Help", "slug": "help", "topic_count": 2}]
CATEGORIES += [{"id": 5, "name": "Staff", "slug": "staff", "read_restricted": True}]


def save_topics(folder):
    for topic, posts in TOPICS:
        fields = topic | {"title": "Hops", "post_stream": {"posts": posts}}
        write_json(folder / "t" / f"{topic['id']}.json", fields)


def single_posts():
    about = {"topic_title": "Hops", "topic_slug": "hops"}
    return [p | about | {"category_id": t["category_id"]} for t, posts in TOPICS for p in posts]


def save_posts(folder):
    for month in "March", "April":  # Such archives repeat posts.
        for each in single_posts():
            write_json(folder / month / f"{each['id']}.json", each)


def save_latest(folder):
    write_json(folder / "latest.json", {"latest_posts": single_posts()[::-1]})


@pytest.mark.parametrize("save", [save_topics, save_posts, save_latest])
def test_discourse_as_each_tool_saves_it(tmp_path, save):
    save(tmp_path)
    assert read(tmp_path).questions["category"].to_list() == ["4", "5", "6"]
    write_json(tmp_path / "categories.json", {"category_list": {"categories": CATEGORIES}})
    found = read(tmp_path)
    assert found.questions.select("question_id", "category", "restricted", "body").rows() == [
        ("1", "Help", False, "Post 1"),
        ("2", "Staff", True, "Post 1"),
        ("5", "6", True, "Post 1"),
    ]
    assert found.answers.select("answer_id", "question_id", "user_id").rows() == [
        ("12", "1", "2"),
        ("42", "4", "2"),
    ]
    assert sorted(found.skipped.values()) == [1, 2]


@pytest.mark.parametrize("name", ["a.json", "z.json"])
def test_the_most_private_copy_of_a_topic_decides(tmp_path, name):
    save_topics(tmp_path)
    write_json(tmp_path / "categories.json", CATEGORIES)
    moved = {"id": 1, "category_id": 5, "title": "Hops", "post_stream": {"posts": []}}
    write_json(tmp_path / name, [moved, moved | {"id": 2, "visible": False}])
    found = read(tmp_path).questions.select("question_id", "restricted")
    assert found.rows() == [("1", True), ("5", True)]


def test_a_list_of_categories_under_a_comment_is_not_passed_over(tmp_path):
    save_topics(tmp_path)
    write(tmp_path / "categories.json", f"// Saved on Monday\n{json.dumps(CATEGORIES)}")
    with pytest.raises(YanswersError, match=r"categories\.json: it has text above its JSON"):
        read(tmp_path)


AS_A_VISITOR = {"yours": False, "can_edit": False, "actions_summary": [{"id": 2, "count": 3}]}


@pytest.mark.parametrize(
    "sign",
    [
        {},
        {"yours": True},
        {"can_edit": True},
        {"actions_summary": [{"id": 2, "can_act": True}]},
        {"post_type": 4},
        {"topic_archetype": "private_message"},
    ],
)
def test_topics_saved_by_someone_signed_in_are_restricted_until_listed(tmp_path, caplog, sign):
    common = {"topic_slug": "hops", "category_id": 4} | AS_A_VISITOR
    write_json(tmp_path / "posts.json", [post(1, 1) | common, post(2, 2) | common | sign])
    assert read(tmp_path).questions["restricted"].to_list() == [bool(sign)]
    assert ("all are marked restricted" if sign else "taken to be public") in caplog.text
    write_json(tmp_path / "categories.json", CATEGORIES)
    assert read(tmp_path).questions["restricted"].to_list() == [False]


def test_only_the_list_of_categories_opens_a_stored_topic(tmp_path):
    home, saved = Home(tmp_path / "home"), tmp_path / "saved"
    topic = post(1, 1, topic_slug="hops", category_id=4)

    def is_restricted_after(name, content):
        write_json(saved / name, content)
        ingest(home, [str(saved)])
        return RawCrawl(home).questions().collect()["restricted"].item()

    assert not is_restricted_after("1.json", topic)
    assert is_restricted_after("1.json", topic | {"can_edit": True})
    assert is_restricted_after("1.json", topic)
    assert not is_restricted_after("categories.json", CATEGORIES)


def test_the_real_issues(shared):
    found = read(shared / "data/native/secp256k1-issues.zip")
    assert (len(found.questions), len(found.answers)) == (517, 2168)
    assert found.answers["user_id"].null_count() == 10


def test_the_real_forum(shared):
    """Of its 347 posts, their authors have deleted one that opens a topic, and two replies."""
    found = read(shared / "data/native/delving-bitcoin-posts.zip")
    assert (len(found.questions), len(found.answers)) == (63, 281)
    assert found.skipped == {"hidden or deleted": 3}
    assert not found.questions["restricted"].any()
