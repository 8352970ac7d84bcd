"""People reply to their private messages."""

from datetime import UTC, datetime, timedelta

import pytest

from yanswers_dag.community.barred import barred_ids
from yanswers_dag.community.roster import wishes_of
from yanswers_dag.invitations.channels.replies import request_in
from yanswers_dag.invitations.messages import HOW_TO_REPLY
from yanswers_dag.invitations.record import Record, forget
from yanswers_dag_tests.invitations.forum import HELPERS
from yanswers_dag_tests.sources.sites.fakes.server import HANG_UP, Reply


def send_another(forum):
    forum.ask()
    forum.crawl()
    return forum.send()


@pytest.mark.parametrize(
    ("cooked", "wish"),
    [
        ("<p>STOP</p>", "stop"),
        ("<p>“Stop”.</p>", "stop"),
        ("<p>Hi!</p><p>Could you please stop sending these?</p>", "stop"),
        ("<p>Less, or better: unsubscribe</p>", "stop"),
        ("<p>Thanks, pause for now</p>", "pause"),
        ("<p>send me fewer please</p>", "less"),
        ("<p>Start again, please</p>", "start"),
        (f"<p>Done</p><details class='elided'><p>{HOW_TO_REPLY}</p></details>", None),
        ("<p>Start with the fuse.</p>", None),
        ("<p>Please don't stop, I will stop by later. Lesson learned.</p>", None),
        (f"<aside><blockquote><p>Stop. {HOW_TO_REPLY}</p></blockquote></aside><p>Done</p>", None),
    ],
)
def test_what_a_reply_asks_for(cooked, wish):
    assert request_in(cooked) == wish


def test_replies_are_obeyed_once_and_before_anything_more_is_sent(forum):
    send_another(forum)
    for user_id, text in [(8, "Stop"), (9, "pause"), (10, "less"), (11, "Answered, thanks")]:
        forum.reply(user_id, text)
    # Someone else's word in a conversation counts for nobody.
    forum.messages.reply(forum.messages.find(recipients=[forum.community.user(12)]), 11, "stop")
    assert not send_another(forum).fault
    assert forum.written_to == [11, 12]
    assert barred_ids(forum.home) == {"8", "9"}
    forum.send()
    assert forum.written_to == [10]
    assert len(forum.messages.conversations) == 5
    wishes, _ = wishes_of(forum.home)
    assert wishes["10"].less == 1
    assert wishes["9"].allow(datetime.now(UTC) + timedelta(days=31))

    forum.reply(8, "start")
    forum.send()
    assert barred_ids(forum.home) == {"9"}


def test_a_stop_is_found_far_down_a_conversation_whose_start_was_in_doubt(forum):
    def lose_the_reply(request):
        if request.path == "/forum/posts.json":
            forum.respond(request)
            return HANG_UP
        return None

    forum.interfere = lose_the_reply
    assert "may or may not" in send_another(forum).fault
    forum.interfere, (user_id,) = lambda request: None, forum.written_to
    for text in ["Hm"] * 45 + ["stop"]:
        forum.reply(user_id, text)
    send_another(forum)
    assert forum.written_to == [other for other in HELPERS if other != user_id]


@pytest.mark.parametrize("status", [403, 404, 500])
def test_nothing_is_sent_to_someone_whose_replies_cannot_be_read(forum, status):
    send_another(forum)
    conversation = forum.messages.conversations[0]
    forum.interfere = lambda request: f"/{conversation.id}." in request.path and Reply({}, status)
    assert send_another(forum).fault
    assert forum.written_to == [id_ for id_ in HELPERS if id_ != conversation.recipients[0].id]


def test_a_conversation_that_was_deleted_left_or_widened_is_not_continued(forum):
    send_another(forum)
    deleted, left, widened, *_ = forum.messages.conversations
    forum.messages.conversations.remove(deleted)
    left.recipients.clear()
    widened.recipients.append(forum.community.user(99))
    assert not send_another(forum).fault
    assert forum.written_to == HELPERS


def test_the_sender_is_not_written_to(forum, monkeypatch):
    monkeypatch.setenv("DISCOURSE_API_USERNAME", "User8")
    send_another(forum)
    assert forum.written_to == HELPERS[1:]


def test_forgetting_leaves_no_byte_of_a_person(forum):
    forum.community.user(8).name = "quillfeather"
    forum.community.answer(forum.ask(), 8)
    forum.learn()
    forum.home.people_file.write_text("user_id,daily_cap\nquillfeather,9\n")
    send_another(forum)
    files = [forum.home.invitations, forum.home.wishes]
    assert all(b"quillfeather" in path.read_bytes() for path in files)
    forget(forum.home, "8")
    assert not any(b"quillfeather" in path.read_bytes() for path in files)
    record = Record(forum.home)
    assert len(record.attempts()) == len(record.conversations()) == 4
