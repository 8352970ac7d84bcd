"""The categories that need a community manager's attention."""

import pandas as pd

MANY_UNANSWERED = 5
ENOUGH_ANSWERS = 5


def unattended(categories: pd.DataFrame) -> pd.DataFrame:
    """Many unanswered questions and nobody active. Those where people still ask come first."""
    found = categories[
        (categories.unanswered >= MANY_UNANSWERED) & (categories.recent_answers == 0)
    ]
    return found.sort_values(["recent_questions", "unanswered"], ascending=False, kind="stable")


def resting_on_one(categories: pd.DataFrame) -> pd.DataFrame:
    """One person wrote most of the recent answers. Those with most to lose come first."""
    busy = categories[categories.recent_answers >= ENOUGH_ANSWERS]
    found = busy[2 * busy.leader_answers > busy.recent_answers]
    return found.sort_values("leader_answers", ascending=False, kind="stable")
