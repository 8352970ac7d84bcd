"""Candidate generation: the people whom the ranker will score.

Each source votes for people: those who answered lately, who answered under the question's category
and tags, who answered similar questions, who answered this asker, and who answer after a wait as
long as this question's.
"""

import numpy as np

from yanswers_dag.index.columns import Columns
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import subkernel
from yanswers_dag.index.post_index import EVERYONE, Posts
from yanswers_dag.index.query import Query, days_waited
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.text import TAG
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.retrieval.matching import Matches

CANDIDATES = 120
SOURCES = 5
RECENT, LABELS, SIMILAR, TIE, LATE = range(SOURCES)
# How much of the vote each source has, for a new question and for one that has waited long.
NEW_BLEND = np.array([1.0, 0.3, 0.2, 0.02, 0.0], np.float32)
WAITED_BLEND = np.array([0.3, 0.3, 0.2, 0.02, 0.7], np.float32)
HALF_WAY = 0.1  # The wait, in days, at which the blend is half way between them.
VOTES = Columns(votes=(1e-4,) * SOURCES, blend=1e-4)
LATEST_ANSWERS, LATEST_LABELLED, LATEST_OF_ASKER = 2000, 200, 10
# A thread with hundreds of replies says little about any one of them.
REPLIES = 20

# A vote for a thread, and then for each of its replies.
VOTE = np.dtype([("post", "i4"), ("source", "i4"), ("weight", "f4")])


@subkernel
def lateness(delay: np.float32, wait: np.float32) -> np.float32:
    """Near 0 for an answer that came far sooner than `wait`, near 1 for one that took as long."""
    square = np.float32(4) * delay * delay + np.float32(1e-12)
    return square / (square + wait * wait)


@subkernel
def generate(
    posts: Posts, query: Query, matches: Matches, marks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everyone with a vote, their share of each source's votes, and the blend of those shares.

    The asker and those who have replied already get none. `marks` has a 0 for everyone, and is
    left so.
    """
    answers, now, wait = posts.answers, query.now, days_waited(query)
    latest = before(posts.all_answers, EVERYONE, answers, now)[-LATEST_ANSWERS:]
    replies = _replies_to(posts, _threads(posts, query, matches))
    authors = np.empty(len(latest) + len(replies), np.int32)
    for i in range(len(authors)):
        answer = answers[latest[-1 - i] if i < len(latest) else replies[i - len(latest)].post]
        authors[i] = answer.author if (answer.at < now) & (answer.place != NOT_COUNTED) else -1
    _mark_those_present(posts, query, marks, -1)
    people, found = np.empty(len(authors), np.int32), 0
    for author in authors:
        if author >= 0 and not marks[author]:
            people[found], marks[author] = author, found + 1
            found += 1
    votes = np.zeros((found, SOURCES), np.float32)
    for i in range(len(authors)):
        if authors[i] < 0 or marks[authors[i]] < 0:
            continue
        row = np.uint32(marks[authors[i]] - 1)
        if i < len(latest):
            late = lateness(answers[latest[-1 - i]].delay / np.float32(DAY), wait)
            votes[row, RECENT] += np.float32(1) / np.float32(i + 100)
            votes[row, LATE] += late / np.float32(i + 400)
        else:
            votes[row, replies[i - len(latest)].source] += replies[i - len(latest)].weight
    _mark_those_present(posts, query, marks, 0)
    for person in people[:found]:
        marks[person] = 0
    return people[:found], votes, _as_shares(votes, wait)


@subkernel
def _as_shares(votes: np.ndarray, wait: np.float32) -> np.ndarray:
    """Also returns each row's blend."""
    totals, parts = np.full(SOURCES, 1e-12, np.float32), np.empty(SOURCES, np.float32)
    for row in range(len(votes)):
        for source in range(SOURCES):
            totals[source] += votes[row, source]
    for source in range(SOURCES):
        parts[source] = NEW_BLEND[source] * HALF_WAY + WAITED_BLEND[source] * wait
        parts[source] /= HALF_WAY + wait
    blends = np.empty(len(votes))
    for row in range(len(votes)):
        blend = np.float32(0)
        for source in range(SOURCES):
            votes[row, source] /= totals[source]
            blend += parts[source] * votes[row, source]
        blends[row] = blend
    return blends


@subkernel
def _mark_those_present(posts: Posts, query: Query, marks: np.ndarray, mark: int) -> None:
    if query.asker >= 0:
        marks[query.asker] = mark
    for reply in before(posts.answers_to, query.row, posts.answers, query.now):
        if posts.answers[reply].author >= 0:
            marks[posts.answers[reply].author] = mark


@subkernel
def _threads(posts: Posts, query: Query, matches: Matches) -> np.ndarray:
    """Weights fall with a thread's rank from the latest, so they suit a community of any pace."""
    labels = 0
    for kind in query.kinds:
        labels += kind <= TAG
    room = labels * LATEST_LABELLED + LATEST_OF_ASKER + len(matches.neighbours)
    votes, used = np.empty(room, VOTE), 0
    for t in range(labels + 1):  # Labels come first among the terms.
        if t == labels:
            source, most, lists, owner = TIE, LATEST_OF_ASKER, posts.questions_by, query.asker
        elif matches.frequency[t]:
            source, most, lists, owner = (
                LABELS,
                LATEST_LABELLED,
                posts.questions_with,
                query.terms[t],
            )
        else:
            continue
        listed = before(lists, owner, posts.questions, query.now)[-most:]
        for rank in range(len(listed)):
            vote = votes[used + rank]
            vote.post, vote.source, vote.weight = listed[-1 - rank], source, 1 / (rank + 20)
        used += len(listed)
    for i in range(len(matches.neighbours)):
        vote = votes[used + i]
        vote.post, vote.source = matches.neighbours[i], SIMILAR
        vote.weight = matches.similarity[i] ** 2
    return votes[: used + len(matches.neighbours)]


@subkernel
def _replies_to(posts: Posts, threads: np.ndarray) -> np.ndarray:
    """A loop of its own for each kind of link lets the reads from memory overlap."""
    (spans, items), room, used = posts.answers_to, 0, 0
    for thread in threads:
        room += min(spans[thread.post].size, REPLIES)
    votes: np.ndarray = np.empty(room, VOTE)
    for thread in threads:
        span = spans[thread.post]
        for at in range(span.start, span.start + min(span.size, REPLIES)):
            vote = votes[used]
            vote.post, vote.source, vote.weight = items[at], thread.source, thread.weight
            used += 1
    return votes
