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
    groups = np.zeros(3, np.uint64)  # The terms of each that were looked up, as bits.
    for t in range(width):
        if frequency[t]:
            idf[t] = np.log((searched + 1.0) / frequency[t])
            weights[min(kinds[t], 2)] += idf[t]
            groups[min(kinds[t], 2)] |= np.uint64(1) << np.uint64(t)
    one, prior = np.float32(1), np.float32(PRIOR_ANSWERS)
    for c in range(len(out)):
        row, size, recent, theirs = out[c], sizes[c], np.float32(0), np.uint64(0)
        for i in range(size - 1, -1, -1):
            fresh = one / (one + ages[c, i] / np.float32(14))
            recent += fresh
            bits = shared[c, i]
            theirs |= bits
            while bits:
                t = trailing_zeros(bits)  # type: ignore[call-arg]
                bits &= bits - np.uint64(1)
                counts[t] += 1
                lately[t] += fresh
                since[t] = ages[c, i]
        # A term that they never answered has these lifts, and the others add to them.
        plain = np.log(prior / (np.float32(size) + prior))
        plain_lately = np.log(prior / (recent + prior))
        plain_sure = np.log(prior / (np.float32(size) / np.float32(10) + prior))
        for group in range(3):
            row.since_term[group], bits = NEVER, theirs & groups[group]
            if not groups[group]:
                continue
            row.lift[group], row.lift_lately[group] = plain, plain_lately
            row.lift_sure[group], row.best_lift[group] = plain_sure, plain
            row.worst_lift[group] = 10.0 if bits == groups[group] else plain
            while bits:
                t = trailing_zeros(bits)  # type: ignore[call-arg]
                bits &= bits - np.uint64(1)
                count, part = np.float32(counts[t]), idf[t] / weights[group]
                expected = np.float32(PRIOR_ANSWERS * frequency[t] / searched)
                gain, share = np.log(one + count / expected), count / np.float32(frequency[t] + 5)
                row.lift[group] += part * gain
                row.lift_lately[group] += part * np.log(one + lately[t] / expected)
                row.lift_sure[group] += part * np.log(one + count / (np.float32(10) * expected))
                row.best_lift[group] = max(row.best_lift[group], plain + gain)
                row.worst_lift[group] = min(row.worst_lift[group], plain + gain)
                row.covered[group] += part
                row.answered[group] += part * count
                row.answered_lately[group] += part * lately[t]
                row.share[group] += part * share
                row.best_share[group] = max(row.best_share[group], share)
                row.since_term[group] = min(row.since_term[group], since[t])
                counts[t] = lately[t] = 0
