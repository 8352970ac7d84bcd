"""Finds the earlier threads most likely to answer a question.

A shortlist comes from the questions' words and from where the answers to those questions pointed.
A linear model then ranks it by the words of whole threads and by how each thread has fared.
"""

from datetime import datetime

import numpy as np

from yanswers_dag.embeddings.space import LENGTH, QuestionEmbeddings
from yanswers_dag.index.containers import count_before, gather
from yanswers_dag.index.post_index import EVERYONE, PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.text import TAG, TITLE, TITLE_AGAIN
from yanswers_dag.index.tokenised import DAY, Tokenised, seconds, text_of
from yanswers_dag.posts import Question
from yanswers_dag.retrieval.stop_words import is_stop
from yanswers_dag.retrieval.threads import (
    MayBeNamed,
    Thread,
    is_visible,
    matches,
    replies_to,
    thread_of,
)
from yanswers_dag.retrieval.top import top

# Terms are looked up rarest first, until they have led to this many questions.
BUDGET = 300_000
SHORTLIST, POINTED_TO, REPLIES = 300, 50, 20
# For each kind of term: category, tag, title, body, title and body, twice in the body.
KIND_WEIGHTS = np.array([1.0, 2.0, 2.2, 1.0, 2.8, 1.6])
# A softmax regression on the threads that one forum's replies linked to gave all but the last two.
WEIGHTS = {
    "cover": 7.2,  # The share of the question's weight that the whole thread has.
    "title": 6.0,
    "question": 7.9,
    "answer": 8.0,  # The best match with one reply.
    "pointed": 3.0,  # The best match with a thread in which someone linked to this one.
    "embedding": 1.1,  # In the ranker's space, where the same people's questions lie close.
    "times_linked": 1.2,
    "replies": -1.0,  # Long threads have many words by chance.
    "replies_by_others": 0.9,
    "asker_answers": 0.2,  # Regulars write the guides and announcements.
    "age": -0.3,
    "idle": -0.5,
    "solved": 0.5,
    "same_title": 3.0,
}
# A thread is shown only if its cover is this much, over the square root of the question's terms.
LEAST_COVER = 0.5


def find_similar(
    embeddings: QuestionEmbeddings,
    question: Question,
    k: int,
    moment: datetime,
    answered: bool,
    may_be_named: MayBeNamed,
) -> list[Thread]:
    threads, features = shortlist(embeddings, question, moment)
    scores = np.dot(list(WEIGHTS.values()), [features[name] for name in WEIGHTS])
    kept = np.flatnonzero(
        features["close"] & ((features["replies_by_others"] > 0) | (not answered))
    )
    now = np.nextafter(seconds(moment), np.inf)
    best = threads[kept[top(scores[kept], max(k, 0))]].tolist()
    return [thread_of(embeddings.index, thread, now, may_be_named) for thread in best]


def shortlist(
    embeddings: QuestionEmbeddings, question: Question, moment: datetime
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rows of the threads worth scoring, and their features."""
    index, tokenised = embeddings.index, Tokenised.of(question)
    query = Query.of_new(index, tokenised, np.zeros(0, np.int8), seconds(moment))
    itself = index.question_rows.find(tokenised.questions["key"])[0]
    if itself >= 0 and seconds(moment) <= query.asked_at:
        # Where times are whole days, posts with the question's own time include its answers.
        query = query._replace(now=seconds(moment))
    inside = query.category if question.restricted else -1
    frequency, weights = _weigh(index, query, is_stop(tokenised.terms["key"]))
    threads = _by_words(index, query, frequency, weights)
    sources, targets = _links(index, query.now)
    onward = np.isin(sources, threads[:POINTED_TO])
    threads = np.union1d(threads, targets[onward][-SHORTLIST:]).astype(np.int32)
    threads = threads[(threads != itself) & is_visible(index, threads, inside)]
    features = _features(embeddings, query, weights, threads, sources, targets)
    namesake = index.catalogue.first_titled(text_of(question.title))
    return threads, features | {"same_title": index.questions.store["key"][threads] == namesake}


def _features(
    embeddings: QuestionEmbeddings,
    query: Query,
    weights: np.ndarray,
    threads: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
) -> dict[str, np.ndarray]:
    """Those of `WEIGHTS`, and whether each is `close` enough to show. `threads` is sorted."""
    index, now = embeddings.index, query.now
    questions, answers = index.questions.store, index.answers.store
    # Each matrix has a row for each post, and a column for each of the query's terms.
    asked = questions[threads]
    places, columns, found = matches(index, query, index.terms.store, asked)
    kinds = index.term_kinds.store[found]
    in_question, in_title = np.zeros((2, len(threads), len(weights)))
    in_question[places, columns] = KIND_WEIGHTS[kinds]
    in_title[places, columns] = (kinds == TITLE) | (kinds == TITLE_AGAIN) | (kinds == TAG)
    rows, thread = replies_to(index, threads, now, REPLIES)
    replies = answers[rows]
    places, columns, _ = matches(index, query, index.answer_terms.store, replies)
    anywhere = in_question > 0
    anywhere[thread[places], columns] = True
    by_other = (replies["author"] != asked["author"][thread]) | (replies["author"] < 0)
    of_reply = np.bincount(places, weights[columns], len(rows)) / np.sqrt(replies["terms"] + 20)

    def most(values: np.ndarray, places: np.ndarray = thread) -> np.ndarray:
        result = np.zeros(len(threads))
        np.maximum.at(result, places, values)
        return result

    cover = anywhere @ weights
    of_question = in_question @ weights / np.sqrt(asked["terms"] + 20)
    answer = most(of_reply * by_other)
    listed = np.isin(targets, threads)
    times_linked = np.bincount(np.searchsorted(threads, targets[listed]), minlength=len(threads))
    source, target = (
        np.searchsorted(threads, ends[listed & np.isin(sources, threads)])
        for ends in (sources, targets)
    )
    pointed = most((of_question + answer)[source], target)
    embedding = embeddings.of_terms(query.terms, query.kinds).astype(np.float32)
    asker_answers = count_before(index.answers_by.arrays, asked["author"].copy(), answers, now)
    least_cover = LEAST_COVER / np.sqrt(max(int(np.count_nonzero(weights)), 2))
    return {
        "cover": np.sqrt(cover),
        "title": in_title @ weights,
        "question": np.sqrt(of_question),
        "answer": np.sqrt(answer),
        "pointed": np.sqrt(pointed),
        "embedding": embeddings.by_terms.store[threads] @ embedding / LENGTH**2,
        "times_linked": np.log1p(times_linked),
        "replies": np.log1p(np.bincount(thread, minlength=len(threads))),
        "replies_by_others": np.log1p(np.bincount(thread, by_other, len(threads))),
        "solved": most(replies["accepted_at"] < now),
        "asker_answers": np.log1p(asker_answers),
        "age": np.log(7 + (now - asked["at"]) / DAY),
        "idle": np.log(7 + (now - np.maximum(most(replies["at"]), asked["at"])) / DAY),
        "close": np.maximum(cover, most(cover[source], target)) >= least_cover,
    }


def _weigh(index: PostIndex, query: Query, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many earlier questions have each term, and its share of the query's TF-IDF weight."""
    questions = index.questions.store
    frequency = count_before(index.questions_with.arrays, query.terms, questions, query.now)
    everyone = np.array([EVERYONE], np.int32)
    total = count_before(index.all_questions.arrays, everyone, questions, query.now)[0]
    idf = np.log((total + 2) / (frequency + 1))
    # A word that no question has cannot be matched, but still says that the match is partial.
    weights = KIND_WEIGHTS[query.kinds] * np.where(frequency > 0, idf**1.5, idf) * ~stop
    weights[0] *= (query.terms[0] >= 0) & (frequency[0] < total)  # No category, or the only one.
    return frequency, weights / (weights.sum() or 1)


def _by_words(
    index: PostIndex, query: Query, frequency: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The questions that share most weight with the query, best first."""
    used = np.flatnonzero((frequency > 0) & (weights > 0))
    used = used[np.argsort(frequency[used], kind="stable")]
    used = used[np.cumsum(frequency[used]) - frequency[used] < BUDGET]
    spans, items = index.questions_with.arrays
    met = gather(items, spans["start"][query.terms[used]], frequency[used])
    shared = np.bincount(met, np.repeat(weights[used], frequency[used]))
    threads = top(shared, min(10 * SHORTLIST, int(np.count_nonzero(shared))))
    asked = index.questions.store[threads]
    discount = (asked["terms"] + 20) ** 0.3 * (30 + (query.now - asked["at"]) / DAY) ** 0.12
    return threads[top(shared[threads] / discount, SHORTLIST)]


def _links(index: PostIndex, now: float) -> tuple[np.ndarray, np.ndarray]:
    """Each link so far: the thread that it was posted in, and the other one that it leads to."""
    links, answers = index.catalogue.links.rows, index.answers.store
    sources, targets = answers["thread"][links["answer"]], index.question_rows.find(links["target"])
    at = answers["at"][links["answer"]]
    kept = (at < now) & (targets >= 0) & (targets != sources)
    kept &= index.questions.store["at"][targets] <= at
    return sources[kept], targets[kept]
