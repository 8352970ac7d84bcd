"""When a waiting question is due, and how many seats it has free."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from yanswers_dag.community.activity import Activity
from yanswers_dag.invitations.record import Attempt
from yanswers_dag.posts import Question
from yanswers_dag.settings.invitations import InvitationSettings

if TYPE_CHECKING:
    from yanswers_dag.router import Suggestion

# The limits on the usual wait. With hourly runs, a question is still sent within its first day.
SOONEST, LATEST = timedelta(minutes=30), timedelta(hours=23)


@dataclass
class Round:
    """A question's present round of invitations."""

    question: Question
    number: int
    opens_at: datetime
    free_seats: int
    candidates: "dict[str, Suggestion]" = field(default_factory=dict)
    seated: list[str] = field(default_factory=list)


class Rounds:
    def __init__(self, settings: InvitationSettings, activity: Activity) -> None:
        self._settings, self._activity = settings, activity
        # Each question's invitations that arrived, or may have.
        self.invited: dict[str, list[Attempt]] = defaultdict(list)

    def due_after(self, now: datetime) -> timedelta:
        """The age at which a question is due."""
        if self._settings.min_age_minutes is not None:
            return timedelta(minutes=self._settings.min_age_minutes)
        usual = max(self._activity.habits(now).usual_wait, SOONEST)
        return min(usual, LATEST, timedelta(days=self._settings.max_age_days / 2))

    def due(self, waiting: Iterable[Question], now: datetime) -> list[Question]:
        youngest, oldest = self.due_after(now), timedelta(days=self._settings.max_age_days)
        return [each for each in waiting if youngest <= now - each.asked_at <= oldest]

    def of(self, question: Question, now: datetime) -> Round:
        settings, invited = self._settings, self.invited[question.question_id]
        seats, gap = settings.people_per_round, timedelta(hours=settings.hours_between_rounds)
        if not invited:
            return Round(question, 1, question.asked_at + self.due_after(now), seats)
        latest = max(attempt.round for attempt in invited)
        times = [attempt.invited_at for attempt in invited if attempt.round == latest]
        if latest < settings.rounds and now >= min(times) + gap:
            return Round(question, latest + 1, min(times) + gap, seats)
        return Round(question, latest, min(times), max(0, seats - len(times)))
