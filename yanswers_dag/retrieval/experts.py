"""Finds who knows a topic: those with many good answers on it, for all the answers they write."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from yanswers_dag.index.containers import count_before, gather
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED
from yanswers_dag.index.text import STEM, TAG
from yanswers_dag.index.tokenised import DAY, Tokenised, seconds
from yanswers_dag.posts import Question
from yanswers_dag.retrieval.stop_words import is_stop
from yanswers_dag.retrieval.threads import (
    MayBeNamed,
    Thread,
    answerers,
    is_visible,
    matches,
    replies_to,
    thread_of,
)

# These bound the work: the latest threads on the topic, and the first replies in each.
THREADS, REPLIES = 5_000, 50
# A thread is on a topic if it has the tag, or this share of the words, weighed by their idf.
LEAST_COVER = 2 / 3
# How much a word says of a thread, for each kind of term. One mention in the body says little.
PROMINENCE = np.array([1.0, 1.0, 1.0, 0.15, 1.0, 0.4])
HALF_WORTH = 180 * DAY  # The age at which an answer counts half.
# A reply of this many characters is half as deep as a very long one.
HALF_DEEP = 300
# The power of the share of someone's answers that are on the topic. At 0, the busiest always win.
FOCUS = 0.25
THREADS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Expert:
    user_id: str
    name: str
    score: float  # Only for comparing people on one topic.
    answers: int  # On the topic, as is `accepted`.
    accepted: int
    last_seen_at: datetime
    threads: list[Thread]  # Their deepest answers on it.


def find_experts(
    index: PostIndex, topic: str, k: int, moment: datetime, may_be_named: MayBeNamed
) -> list[Expert]:
    label = " ".join(topic.split())
    tags = [label, label.replace(" ", "-")]
    asked = Question(question_id="", asked_at=moment, category=label, tags=tags, title=label)
    tokenised = Tokenised.of(asked)
    query = Query.of_new(index, tokenised, np.zeros(0, np.int8), seconds(moment))
    threads, relevance = _threads_on(index, query, tokenised, label.lower())
    if not len(threads):
        return []
    now, answers = query.now, index.answers.store
    rows, places = replies_to(index, threads, now, REPLIES)
    replies = answers[rows]

    # A person's replies in one thread count as one answer, which any of them may have won.
    _, first, pair = np.unique(
        replies["author"].astype(np.int64) * len(threads) + places, True, True
    )
    chars = np.bincount(pair, replies["chars"])
    accepted = np.bincount(pair, replies["accepted_at"] < now) > 0
    counted = replies["place"][first] != NOT_COUNTED
    first, chars, accepted = first[counted], chars[counted], accepted[counted]
    length = np.where(chars > 0, chars / (chars + HALF_DEEP), 0.5)  # Some data has no text.
    depth = relevance[places[first]] * length * (1 + 2 * accepted)
    depth /= 1 + (now - replies["at"][first]) / HALF_WORTH

    people, person = np.unique(replies["author"][first], return_inverse=True)
    since = index.questions.store["at"][threads].min() if len(threads) == THREADS else -np.inf
    written, earlier = (
        count_before(index.answers_by.arrays, people, answers, at) for at in (now, since)
    )
    on_topic = np.bincount(person, relevance[places[first]])
    focus = on_topic / (written - earlier + 20)
    # One answer may be luck, so it counts a third.
    scores = np.bincount(person, depth) * focus**FOCUS * on_topic / (on_topic + 2)

    experts: list[Expert] = []
    for one in np.argsort(-scores, kind="stable"):
        if len(experts) >= k:
            break
        if not may_be_named(row := people[one : one + 1], now)[0]:
            continue
        theirs = np.flatnonzero(person == one)
        best = threads[places[first[theirs[np.argsort(-depth[theirs])[:THREADS_SHOWN]]]]]
        (who,) = answerers(index, row)
        experts.append(
            Expert(
                who.user_id,
                who.name,
                float(scores[one]),
                len(theirs),
                int(accepted[theirs].sum()),
                datetime.fromtimestamp(index.last_posts(row, now)[0], UTC),
                [thread_of(index, thread, now, may_be_named) for thread in best.tolist()],
            )
        )
    return experts


def _threads_on(
    index: PostIndex, query: Query, tokenised: Tokenised, topic: str
) -> tuple[np.ndarray, np.ndarray]:
    """The latest public threads on the topic, and how much each is about it."""
    questions, (spans, items) = index.questions.store, index.questions_with.arrays
    frequency = count_before((spans, items), query.terms, questions, query.now)
    is_label = query.kinds <= TAG
    idf = np.log((index.questions.size + 2) / (frequency + 1))
    idf *= ~is_label & ~is_stop(tokenised.terms["key"])
    weights = np.where(is_label, 1, idf / (idf.sum() or 1))
    for term in np.flatnonzero(~is_label & (frequency > 0)).tolist():
        start = int(tokenised.terms["place"][term])
        if _means_other_words(index, query.terms[term], topic[start:].split()[0]):
            frequency[term] = weights[term] = 0
    frequency *= weights > 0
    met = gather(items, spans["start"][query.terms], frequency)
    threads = np.flatnonzero(np.bincount(met, np.repeat(weights, frequency)) >= LEAST_COVER)
    threads = threads[is_visible(index, threads)]
    threads = threads[np.argsort(questions["at"][threads])[-THREADS:]].astype(np.int32)
    places, columns, found = matches(index, query, index.terms.store, questions[threads])
    shares = weights[columns] * PROMINENCE[index.term_kinds.store[found]]
    return threads, np.minimum(np.bincount(places, shares, len(threads)), 1) ** 2


def _means_other_words(index: PostIndex, term: int, word: str) -> bool:
    """The index knows "photosynthesis" only as "photos". The titles can tell them apart."""
    start = word[: STEM + 2]
    if len(word) < STEM + 4 or not start.isalpha():
        return False
    titles = [index.catalogue[row][1].lower() for row in index.questions_with[term][-2000:]]
    alike = [title for title in titles if word[:STEM] in title]
    return bool(alike) and not any(start in title for title in alike)
