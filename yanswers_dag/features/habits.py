"""How a person answers, and what they ask."""

import numpy as np

from yanswers_dag.features.columns import AS_IS, Columns
from yanswers_dag.features.containers import before
from yanswers_dag.features.digest import DAY, HOUR
from yanswers_dag.features.kernel import kernel
from yanswers_dag.features.presence import MINUTE, NEVER

# Habits are read from this many of the latest answers.
LATEST = 40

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
def _standing(
    questions_by: tuple,
    answers_by: tuple,
    questions: np.ndarray,
    answers: np.ndarray,
    person: int,
    at: float,
) -> tuple[bool, bool]:
    """Whether the person had asked, and had answered, before that moment."""
    if person < 0:
        return False, False
    asked, answered = questions_by[0][person], answers_by[0][person]
    return (
        asked.size > 0 and questions[questions_by[1][asked.start]].at < at,
        answered.size > 0 and answers[answers_by[1][answered.start]].at < at,
    )


@kernel
def habits(
    questions_by: tuple,
    answers_by: tuple,
    questions: np.ndarray,
    answers: np.ndarray,
    now: float,
    asked_at: float,
    asker: int,
    words: int,
    sizes: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    asker_asked, asker_answered = _standing(
        questions_by, answers_by, questions, answers, asker, asked_at
    )
    for c in range(len(out)):
        row, size = out[c], min(sizes[c], LATEST)
        part = 1 / (size + 1)
        for i in range(size):
            answer = answers[rows[c, i]]
            question = questions[answer.thread]
            for d in range(len(DELAYS)):
                row.within[d] += part * (answer.delay < DELAYS[d])
            row.first += part * (answer.place == 0)
            row.accepted += part * (answer.accepted_at < now)
            row.answer_chars += answer.chars / size
            row.question_words += question.words / size
            days = (asked_at - question.at) / DAY
            row.asked_at_this_hour += part / (1 + ((days - np.floor(days + 0.5)) / 0.07) ** 2)
            asked, answered = _standing(
                questions_by, answers_by, questions, answers, question.author, question.at
            )
            row.for_new_askers += part * (0.5 - (asked or answered))
            row.for_answerers += part * (answered - 0.25)
            row.like_length += part * (
                min(question.words + 1, words + 1) / max(question.words + 1, words + 1) - 0.6
            )
        row.like_asker = (
            row.for_answerers if asker_answered else (0.0 if asker_asked else row.for_new_askers)
        )
        row.last_delay = answers[rows[c, 0]].delay / DAY if size else 1.0


@kernel
def asking(
    questions_by: tuple,
    answers_by: tuple,
    answers_to: tuple,
    questions: np.ndarray,
    answers: np.ndarray,
    now: float,
    matches: np.ndarray,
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
            row.asked_alike = max(row.asked_alike, matches[asked[at]].weight)
