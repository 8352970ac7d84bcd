"""When a community's data ends."""

import numpy as np

from yanswers_dag.posts import ARCHIVE_AGE

# The silence after which data is an archive.
ARCHIVE_SECONDS = ARCHIVE_AGE.total_seconds()
# Fewer posts than this after such a silence are trials, not the community come back to life.
FEW_POSTS = 10
# A slow community is often silent for a month. The silence must also outlast this many posts.
USUAL_POSTS = 100
POSTS_NEEDED = USUAL_POSTS + FEW_POSTS


def end_of_activity(times: np.ndarray) -> float:
    """The latest of these times, leaving out a few stray ones that came long after the rest."""
    times = np.sort(times)[-POSTS_NEEDED:]
    strays = min(FEW_POSTS - 1, len(times) // FEW_POSTS)
    for last in range(len(times) - 1 - strays, len(times) - 1):
        if times[last + 1] - times[last] > max(ARCHIVE_SECONDS, times[last] - times[0]):
            return float(times[last])
    return float(times.max(initial=0.0))
