"""The rows of the index."""

import numpy as np

from yanswers_dag.index.tokenised import DAY

QUESTION = np.dtype(
    [
        ("at", "f8"),
        ("key", "u8"),
        ("first_term", "i8"),
        ("author", "i4"),
        ("terms", "i4"),
        ("words", "i4"),
        ("sentences", "i4"),
    ],
    align=True,
)
ANSWER = np.dtype(
    [
        ("at", "f8"),  # Never before its question's.
        ("key", "u8"),
        ("accepted_at", "f8"),
        ("first_term", "i8"),
        ("thread", "i4"),
        ("author", "i4"),
        ("terms", "i4"),
        ("chars", "i4"),
        ("delay", "f4"),
        # 0 for the thread's first answerer, 1 for the next; NOT_COUNTED for the asker's own
        # replies, a person's further replies, and those of unknown people.
        ("place", "i4"),
    ],
    align=True,
)
NOT_COUNTED = -1
NOBODY = -1  # In place of a person's row.
# An answer that comes later than this after its question is no hit, in training or evaluation.
HORIZON = 7 * DAY
_TEXT = np.dtype([("key", "u8"), ("bounds", "i8", 2)])  # In `letters`.
PERSON = np.dtype([("id", _TEXT), ("name", _TEXT)])
DEBUT = np.dtype([("answered", "f8")])  # When they first replied to anything, or infinity.
# The most read columns of each answer, copied so that one person's answers lie together in memory.
TIMELINE = np.dtype([("at", "f8"), ("thread", "i4"), ("delay", "f4"), ("place", "i4")], align=True)
