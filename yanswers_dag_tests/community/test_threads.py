from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yanswers_dag.community.answers import core, core_of, first_replies
from yanswers_dag.community.threads import threads
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.settings.threads import ThreadSettings
from yanswers_dag_tests.communities import (
    answer,
    at,
    batch_of,
    communities,
    index_of,
    question,
)

HELP = ("bo", "Raise the temperature by two degrees.")
STILL = ("ann", "Thanks, but it still tastes flat.")


def frames(posts):
    batch = batch_of(posts)
    return batch.questions.lazy(), batch.answers.lazy()


def table(posts, moment=None):
    return threads(*frames(posts), ThreadSettings(), at=moment).sort("question_id").collect()


def thread(*replies, **rest):
    return [
        question("q", 0, "ann", title="Why is my stout flat?", **rest),
        *(answer(f"a{n}", "q", n, who, body=text) for n, (who, text) in enumerate(replies, 1)),
    ]


@pytest.mark.parametrize(
    ("replies", "status", "waiting_since"),
    [
        ([], "waiting", 0),
        ([("ann", "Anyone? I forgot to say that it is bottled.")], "waiting", 0),
        ([("ann", "I should add that it worked before I moved house.")], "waiting", 0),
        ([("ann", "")], "waiting", 0),
        ([("cy", "Same problem here, any update?")], "waiting", 0),
        ([("cy", "Hello, I’m having the exact same issue with a porter.")], "waiting", 0),
        (
            [("cy", "Did you ever find a solution?"), ("di", "+1"), ("ed", "Any news?")],
            "waiting",
            0,
        ),
        ([("cy", "I had the same problem. Try more sugar.")], "answered", None),
        ([("cy", "This is the same issue as in the guide's third chapter.")], "answered", None),
        ([("cy", "Same here."), ("cy", "More sugar is what it needs.")], "answered", None),
        ([("cy", "J'ai le même problème.")], "answered", None),
        ([("cy", "")], "answered", None),
        ([(None, "More sugar.")], "answered", None),
        ([HELP, ("ann", "Thank you, I will do that.")], "answered", None),
        ([HELP, STILL], "stalled", 2),
        ([HELP, STILL, ("cy", "Me too")], "stalled", 2),
        ([HELP, ("ann", "I have not solved it")], "stalled", 2),
        ([HELP, STILL, HELP], "answered", None),
        ([HELP, STILL, ("ann", "Never mind, I fixed it.")], "solved", None),
        ([("ann", "That worked!"), HELP, STILL], "stalled", 3),
        ([("ann", "That worked!"), STILL], "stalled", 2),
        ([("ann", "I figured it out: the caps were loose.")], "solved", None),
    ],
)
def test_where_a_thread_stands(replies, status, waiting_since):
    row = table(thread(*replies)).row(0, named=True)
    assert row["status"] == status
    assert row["waiting_since"] == (None if waiting_since is None else at(waiting_since))


def test_a_closed_thread_does_not_wait():
    assert table(thread(closed=True))["status"].item() == "closed"


def test_a_thread_as_of_each_moment():
    posts = [*thread(HELP, STILL), answer("best", "q", 5, "cy", accepted=True, accepted_at=at(9))]
    statuses = [table(posts, at(hours))["status"].to_list() for hours in (-1, 0, 1, 2, 8, 9)]
    assert statuses == [[], ["waiting"], ["answered"], ["stalled"], ["answered"], ["solved"]]


@settings(max_examples=12)
@given(st.lists(st.sampled_from([HELP, STILL, ("cy", "+1"), ("ann", "I fixed it")]), max_size=4))
def test_a_thread_waits_until_its_wait_ends_and_never_again(replies):
    posts = thread(*replies)
    ended = table(posts)["wait_ended_at"].item() or at(9)
    for moment in map(at, range(len(posts))):
        assert (table(posts, moment)["status"].item() == "waiting") == (moment < ended)


def test_an_answer_dated_ahead_of_this_clock_counts():
    posts = [*thread(), answer("a", "q", 24 * 365 * 50, "bo")]
    assert table(posts)["status"].item() == "answered"


def test_replies_count_every_post_and_answers_only_first_replies_by_others():
    row = table(thread(HELP, STILL, HELP, (None, "Wait"), (None, "Shake it"))).row(0, named=True)
    assert (row["replies"], row["answers"], row["first_answered_at"]) == (5, 3, at(1))


@given(communities())
def test_the_index_counts_the_same_answers(community):
    posts = [*community[0], *community[1]]
    index = index_of(posts)
    counted = index.answers.rows[index.answers.rows["place"] != NOT_COUNTED]
    answers = first_replies(*frames(posts)).drop_nulls("user_id").collect()
    assert Counter(answers["user_id"]) == Counter(index.ids_of(counted["author"]))


def test_the_core_are_the_fewest_who_gave_half_of_the_last_90_days():
    answerers = ["old"] * 9 + ["ann"] * 3 + ["bo"] * 2 + ["cy", "di", None, None, None]
    posts = []
    for n, who in enumerate(answerers):
        hours = -24 * 91 if who == "old" else n
        posts += [question(f"q{n}", hours, "zed"), answer(f"a{n}", f"q{n}", hours, who)]
    assert core(first_replies(*frames(posts)), at(24)) == ["ann", "bo"]
    assert core(first_replies(*frames(posts)), at(-24 * 91)) == ["old"]


@given(st.lists(st.integers(0, 9), max_size=8))
def test_no_smaller_group_than_the_core_gave_half(counts):
    shares = np.array(counts, int)[core_of(np.array(counts, int))]
    assert 2 * shares.sum() >= sum(counts)
    assert not len(shares) or 2 * sum(sorted(counts)[::-1][: len(shares) - 1]) < sum(counts)
