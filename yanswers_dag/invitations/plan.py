"""The rules for whom a question gets, once it is due."""

from bisect import bisect, insort
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from math import ceil
from typing import TYPE_CHECKING

from yanswers_dag.community.activity import Activity
from yanswers_dag.community.wishes import Wishes
from yanswers_dag.errors import YanswersError
from yanswers_dag.invitations.allowances import INVITED_AT, WEEK, Allowances
from yanswers_dag.invitations.record import Attempt
from yanswers_dag.invitations.rounds import Round, Rounds
from yanswers_dag.invitations.solver import Opening, fill_seats
from yanswers_dag.posts import Question
from yanswers_dag.settings.invitations import InvitationSettings

if TYPE_CHECKING:
    from yanswers_dag.router import Suggestion

# A question that one round did not help is seldom answered, and its seats would use up the week of
# people whom fresher questions need. So later rounds ask for this many times `min_chance`.
LATER_ROUNDS = 30
# A rising answerer's chance is taken at this many times its size: the next core comes from them.
RISING_WEIGHT = 1.3
# For this long into a round, a seat is kept for someone who is in their quiet hours.
SEAT_KEPT = timedelta(hours=12)
CORE_SHARE_SPAN = 4 * WEEK

# The people for each of some questions. It may leave out those below the given probability.
Suggest = Callable[[list[Question], float], list[list["Suggestion"]]]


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


class Planner:
    """Applies the rules at any moment, given the attempts that it has been told of."""

    def __init__(
        self,
        settings: InvitationSettings,
        activity: Activity,
        wishes: Mapping[str, Wishes],
        reachable: Callable[[str], bool] = lambda _: True,
    ) -> None:
        self.allowances = Allowances(settings, wishes, activity)
        self.rounds = Rounds(settings, activity)
        self._settings, self._activity, self._reachable = settings, activity, reachable
        self._sent: list[Attempt] = []

    def add(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            self.allowances.add(attempt)
            if attempt.status.may_have_arrived:
                self.rounds.invited[attempt.question_id].append(attempt)
                insort(self._sent, attempt, key=INVITED_AT)

    def plan(self, due: Iterable[Question], suggest: Suggest, now: datetime) -> list[Invitation]:
        """People outside the core first. The core gets only questions for which that has failed."""
        rounds = [each for question in due if (each := self.rounds.of(question, now)).free_seats]
        room = cache(partial(self.allowances.room, now=now))
        suggested = suggest([each.question for each in rounds], self._settings.min_chance)
        for each, people in zip(rounds, suggested, strict=True):
            each.candidates = {
                person.user_id: person
                for person in self._likely(each, people, now)
                if self._reachable(person.user_id) and room(person.user_id)
            }
        rounds = [each for each in rounds if each.candidates]
        self._seat(rounds, room, now, from_core=False)
        self._seat_core(rounds, room, now)
        return [
            Invitation(each.question, each.candidates[user_id], each.number)
            for each in rounds
            for user_id in each.seated
            if not self._is_quiet(user_id, now)
        ]

    def choose(
        self, question: Question, user_id: str, suggest: Suggest, now: datetime
    ) -> Invitation:
        """An admin's own choice. The rules that protect the person hold, and no others."""
        (people,) = suggest([question], 0)
        person = next((each for each in people if each.user_id == user_id), None)
        if user_id == question.asker_id:
            fault = "asked this question"
        elif any(
            attempt.user_id == user_id for attempt in self.rounds.invited[question.question_id]
        ):
            fault = "has already been invited to this question"
        elif person is None:
            fault = "is not among those who may be suggested for this question"
        elif not self._reachable(user_id):
            fault = "cannot be reached through this home's channel"
        elif not self.allowances.room(user_id, now):
            fault = "has had all the invitations that their cap allows for now"
        elif self._is_quiet(user_id, now):
            fault = "is in their quiet hours: they hardly ever post at this time of day"
        else:
            return Invitation(question, person, self.rounds.of(question, now).number)
        raise YanswersError(f"{person.name if person else f'User {user_id}'} {fault}.")

    def _spared(self, now: datetime) -> frozenset[str]:
        """The core, unless it may have every invitation."""
        return self._activity.core(now) if self._settings.core_share < 1 else frozenset()

    def _is_quiet(self, user_id: str, now: datetime) -> bool:
        return self._settings.quiet_hours and self._activity.habits(now).is_quiet(user_id, now)

    def _likely(
        self, round_: Round, people: "Iterable[Suggestion]", now: datetime
    ) -> "list[Suggestion]":
        settings, question = self._settings, round_.question
        least = settings.min_chance * (LATER_ROUNDS if round_.number > 1 else 1)
        barred = {
            question.asker_id,
            *(a.user_id for a in self.rounds.invited[question.question_id]),
        }
        silent_since = now - timedelta(days=settings.silent_days)
        keeps_seats = now < round_.opens_at + SEAT_KEPT
        return [
            person
            for person in people
            if person.probability >= least
            and person.user_id not in barred
            and person.last_seen_at > silent_since
            and (keeps_seats or not self._is_quiet(person.user_id, now))
        ]

    def _seat(
        self, rounds: list[Round], room: Callable[[str], int], now: datetime, *, from_core: bool
    ) -> None:
        core, rising = self._spared(now), self._activity.habits(now).rising
        openings = [
            Opening(
                1 if from_core else each.free_seats,
                {
                    user_id: min(
                        person.probability * (RISING_WEIGHT if user_id in rising else 1), 1
                    )
                    for user_id, person in each.candidates.items()
                    if (user_id in core) == from_core
                },
            )
            for each in rounds
        ]
        wanted = {user_id: room(user_id) for opening in openings for user_id in opening.chances}
        reserve = {user_id: self.allowances.reserve(user_id, now) for user_id in wanted}
        for each, people in zip(rounds, fill_seats(openings, wanted, reserve), strict=True):
            each.seated += people

    def _seat_core(self, rounds: list[Round], room: Callable[[str], int], now: datetime) -> None:
        """One a round: at once if nobody else can be asked, else within the core's share."""
        core = self._spared(now)
        last_resorts, second_tries = [], []
        for each in rounds:
            invited = self.rounds.invited[each.question.question_id]
            if (
                len(each.seated) == each.free_seats
                or core.isdisjoint(each.candidates)
                or any(a.user_id in core and a.round == each.number for a in invited)
            ):
                continue
            if not each.seated and all(attempt.user_id in core for attempt in invited):
                last_resorts.append(each)
            elif each.number > 1:
                second_tries.append(each)
        if second_tries:
            second_tries.sort(
                key=lambda each: -max(p.probability for p in each.candidates.values())
            )
            del second_tries[self._left_for_core(now) :]
        if self._settings.core_share:
            self._seat(last_resorts + second_tries, room, now, from_core=True)

    def _left_for_core(self, now: datetime) -> int:
        core, since = self._spared(now), now - CORE_SHARE_SPAN
        lately = self._sent[bisect(self._sent, since, key=INVITED_AT) :]
        to_core = [each.user_id in core for each in lately]
        return max(0, ceil(self._settings.core_share * len(to_core)) - sum(to_core))
