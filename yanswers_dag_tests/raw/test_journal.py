import json
from dataclasses import replace
from datetime import UTC, datetime

from yanswers_dag import Answer, Question
from yanswers_dag.raw.journal import SCHEMA, Journal
from yanswers_dag.raw.merge import merge
from yanswers_dag.raw.posted import batch_of
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.sqlite import transaction

AT = datetime(2025, 3, 1, tzinfo=UTC)
QUESTION = Question(question_id="1", asked_at=AT, title="Flat «stout»?", tags=["stout"])
ANSWER = Answer(answer_id="2", question_id="1", user_id=None, answered_at=AT)


def posts(entries):
    return [entry.post for entry in entries]


def test_an_unused_journal_is_empty_and_leaves_no_file(home):
    assert Journal(home).pending() == []
    assert Journal(home).missing_from(0) == []
    assert not home.path.exists()


def test_every_version_of_a_post_counts_in_the_merge(home):
    Journal(home).append([replace(QUESTION, restricted=True)], [ANSWER])
    closure = Question(question_id="1", asked_at=AT, closed=True)
    Journal(home).append([closure], [replace(ANSWER, accepted=True)])
    merge(home, [batch_of(Journal(home).pending())])

    raw = RawCrawl(home)
    question = raw.questions().select("title", "category", "restricted", "closed").collect()
    assert question.rows() == [(QUESTION.title, "stout", True, True)]
    assert raw.answers().collect()["accepted"].to_list() == [True]


def test_a_post_that_arrives_during_a_merge_stays_pending(home):
    journal = Journal(home)
    journal.append([QUESTION], [])
    [(position, *_)] = journal.pending()
    journal.append([], [ANSWER])
    journal.mark_merged(position, revision=5)

    assert posts(journal.pending()) == [ANSWER]
    assert posts(journal.missing_from(4)) == [QUESTION, ANSWER]
    assert posts(journal.missing_from(5)) == posts(journal.missing_from(4, after=1)) == [ANSWER]


def test_a_merged_post_keeps_only_its_latest_version(home):
    journal = Journal(home)
    journal.append([replace(QUESTION, body="First thoughts")], [replace(ANSWER, answer_id="1")])
    journal.mark_merged(2, revision=1)
    for number in range(50):
        journal.append([Question(question_id="1", asked_at=AT, body=f"Draft {number}")], [])
    journal.mark_merged(52, revision=2)

    assert posts(journal.missing_from(1)) == [replace(QUESTION, body="Draft 49")]
    assert len(journal.missing_from(0)) == 2
    assert home.journal.read_bytes().count(b"Draft") == 1
    assert b"First thoughts" not in home.journal.read_bytes()


def test_a_flag_that_format_1_stored_for_one_left_out_says_nothing(home):
    old = {"question_id": "1", "asked_at": AT.isoformat(), "title": "", "tags": [], "body": "0"}
    with transaction(home.journal, SCHEMA, write=True) as database:
        database.execute(
            "INSERT INTO posts (received_at, kind, post) VALUES (?, 'question', ?)",
            (AT.isoformat(), json.dumps(old | {"closed": True, "restricted": False})),
        )
    expected = Question(question_id="1", asked_at=AT, body="0", closed=True)
    assert posts(Journal(home).pending()) == [expected]
