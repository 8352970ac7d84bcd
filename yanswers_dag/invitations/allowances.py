"""How many more invitations each person may be sent."""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from operator import attrgetter

from yanswers_dag.community.activity import Activity
from yanswers_dag.community.wishes import Wishes
from yanswers_dag.invitations.record import Attempt, Status
from yanswers_dag.settings.invitations import DAILY_CAP, WEEKLY_CAP, InvitationSettings

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
# After this many refused messages in a day, a person's seats go to people who can be reached.
MAX_REFUSALS = 2
# An invitation counts as ignored from the first of these ages, and is forgotten at the second.
IGNORED_AFTER, FORGOTTEN_AFTER = 2 * DAY, 5 * WEEK
# The weekly cap halves with every so many ignored: since the person last answered anything, or
# since they last answered a question that they were sent. Most invitations are long shots, so
# someone who is answering other questions is given longer.
IGNORED_IN_SILENCE, IGNORED_WHILE_ACTIVE = 7, 28
# How much of what a person's invitations were lately worth a new one is charged.
RESERVE_SHARE = 0.4
NO_WISHES = Wishes()
INVITED_AT = attrgetter("invited_at")


class Allowances:
    def __init__(
        self, settings: InvitationSettings, wishes: Mapping[str, Wishes], activity: Activity
    ) -> None:
        self._settings, self._wishes, self._activity = settings, wishes, activity
        self._sent: dict[str, list[Attempt]] = defaultdict(list)
        self._refused_at: dict[str, set[datetime]] = defaultdict(set)

    def add(self, attempt: Attempt) -> None:
        if attempt.status.may_have_arrived:
            insort(self._sent[attempt.user_id], attempt, key=INVITED_AT)
        elif attempt.status is Status.REFUSED:
            self._refused_at[attempt.user_id].add(attempt.invited_at)

    def room(self, user_id: str, now: datetime) -> int:
        refusals = sum(at > now - DAY for at in self._refused_at[user_id])
        if refusals >= MAX_REFUSALS or not self._wishes.get(user_id, NO_WISHES).allow(now):
            return 0
        daily, weekly = self._caps(user_id, now)
        today, this_week = (len(self._since(user_id, now - span)) for span in (DAY, WEEK))
        return max(0, min(daily - today, weekly - this_week))

    def reserve(self, user_id: str, now: datetime) -> float:
        """It grows as the person's week fills, the faster the likelier they were to answer."""
        worth = sum(attempt.probability for attempt in self._since(user_id, now - WEEK))
        return worth and RESERVE_SHARE * worth / max(self._caps(user_id, now)[1], 1)

    def _caps(self, user_id: str, now: datetime) -> tuple[int, int]:
        """For a day and for a week."""
        settings, wishes = self._settings, self._wishes.get(user_id, NO_WISHES)
        daily = settings.daily_cap if wishes.daily_cap is None else wishes.daily_cap
        weekly = settings.weekly_cap
        # A raised daily cap asks for more, and a weekly cap not meant for it must not undo that.
        if daily > settings.daily_cap or (weekly is None and daily > DAILY_CAP):
            weekly = 7 * daily
        elif weekly is None:
            weekly = WEEKLY_CAP
        halvings = wishes.less + self._halvings_for_ignoring(user_id, now)
        return daily, max(weekly >> halvings, min(weekly, 1))

    def _halvings_for_ignoring(self, user_id: str, now: datetime) -> int:
        sent = self._since(user_id, now - FORGOTTEN_AFTER)
        if len(sent) < IGNORED_IN_SILENCE:
            return 0
        last_answer = self._activity.last_answered_at(user_id, now)
        in_silence = in_a_row = 0
        for attempt in reversed(sent):
            answered_at = self._activity.answered_at(user_id, attempt.question_id)
            if answered_at and answered_at <= now:
                break
            if attempt.invited_at <= now - IGNORED_AFTER:
                in_a_row += 1
                in_silence += last_answer is None or last_answer < attempt.invited_at
        return max(in_silence // IGNORED_IN_SILENCE, in_a_row // IGNORED_WHILE_ACTIVE)

    def _since(self, user_id: str, start: datetime) -> list[Attempt]:
        sent = self._sent[user_id]
        return sent[bisect(sent, start, key=INVITED_AT) :]
