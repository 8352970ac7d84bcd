import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from yanswers_dag import Question
from yanswers_dag.invitations.messages import compose, inert
from yanswers_dag.invitations.plan import Invitation
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag.store.demo import DEMO_NOTE
from yanswers_dag_tests.invitations.suggestions import NOW, suggestion

TRICKS = [
    *["@everyone", "<!channel>", "<@U123>", "&#64;all", "&lt;", "#general", ":tada:", "||x||"],
    *["**b**", "_i_", "`c`", "~~s~~", "[a](http://evil.example)", "![i](x)", "<b>", "[quote]"],
    *["\n\n# Heading", "\n---\n", "\r> quote", "\\", "\u202e", "\x1b[2J", "www.evil.example", " "],
]
tricky_text = st.lists(st.sampled_from(TRICKS) | st.text(max_size=3), min_size=1).map("".join)


def invitation(title="Flat stout", url=None, name="Ann", reason="answers often", text=None):
    question = Question(question_id="9", asked_at=NOW, title=title, url=url, body=text)
    return Invitation(question, suggestion("7", name=name, reasons=(reason,)), 1)


def body(*invitations, made_up=False, **settings):
    return compose(invitations, InvitationSettings(**settings), [DEMO_NOTE] * made_up).body


def test_one_message_has_each_question_with_its_link_and_reason_and_how_to_stop():
    assert body(invitation(url="https://forum.example/t/9"), invitation("Which hops?")) == (
        "Hello Ann, these questions are waiting for an answer.\n\n"
        "“Flat stout”\nhttps://forum.example/t/9\nWhy you: answers often.\n\n"
        "“Which hops?”\nQuestion id: 9\nWhy you: answers often.\n\n"
        "To stop these messages, pause them or get fewer, tell the community's admins "
        "(your user id is 7)."
    )


def test_a_message_has_the_questions_opening_lines():
    text = body(invitation(text="No fizz.\n\nI primed it. " + "Then I waited. " * 100))
    assert "“Flat stout”\nIt begins: “No fizz. I primed it. Then" in text
    assert "…”\nQuestion id" in text
    assert len(text) < 500


def test_only_a_forums_message_says_to_reply():
    assert "Reply “stop”" in body(invitation(), channel="discourse")
    assert "Reply" not in body(invitation(), channel="email")


def test_a_numeric_id_is_not_taken_for_a_name():
    assert invitation(name="7").name is None
    assert body(invitation(name="7")).startswith("Hello user 7,")


def test_a_community_words_its_own_way_to_stop_and_the_demo_says_what_it_is():
    text = body(invitation(), how_to_stop="Write to @staff.", made_up=True)
    assert text.endswith("Write to @staff.")
    assert "made up" in text


@settings(max_examples=200)
@given(tricky_text)
def test_users_text_neither_pings_nor_adds_markup(text):
    message = body(invitation(title=text, name=text, reason=text, text=text))
    assert not any(
        mark in message for mark in ("@", "<", "://", "#g", ":t", "||", "\u202e", "\x1b")
    )
    assert "www.evil" not in message
    blocks = MarkdownIt("commonmark").enable("strikethrough").parse(message)
    assert [b.type for b in blocks] == ["paragraph_open", "inline", "paragraph_close"] * 3
    assert {part.type for b in blocks for part in b.children or ()} == {"text", "softbreak"}


def test_ordinary_titles_are_left_as_they_are():
    title = "C# 4.5: why is my Müller & Söhne (冷) beer 5% flat?"
    assert inert(title) == title


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("javascript:alert(1)", "Question id: 9"),
        ("https://a.example/x> @all\n*", "https://a.example/x%3E%20%40all%0A%2A"),
        ("https://a.example/caf%C3%A9?p=1&q=2#3", "https://a.example/caf%C3%A9?p=1&q=2#3"),
    ],
)
def test_a_link_is_only_a_link(url, shown):
    assert f"\n{shown}\n" in body(invitation(url=url))
