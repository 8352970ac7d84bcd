import numpy as np
import pytest

from yanswers_dag.community.ends import end_of_activity
from yanswers_dag.index.tokenised import DAY


@pytest.mark.parametrize(
    ("days_apart", "later_days", "ends_on"),
    [
        (0.1, [4000], 0),
        (0.1, [2000, 4000, 4000], 0),
        (0.1, [20], 20),
        (0.1, [4000] * 10, 4000),
        (7, [90], 90),
    ],
    ids=["a trial", "two trials", "a lull", "a revival", "a slow community"],
)
def test_only_a_few_posts_after_an_unusual_silence_are_left_out(days_apart, later_days, ends_on):
    days = np.append(-days_apart * np.arange(500), later_days) + 10_000
    assert end_of_activity(days * DAY) == (ends_on + 10_000) * DAY
