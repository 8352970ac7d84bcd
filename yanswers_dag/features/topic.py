"""How often and how lately a person answered the new question's terms."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from yanswers_dag.features.history import Histories
from yanswers_dag.features.presence import MINUTE, NEVER
from yanswers_dag.index.columns import AS_IS, Columns
from yanswers_dag.index.kernel import subkernel
from yanswers_dag.retrieval.matching import Matches

# A person's lift on a term is the log of their share of answers with it, over everyone's share.
# It is smoothed towards 0 by this many imagined average answers.
PRIOR_ANSWERS = 10.0

# Each is given for the category, for the tags and for the words.
TERMS = Columns(
    lift=(AS_IS,) * 3,
    lift_lately=(AS_IS,) * 3,
    lift_sure=(AS_IS,) * 3,
    best_lift=(AS_IS,) * 3,
    worst_lift=(AS_IS,) * 3,
    covered=(AS_IS,) * 3,
    answered=(0.1,) * 3,
    answered_lately=(0.02,) * 3,
    share=(1e-3,) * 3,
    best_share=(1e-3,) * 3,
    since_term=(MINUTE,) * 3,
)


@subkernel
def terms(past: Histories, kinds: np.ndarray, matches: Matches, out: np.ndarray) -> None:
    sizes, ages, shared = past.sizes, past.ages, past.shared
    frequency, searched, width = matches.frequency, matches.searched, len(matches.weights)
    idf, weights = np.zeros(width, np.float32), np.zeros(3, np.float32)
    # For each term: how many the candidate answered, the same with decay, and how long ago.
    counts, lately, since = np.zeros(width, np.int32), idf.copy(), idf.copy()
    for t in range(width):
        if frequency[t]:
            idf[t] = np.log((searched + 1.0) / frequency[t])
            weights[min(kinds[t], 2)] += idf[t]
    for c in range(len(out)):
        row, size, recent = out[c], sizes[c], np.float32(0)
        for t in range(width):
            counts[t] = lately[t] = 0
        for i in range(size - 1, -1, -1):
            fresh = np.float32(1) / (np.float32(1) + ages[c, i] / np.float32(14))
            recent += fresh
            bits = shared[c, i]
            while bits:
                t = trailing_zeros(bits)  # type: ignore[call-arg]
                bits &= bits - np.uint64(1)
                counts[t] += 1
                lately[t] += fresh
                since[t] = ages[c, i]
        plain = np.log(PRIOR_ANSWERS / (size + PRIOR_ANSWERS))
        plain_lately = np.log(PRIOR_ANSWERS / (recent + PRIOR_ANSWERS))
        plain_sure = np.log(10 * PRIOR_ANSWERS / (size + 10 * PRIOR_ANSWERS))
        for group in range(3):
            row.since_term[group] = NEVER
            if weights[group]:
                row.best_lift[group], row.worst_lift[group] = plain, 10.0
        for t in range(width):
            if not frequency[t]:
                continue
            group, count = min(kinds[t], 2), counts[t]
            part = idf[t] / weights[group]
            lift, lift_lately, lift_sure = plain, plain_lately, plain_sure
            if count:
                expected = np.float32(PRIOR_ANSWERS * frequency[t] / searched)
                lift += np.log(np.float32(1) + np.float32(count) / expected)
                lift_lately += np.log(np.float32(1) + lately[t] / expected)
                lift_sure += np.log(np.float32(1) + np.float32(count) / (np.float32(10) * expected))
                share = count / (frequency[t] + 5.0)
                row.covered[group] += part
                row.answered[group] += part * count
                row.answered_lately[group] += part * lately[t]
                row.share[group] += part * share
                row.best_share[group] = max(row.best_share[group], share)
                row.since_term[group] = min(row.since_term[group], since[t])
            row.lift[group] += part * lift
            row.lift_lately[group] += part * lift_lately
            row.lift_sure[group] += part * lift_sure
            row.best_lift[group] = max(row.best_lift[group], lift)
            row.worst_lift[group] = min(row.worst_lift[group], lift)
