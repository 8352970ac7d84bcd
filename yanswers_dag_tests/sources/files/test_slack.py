import pytest

from yanswers_dag import YanswersError
from yanswers_dag_tests.sources.files.reading import read, rows, utc, write, write_json, zip_of

FIRST, SECOND = "1709543700.000200", "1709543800.000000"


def message(ts, user, text, **more):
    return {"type": "message", "ts": ts, "user": user, "text": text} | more


@pytest.fixture
def export(tmp_path):
    folder = tmp_path / "export"
    channels = [{"id": "C1", "name": "café"}, {"id": "C2", "name": "pay", "is_private": True}]
    users = [
        {"id": "U1", "name": "ada", "profile": {"email": "ada@brew.example"}},
        {"id": "U2", "name": "mira", "real_name": "Mira Oakes", "is_admin": True},
        {"id": "U3", "name": "left", "deleted": True},
        {"id": "U4", "name": "helper", "is_bot": True},
    ]
    link = "<https://brew.example/archives/C1/p1709543700000200|this>"
    days = {
        "2024-03-04": [
            message("1709543600.000100", "U1", "joined", subtype="channel_join"),
            message(FIRST, "U1", "Is 5 &lt; pH bad, <@U2>?\nIt is sour.", thread_ts=FIRST),
            message(SECOND, "U4", "A form asks: hops?", thread_ts=SECOND, pinned_to=["C1"]),
            message("1709543900.000000", None, "Build passed", bot_id="B1"),
            message("1709543950.000000", "USLACKBOT", "Deleted", subtype="tombstone"),
        ],
        "2024-03-05": [
            message("1709630100.000300", "U2", "No.", thread_ts=FIRST, subtype="thread_broadcast"),
            message("1709630200.000000", "U4", "Noted", thread_ts=FIRST),
            message("1709630300.000000", "U3", f"See {link}", thread_ts=SECOND),
            message("1709630400.000000", "U2", "Ask <mailto:bo@brew.example|bo@brew.example>"),
        ],
    }
    write_json(folder / "channels.json", channels)
    write_json(folder / "users.json", users)
    write_json(folder / "groups.json", [{"id": "G1", "name": "board"}])
    for day, messages in days.items():
        write_json(folder / "cafe\u0301" / f"{day}.json", messages)
    for private in ("pay", "board", "D024BE91L", "mpdm-ada--mira-1"):
        write_json(folder / private / "2024-03-04.json", [message(FIRST, "U1", "Secret")])
    return folder


def test_public_channels_are_categories_and_threads_are_questions(export):
    found = read(export)
    assert found.questions.select("asker_id", "category", "title", "pinned").rows() == [
        ("U1", "café", "Is 5 < pH bad, @Mira Oakes?", False),
        (None, "café", "A form asks: hops?", True),
        ("U2", "café", "Ask …", False),
    ]
    assert found.questions["asked_at"][0] == utc(2024, 3, 4, 9, 15, 0, 200)
    assert found.answers.select("question_id", "user_name", "body", "links").rows() == [
        (f"C1-{FIRST}", "Mira Oakes", "No.", []),
        (f"C1-{SECOND}", "left", "See this", [f"C1-{FIRST}"]),
    ]
    assert sorted(found.skipped.values()) == [1, 1, 2]
    assert found.people.select("status", "staff").rows() == [
        ("active", None),
        ("active", True),
        ("deleted", None),
        ("bot", None),
    ]
    assert rows(read(zip_of(export))) == rows(found)


def test_private_conversations_are_not_even_opened(export):
    before = rows(read(export))
    write(export / "board" / "2024-03-04.json", "[{broken")
    write(export / "board" / "attachments" / "pay.csv", "question_id,asked_at\n1,2024-03-04")
    assert rows(read(export)) == before


@pytest.mark.parametrize("part", ["board", "board/2024-03-04.json", "."])
def test_without_the_list_of_channels_nothing_is_taken_for_public(export, part):
    (export / "channels.json").unlink()
    with pytest.raises(YanswersError, match=r"Slack channel\. Give the whole export"):
        read(export / part)


@pytest.mark.parametrize(
    ("day", "cause"), [('[\n{"a": 1}]', "line 2: ts: Field"), ("", "is empty")]
)
def test_a_day_that_cannot_be_read_is_named(export, day, cause):
    write(export / "cafe\u0301" / "2024-03-06.json", day)
    with pytest.raises(YanswersError, match=rf"2024-03-06\.json.*{cause}"):
        read(export)
