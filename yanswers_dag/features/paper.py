"""The paper's fifteen features, each as of the moment before the question.

Thread length and post length count every reply. All the others count only answers: each person's
first reply to someone else's question.
"""

import numpy as np

from yanswers_dag.features.signatures import Signatures
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.query import Query
from yanswers_dag.index.records import NOT_COUNTED

FEATURES = (
    "question_words",
    "question_sentences",
    "category_thread_length",
    "category_post_length",
    "category_overlap",
    "asker_questions",
    "asker_questions_in_category",
    "asker_questions_answered",
    "asker_questions_answered_in_category",
    "asker_answers",
    "asker_answers_in_category",
    "asker_best_answers",
    "asker_best_answers_in_category",
    "asker_mean_answer_chars",
    "asker_mean_question_words",
)
# What can happen, and the totals kept of it for each person.
ASKED, GOT_ANSWER, ANSWERED, ACCEPTED, WORDS, CHARS = range(6)
FOLLOWED_UP = -1  # Any reply that is no answer. No total is kept of it.
THREAD_LENGTH, POST_LENGTH, OVERLAP = range(6, 9)


def of_all_questions(index: PostIndex) -> np.ndarray:
    """One row for each of the index's questions."""
    questions, answers = index.questions.rows, index.answers.rows
    everywhere = _totals(
        index,
        np.arange(len(questions)),
        np.arange(len(answers)),
        questions["at"],
        questions["author"],
    )
    in_category = np.zeros_like(everywhere)
    for category in np.unique(index.terms.store[questions["first_term"]]).tolist():
        rows = index.questions_with[category]
        at, askers = questions["at"][rows], questions["author"][rows]
        in_category[rows] = _totals(index, rows, index.answers_to.joined(rows), at, askers)
    return _fifteen(questions["words"], questions["sentences"], everywhere, in_category)


def of_query(query: Query, signatures: Signatures) -> np.ndarray:
    """One row."""
    index, at, asker = signatures.index, np.array([query.asked_at]), np.array([query.asker])
    asked, answered = index.questions_by[query.asker], index.answers_by[query.asker]

    def is_here(questions: np.ndarray) -> np.ndarray:
        return index.terms.store[index.questions.store["first_term"][questions]] == query.category

    everywhere = _totals(index, asked, answered, at, asker)
    answered = answered[is_here(index.answers.store["thread"][answered])]
    in_category = _totals(index, asked[is_here(asked)], answered, at, asker)
    in_category[0, THREAD_LENGTH:] = signatures.of(query.category, query.asked_at)
    return _fifteen(np.array([query.words]), np.array([query.sentences]), everywhere, in_category)


def _fifteen(
    words: np.ndarray, sentences: np.ndarray, everywhere: np.ndarray, in_category: np.ndarray
) -> np.ndarray:
    counts = (ASKED, GOT_ANSWER, ANSWERED, ACCEPTED)
    return np.column_stack(
        [
            words,
            sentences,
            in_category[:, THREAD_LENGTH:],
            *(scope[:, count] for count in counts for scope in (everywhere, in_category)),
            everywhere[:, CHARS] / np.maximum(everywhere[:, ANSWERED], 1),
            everywhere[:, WORDS] / np.maximum(everywhere[:, ASKED], 1),
        ]
    )


def _totals(
    index: PostIndex, questions: np.ndarray, answers: np.ndarray, at: np.ndarray, askers: np.ndarray
) -> np.ndarray:
    """For each moment and asker, the totals over those of the given posts that came before."""
    asked, answered = index.questions.store.take(questions), index.answers.store.take(answers)
    accepted = answered.compress(answered["accepted_at"] < np.inf)
    askers_of = index.questions.store["author"][accepted["thread"]]
    accepted = accepted.compress(accepted["author"] != askers_of)
    first_reply = _first_replies(
        *index.answers_to.arrays,
        index.answers.store,
        questions.astype(np.int32),
        asked["author"].copy(),
    )
    times = np.concatenate([asked["at"], first_reply, answered["at"], accepted["accepted_at"]])
    people = np.concatenate(
        [posts["author"] for posts in (asked, asked, answered, accepted)]
        + [askers.astype(np.int32)]
    )
    sizes = np.concatenate([asked["words"], asked["words"], answered["chars"], accepted["chars"]])
    kinds = np.repeat(
        np.arange(4, dtype=np.int8), [len(asked), len(asked), len(answered), len(accepted)]
    )
    kinds[2 * len(asked) + np.flatnonzero(answered["place"] == NOT_COUNTED)] = FOLLOWED_UP
    if 10 * len(people) < index.people.size:
        # Number the people afresh, so that a small category costs little in a large community.
        people = np.unique(np.append(people, -1), return_inverse=True)[1][:-1].astype(np.int32) - 1
    order = np.argsort(times, kind="stable")
    totals = np.zeros((len(at), OVERLAP + 1))
    each = np.zeros((people.max() + 2, CHARS + 1))
    _sweep(order, times, kinds, people, sizes, np.argsort(at), at.copy(), each, totals)
    return totals


@kernel
def _first_replies(
    spans: np.ndarray,
    items: np.ndarray,
    answers: np.ndarray,
    questions: np.ndarray,
    askers: np.ndarray,
) -> np.ndarray:
    """When each question was first answered by someone other than its asker."""
    times = np.empty(len(questions))
    for i in range(len(questions)):
        span, times[i] = spans[questions[i]], np.inf
        for at in range(span.start, span.start + span.size):
            if askers[i] < 0 or answers[items[at]].author != askers[i]:
                times[i] = answers[items[at]].at
                break
    return times


@kernel
def _sweep(
    order: np.ndarray,
    times: np.ndarray,
    kinds: np.ndarray,
    people: np.ndarray,
    sizes: np.ndarray,
    moment_order: np.ndarray,
    moments: np.ndarray,
    each: np.ndarray,
    totals: np.ndarray,
) -> None:
    """`people` has the events' authors, then the moments' askers. The unknown one totals 0."""
    questions = replies = chars = product = asked_squares = answered_squares = 0.0
    done = 0
    for moment in moment_order:
        while done < len(order) and times[order[done]] < moments[moment]:
            event = order[done]
            done += 1
            kind, person = kinds[event], people[event]
            questions += kind == ASKED
            if kind in (ANSWERED, FOLLOWED_UP):
                replies += 1
                chars += sizes[event]
            if person < 0 or kind == FOLLOWED_UP:
                continue
            if kind == ASKED:
                product += each[person, ANSWERED]
                asked_squares += 2 * each[person, ASKED] + 1
                each[person, WORDS] += sizes[event]
            elif kind == ANSWERED:
                product += each[person, ASKED]
                answered_squares += 2 * each[person, ANSWERED] + 1
                each[person, CHARS] += sizes[event]
            each[person, kind] += 1
        for total in range(CHARS + 1):
            totals[moment, total] = each[people[len(times) + moment], total]
        totals[moment, THREAD_LENGTH] = replies / max(questions, 1.0)
        totals[moment, POST_LENGTH] = chars / max(replies, 1.0)
        totals[moment, OVERLAP] = product / max(np.sqrt(asked_squares * answered_squares), 1.0)
