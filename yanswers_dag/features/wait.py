"""Whether a person answers questions that have waited as long as this one."""

import numpy as np

from yanswers_dag.features.history import Histories
from yanswers_dag.features.presence import MINUTE, NEVER, fade
from yanswers_dag.index.columns import Columns
from yanswers_dag.index.kernel import subkernel
from yanswers_dag.retrieval.candidates import lateness

LATE_SCALES = np.array([1, 7, 60], np.float32)  # In days.

# An answer is late if it came about as long after its question as this one has waited, or longer.
WAIT = Columns(
    late_share=0.01,
    late_share_lately=0.01,
    due_share=0.01,  # Those that came between this wait and three times it.
    late_first_share=0.005,  # Late, and still the thread's first answer.
    late=(0.01,) * len(LATE_SCALES),
    late_first=(0.01,) * len(LATE_SCALES),
    since_late=MINUTE,
    answers_since_asked=0.5,
    passed_over=0.5,  # Their answers to newer questions: they were here, and left this one.
)


@subkernel
def wait_features(past: Histories, wait: np.float32, out: np.ndarray) -> None:
    one, zero = np.float32(1), np.float32(0)
    late, first = np.empty(past.ages.shape[1], np.float32), np.empty(past.ages.shape[1], np.float32)
    ages, delays, places = past.ages, past.delays, past.places
    for c in range(len(out)):
        row, size = out[c], past.sizes[c]
        lates = firsts = due = recent = lately = since = newer = zero
        for i in range(size):
            age, delay = ages[c, i], delays[c, i]
            late[i] = lateness(delay, wait)
            first[i] = late[i] * np.float32(places[c, i] == 0)
            fresh = one / (one + age / np.float32(14))
            lates, firsts = lates + late[i], firsts + first[i]
            recent, lately = recent + fresh, lately + fresh * late[i]
            due += np.float32((delay > wait) & (delay <= np.float32(3) * wait))
            since += np.float32(age < wait)
            newer += np.float32(age + delay < wait)
        row.late_share, row.late_first_share = (
            (lates + 0.6) / (size + 2),
            (firsts + 0.2) / (size + 2),
        )
        row.late_share_lately = (lately + 0.3) / (recent + 1)
        row.due_share = (due + 0.4) / (size + 4)
        row.answers_since_asked, row.passed_over = since, newer
        for s in range(len(LATE_SCALES)):
            lates = firsts = zero
            for i in range(size):
                weight = fade(ages[c, i], LATE_SCALES[s])
                lates, firsts = lates + weight * late[i], firsts + weight * first[i]
            row.late[s], row.late_first[s] = lates, firsts
        row.since_late = NEVER
        for i in range(size):
            if delays[c, i] >= wait:
                row.since_late = ages[c, i]
                break
