"""The rules: whom each waiting question may get, and how many more each person may be sent."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from yanswers_dag.community.wishes import Wishes
from yanswers_dag.invitations.record import Attempt, Status
from yanswers_dag.invitations.solver import Opening, share_out
from yanswers_dag.posts import Question
from yanswers_dag.settings.invitations import InvitationSettings

if TYPE_CHECKING:
    from yanswers_dag.router import Suggestion

DAY = timedelta(days=1)
# After this many refused messages in a day, a person's seats go to people who can be reached.
MAX_REFUSALS = 2
# How far back to look for what a person's time is worth.
RESERVE_DAYS = 3
NO_WISHES = Wishes()

ShareOut = Callable[[Sequence[Opening], Mapping[str, int], Mapping[str, float]], list[list[str]]]


@dataclass(frozen=True)
class Invitation:
    question: Question
    person: "Suggestion"
    round: int

    @property
    def name(self) -> str | None:
        """None where the router stands a number in for it: that could be a stranger's username."""
        name = self.person.name
        return None if name == self.person.user_id and name.isdigit() else name

    def attempt(self, now: datetime) -> Attempt:
        question_id, person = self.question.question_id, self.person
        return Attempt(
            question_id, person.user_id, self.name, self.round, now, probability=person.probability
        )


def is_held_back(question_id: str, share: float) -> bool:
    """A fair draw with the same result in a plan as in the run that sends it."""
    digest = hashlib.sha256(f"hold back {question_id}".encode()).digest()
    return int.from_bytes(digest[:8]) < share * 2**64


class Planner:
    """The rules as they stand at one moment, given every attempt so far."""

    def __init__(
        self,
        settings: InvitationSettings,
        attempts: Iterable[Attempt],
        wishes: Mapping[str, Wishes],
        now: datetime,
    ) -> None:
        self._settings, self._wishes, self._now = settings, wishes, now
        self._invited: dict[str, list[Attempt]] = defaultdict(list)
        self._sent_today: Counter[str] = Counter()
        self._recent_chances: dict[str, float] = defaultdict(float)
        self._last_sent_at = now - DAY
        refused_today: dict[str, set[datetime]] = defaultdict(set)
        for attempt in attempts:
            today = attempt.invited_at > now - DAY
            if attempt.status.may_have_arrived:
                self._invited[attempt.question_id].append(attempt)
                self._sent_today[attempt.user_id] += today
                self._last_sent_at = max(self._last_sent_at, min(attempt.invited_at, now))
                if attempt.invited_at > now - RESERVE_DAYS * DAY:
                    self._recent_chances[attempt.user_id] += attempt.probability
            elif attempt.status is Status.REFUSED and today:
                refused_today[attempt.user_id].add(attempt.invited_at)
        self._unreachable = {u for u, times in refused_today.items() if len(times) >= MAX_REFUSALS}

    def has_invitations(self, question_id: str) -> bool:
        return bool(self._invited[question_id])

    def free_seats(self, question_id: str) -> tuple[int, int]:
        """The question's round, and how many more people it may get in it."""
        settings, invited = self._settings, self._invited[question_id]
        if not invited:
            return 1, settings.people_per_round
        latest = max(attempt.round for attempt in invited)
        times = [attempt.invited_at for attempt in invited if attempt.round == latest]
        is_over = self._now - min(times) >= timedelta(hours=settings.hours_between_rounds)
        if is_over and latest < settings.rounds:
            return latest + 1, settings.people_per_round
        return latest, max(0, settings.people_per_round - len(times))

    def plan(
        self,
        waiting: Iterable[Question],
        suggest: "Callable[[Question], Iterable[Suggestion]]",
        share: ShareOut = share_out,
    ) -> list[Invitation]:
        asks, openings = [], []
        for question in waiting:
            round_, seats = self.free_seats(question.question_id)
            if seats:
                people = self._eligible(question, suggest(question))
                asks.append((question, people, round_))
                openings.append(Opening(seats, {u: s.probability for u, s in people.items()}))
        wanted = dict.fromkeys(user_id for opening in openings for user_id in opening.chances)
        room = {user_id: self._room(user_id) for user_id in wanted}
        reserve = {user_id: self._reserve(user_id) for user_id in wanted if room[user_id]}
        chosen = share(openings, room, reserve)
        return [
            Invitation(question, people[user_id], round_)
            for (question, people, round_), user_ids in zip(asks, chosen, strict=True)
            for user_id in user_ids
        ]

    def _eligible(
        self, question: Question, suggestions: "Iterable[Suggestion]"
    ) -> "dict[str, Suggestion]":
        barred = {question.asker_id, *(a.user_id for a in self._invited[question.question_id])}
        silent_since = self._now - timedelta(days=self._settings.silent_days)
        return {
            person.user_id: person
            for person in suggestions
            if person.user_id not in barred and person.last_seen_at > silent_since
        }

    def _cap(self, user_id: str) -> int:
        wishes = self._wishes.get(user_id, NO_WISHES)
        if not wishes.allow(self._now) or user_id in self._unreachable:
            return 0
        return self._settings.daily_cap if wishes.daily_cap is None else wishes.daily_cap

    def _room(self, user_id: str) -> int:
        return max(0, self._cap(user_id) - self._sent_today[user_id])

    def _reserve(self, user_id: str) -> float:
        """What one of the person's daily places has lately been worth, unused ones included."""
        worth = self._recent_chances[user_id] / (RESERVE_DAYS * self._cap(user_id))
        # A run that has a whole day's questions before it has nothing to save people for.
        share_of_day_seen = (self._now - self._last_sent_at) / DAY
        return worth * (1 - share_of_day_seen)
