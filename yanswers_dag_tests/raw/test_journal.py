from dataclasses import replace
from datetime import UTC, datetime

from yanswers_dag import Answer, Question
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.merge import merge
from yanswers_dag.store.raw import RawCrawl

AT = datetime(2025, 3, 1, tzinfo=UTC)
QUESTION = Question(question_id="1", asked_at=AT, title="Flat «stout»?", tags=["stout"])
ANSWER = Answer(answer_id="2", question_id="1", user_id=None, answered_at=AT)


def test_an_unused_journal_is_empty_and_leaves_no_file(home):
    assert Journal(home).pending() is None
    assert Journal(home).missing_from(0) == []
    assert not home.path.exists()


def test_every_version_of_a_post_counts_in_the_merge(home):
    Journal(home).append([replace(QUESTION, restricted=True)], [ANSWER])
    closure = Question(question_id="1", asked_at=AT, closed=True)
    Journal(home).append([closure], [replace(ANSWER, accepted=True)])
    batch, _ = Journal(home).pending()
    merge(home, [batch])

    raw = RawCrawl(home)
    question = raw.questions().select("title", "category", "restricted", "closed").collect()
    assert question.rows() == [(QUESTION.title, "stout", True, True)]
    assert raw.answers().collect()["accepted"].to_list() == [True]


def test_a_post_that_arrives_during_a_merge_stays_pending(home):
    journal = Journal(home)
    journal.append([QUESTION], [])
    _, position = journal.pending()
    journal.append([], [ANSWER])
    journal.mark_merged(position, revision=5)

    batch, _ = journal.pending()
    assert (len(batch.questions), len(batch.answers)) == (0, 1)
    assert journal.missing_from(4) == [(1, QUESTION), (2, ANSWER)]
    assert journal.missing_from(5) == journal.missing_from(4, after=1) == [(2, ANSWER)]
