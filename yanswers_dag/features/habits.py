"""How a person answers, and what they ask."""

import numpy as np

from yanswers_dag.features.history import Histories
from yanswers_dag.features.presence import MINUTE, NEVER
from yanswers_dag.index.columns import AS_IS, Columns
from yanswers_dag.index.containers import before
from yanswers_dag.index.kernel import subkernel
from yanswers_dag.index.post_index import Posts
from yanswers_dag.index.tokenised import DAY
from yanswers_dag.retrieval.matching import Matches, weight_of

# Habits are read from this many of the latest answers.
LATEST = 32

HABITS = Columns(
    within=(AS_IS,) * 4,
    last_delay=MINUTE,
    first=AS_IS,
    accepted=AS_IS,
    answer_chars=20.0,
)
ASKING = Columns(
    questions=0.5,
    since_question=MINUTE,
    since_post=MINUTE,
    since_first_post=0.05,
    since_replied_to=MINUTE,
    asked_alike=0.02,
)
DELAYS = np.array([15 * MINUTE, 120 * MINUTE, 1, 7], np.float32)  # In days.


@subkernel
def habits(answers: np.ndarray, now: float, past: Histories, out: np.ndarray) -> None:
    """Shares of their latest answers, drawn towards 0 where they have few."""
    rows, places, delays = past.answers, past.places, past.delays
    for c in range(len(out)):
        row, size = out[c], min(past.sizes[c], LATEST)
        first = accepted = chars = 0
        for i in range(size):
            answer = answers[np.uint32(rows[c, i])]
            first += places[c, i] == 0
            accepted, chars = accepted + (answer.accepted_at < now), chars + answer.chars
        for d in range(len(DELAYS)):
            within = 0
            for i in range(size):
                within += delays[c, i] < DELAYS[d]
            row.within[d] = within / (size + 1)
        row.first, row.accepted = first / (size + 1), accepted / (size + 1)
        row.answer_chars, row.last_delay = chars / max(size, 1), delays[c, 0] if size else 1.0


@subkernel
def asking(posts: Posts, now: float, matches: Matches, people: np.ndarray, out: np.ndarray) -> None:
    questions, answers, shared, weights = (
        posts.questions,
        posts.answers,
        matches.shared,
        matches.weights,
    )
    questions_by, answers_by, answers_to = posts.questions_by, posts.answers_by, posts.answers_to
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
