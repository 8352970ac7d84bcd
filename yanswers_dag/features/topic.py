"""How often and how lately a person answered the new question's terms."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from yanswers_dag.features.presence import MINUTE, NEVER
from yanswers_dag.index.columns import AS_IS, Columns
from yanswers_dag.index.kernel import kernel

# A person's taste counts as everyone's until they have given about this many answers.
PRIOR_ANSWERS = 10.0

# Each is given for the category, for the tags and for the words.
TERMS = Columns(
    taste=(AS_IS,) * 3,
    taste_lately=(AS_IS,) * 3,
    taste_sure=(AS_IS,) * 3,
    best_taste=(AS_IS,) * 3,
    worst_taste=(AS_IS,) * 3,
    covered=(AS_IS,) * 3,
    answered=(0.1,) * 3,
    answered_lately=(0.02,) * 3,
    share=(1e-3,) * 3,
    best_share=(1e-3,) * 3,
    since_term=(MINUTE,) * 3,
)


@kernel
def terms(
    sizes: np.ndarray,
    ages: np.ndarray,
    shared: np.ndarray,
    kinds: np.ndarray,
    frequency: np.ndarray,
    searched: int,
    counts: np.ndarray,
    since: np.ndarray,
    out: np.ndarray,
) -> None:
    """Also fills in, for each candidate and term, how many they answered and how long ago."""
    lately, rarity, weights = (
        np.zeros(len(kinds), np.float32),
        np.zeros(len(kinds), np.float32),
        np.zeros(3, np.float32),
    )
    for t in range(len(kinds)):
        if frequency[t]:
            rarity[t] = np.log((searched + 1.0) / frequency[t])
            weights[min(kinds[t], 2)] += rarity[t]
    for c in range(len(out)):
        row, size, recent = out[c], sizes[c], np.float32(0)
        for t in range(len(kinds)):
            lately[t] = 0
        for i in range(size - 1, -1, -1):
            fresh = np.float32(1) / (np.float32(1) + ages[c, i] / np.float32(14))
            recent += fresh
            bits = shared[c, i]
            while bits:
                t = trailing_zeros(bits)  # type: ignore[call-arg]
                bits &= bits - np.uint64(1)
                counts[c, t] += 1
                lately[t] += fresh
                since[c, t] = ages[c, i]
        plain = np.log(PRIOR_ANSWERS / (size + PRIOR_ANSWERS))
        plain_lately = np.log(PRIOR_ANSWERS / (recent + PRIOR_ANSWERS))
        plain_sure = np.log(10 * PRIOR_ANSWERS / (size + 10 * PRIOR_ANSWERS))
        for group in range(3):
            row.since_term[group] = NEVER
            if weights[group]:
                row.best_taste[group], row.worst_taste[group] = plain, 10.0
        for t in range(len(kinds)):
            if not frequency[t]:
                continue
            group, count = min(kinds[t], 2), counts[c, t]
            part = rarity[t] / weights[group]
            taste, taste_lately, taste_sure = plain, plain_lately, plain_sure
            if count:
                expected = np.float32(PRIOR_ANSWERS * frequency[t] / searched)
                taste += np.log(np.float32(1) + np.float32(count) / expected)
                taste_lately += np.log(np.float32(1) + lately[t] / expected)
                taste_sure += np.log(
                    np.float32(1) + np.float32(count) / (np.float32(10) * expected)
                )
                share = count / (frequency[t] + 5.0)
                row.covered[group] += part
                row.answered[group] += part * count
                row.answered_lately[group] += part * lately[t]
                row.share[group] += part * share
                row.best_share[group] = max(row.best_share[group], share)
                row.since_term[group] = min(row.since_term[group], since[c, t])
            row.taste[group] += part * taste
            row.taste_lately[group] += part * taste_lately
            row.taste_sure[group] += part * taste_sure
            row.best_taste[group] = max(row.best_taste[group], taste)
            row.worst_taste[group] = min(row.worst_taste[group], taste)
