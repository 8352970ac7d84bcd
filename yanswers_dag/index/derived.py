"""Updates the index's derived columns, which depend on a whole thread or on all of one's posts."""

import numpy as np

from yanswers_dag.index.kernel import kernel
from yanswers_dag.index.records import NOT_COUNTED


@kernel
def place_answers(
    answers_to: tuple,
    questions: np.ndarray,
    answers: np.ndarray,
    threads: np.ndarray,
    last_thread: np.ndarray,
    changed: np.ndarray,
) -> None:
    """Sets each answer's delay and place. Marks the people for whom either changes."""
    spans, items = answers_to
    for thread in threads:
        place = 0
        for at in range(spans[thread].start, spans[thread].start + spans[thread].size):
            answer = answers[items[at]]
            former = answer.place, answer.delay
            answer.place, answer.delay = NOT_COUNTED, max(answer.at - questions[thread].at, 0.0)
            other = answer.author >= 0 and answer.author != questions[thread].author
            if other and last_thread[answer.author] != thread + 1:
                last_thread[answer.author] = thread + 1
                answer.place = place
                place += 1
            changed[answer.author] |= former[0] != answer.place or former[1] != answer.delay


@kernel
def update_people(
    answers_by: tuple,
    answers: np.ndarray,
    people: np.ndarray,
    debuts: np.ndarray,
    timelines: np.ndarray,
) -> None:
    """Rewrites these people's timelines, and sets when they first replied."""
    for person in people:
        answered = answers_by[0][person]
        for at in range(answered.start, answered.start + answered.size):
            answer, entry = answers[answers_by[1][at]], timelines[at]
            entry.at, entry.thread = answer.at, answer.thread
            entry.delay, entry.place = answer.delay, answer.place
        debuts[person].answered = timelines[answered.start].at if answered.size else np.inf
