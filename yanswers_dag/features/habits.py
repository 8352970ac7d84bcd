"""How a person answers, and what they ask."""

import numpy as np

from yanswers_dag.features.presence import MINUTE, NEVER, fade
from yanswers_dag.index.columns import AS_IS, Columns
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.tokenised import DAY, HOUR
from yanswers_dag.retrieval.matching import weight_of

# Habits are read from this many of the latest answers.
LATEST = 30

HABITS = Columns(
    within=(AS_IS,) * 4,
    last_delay=MINUTE,
    first=AS_IS,
    accepted=AS_IS,
    answer_chars=20.0,
    asked_at_this_hour=0.01,
    for_new_askers=AS_IS,
    for_answerers=AS_IS,
    question_words=1.0,
    like_asker=AS_IS,
    like_length=AS_IS,
)
ASKING = Columns(
    questions=0.5,
    since_question=MINUTE,
    since_post=MINUTE,
    since_first_post=0.05,
    since_replied_to=MINUTE,
    asked_alike=0.02,
)
DELAYS = np.array([HOUR / 4, 2 * HOUR, DAY, 7 * DAY], np.float32)


@kernel
def habits(
    questions: np.ndarray,
    answers: np.ndarray,
    debuts: np.ndarray,
    now: float,
    asked_at: float,
    asker: int,
    words: int,
    sizes: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Shares of their latest answers, drawn towards 0 where they have few."""
    one = np.float32(1)
    for c in range(len(out)):
        row, size = out[c], min(sizes[c], LATEST)
        part = one / np.float32(size + 1)
        for i in range(size):
            answer = answers[rows[c, i]]
            question = questions[answer.thread]
            for d in range(len(DELAYS)):
                row.within[d] += part * np.float32(answer.delay < DELAYS[d])
            row.first += part * np.float32(answer.place == 0)
            row.accepted += part * np.float32(answer.accepted_at < now)
            row.answer_chars += np.float32(answer.chars) / np.float32(size)
            row.question_words += np.float32(question.words) / np.float32(size)
            days = (asked_at - question.at) / DAY
            row.asked_at_this_hour += part * fade(
                np.float32(days - np.floor(days + 0.5)), np.float32(0.07)
            )
            known, debut = question.author >= 0, debuts[question.author]
            answerer = known & (debut.answered < question.at)
            returning = answerer | (known & (debut.asked < question.at))
            row.for_new_askers += part * (np.float32(0.5) - np.float32(returning))
            row.for_answerers += part * (np.float32(answerer) - np.float32(0.25))
            ratio = np.float32(min(question.words, words) + 1) / np.float32(
                max(question.words, words) + 1
            )
            row.like_length += part * (ratio - np.float32(0.6))
        if asker >= 0 and debuts[asker].answered < asked_at:
            row.like_asker = row.for_answerers
        elif asker < 0 or debuts[asker].asked >= asked_at:
            row.like_asker = row.for_new_askers
        row.last_delay = answers[rows[c, 0]].delay / DAY if size else 1.0


@kernel
def asking(
    questions_by: tuple,
    answers_by: tuple,
    answers_to: tuple,
    questions: np.ndarray,
    answers: np.ndarray,
    now: float,
    shared: np.ndarray,
    weights: np.ndarray,
    people: np.ndarray,
    out: np.ndarray,
) -> None:
    for c in range(len(out)):
        row = out[c]
        asked, answered = (
            before(questions_by, people[c], questions, now),
            before(answers_by, people[c], answers, now),
        )
        first, last = now, -np.inf
        row.questions, row.since_question, row.since_replied_to = len(asked), NEVER, NEVER
        if len(asked):
            first, last = questions[asked[0]].at, questions[asked[-1]].at
            row.since_question = (now - last) / DAY
            replies = before(answers_to, asked[-1], answers, now)
            if len(replies):
                row.since_replied_to = (now - answers[replies[-1]].at) / DAY
        if len(answered):
            first, last = min(first, answers[answered[0]].at), max(last, answers[answered[-1]].at)
        row.since_post, row.since_first_post = (now - last) / DAY, (now - first) / DAY
        for at in range(max(len(asked) - LATEST, 0), len(asked)):
            row.asked_alike = max(row.asked_alike, weight_of(shared[asked[at]], weights))
