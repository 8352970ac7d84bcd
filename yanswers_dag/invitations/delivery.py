"""Sends a plan: one message for each person, confirmed and in the record before it leaves."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from yanswers_dag.community.barred import Barred
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.channels.base import (
    Channel,
    Declined,
    Delivery,
    Recipient,
    Unidentified,
)
from yanswers_dag.invitations.confirmation import Confirmer, Unconfirmed, Withdrawn
from yanswers_dag.invitations.messages import composer
from yanswers_dag.invitations.plan import Invitation
from yanswers_dag.invitations.record import Record, Status
from yanswers_dag.settings.invitations import InvitationSettings

logger = logging.getLogger(__name__)

# What becomes of an invitation that never leaves. One that does has a `Status`.
WITHDRAWN, DECLINED, UNCONFIRMED = "withdrawn", "declined", "unconfirmed"
# One fault may be a broken page. This many in a row mean that the site is down.
MAX_FAULTS_IN_A_ROW = 2
CONSEQUENCES = {
    Status.REFUSED: "was refused ({}). The next run tries again.",
    Status.FAILED: "did not arrive ({}). Sending stopped, and the next run tries again.",
    Status.UNCERTAIN: "may or may not have arrived ({}), so it will not be sent again. "
    "Sending stopped, and the next run carries on.",
}


class Sender:
    """One run's sending. Afterwards, `statuses`, `notes` and `faults` say how it went."""

    def __init__(
        self, home: Home, settings: InvitationSettings, channel: Channel, confirmer: Confirmer
    ) -> None:
        self._channel, self._confirmer = channel, confirmer
        self._record, self._barred = Record(home), Barred(home)
        self._compose = composer(home, settings)
        self._faults_in_a_row, self._ran_to_the_end = 0, False
        # The questions that this run has given up on, with the status that they got.
        self._dropped: dict[str, str] = {}
        # By question and person. Those left out were not tried.
        self.statuses: dict[tuple[str, str], str] = {}
        self.notes: list[str] = []
        self.faults: list[str] = []

    def send(self, invitations: Sequence[Invitation], now: datetime) -> None:
        by_person: dict[str, list[Invitation]] = defaultdict(list)
        for invitation in invitations:
            by_person[invitation.person.user_id].append(invitation)
        for number, (user_id, theirs) in enumerate(by_person.items(), 1):
            delivery = self._write_to(theirs, now)
            if delivery and delivery.throttled:  # After the wait, all is confirmed afresh.
                delivery = self._write_to(theirs, now)
            if delivery and delivery.status is not Status.SENT:
                outcome = CONSEQUENCES[delivery.status].format(delivery.detail)
                self.faults.append(f"The message to user {user_id} {outcome}")
                if delivery.status is not Status.REFUSED:
                    return  # The channel is at fault. Going on could use up every invitation.
            if self._faults_in_a_row >= MAX_FAULTS_IN_A_ROW:
                return
            if number % 10 == 0:
                logger.info("Done with %d of %d people.", number, len(by_person))
        self._ran_to_the_end = True

    def catch_up(self) -> None:
        """Reads some more replies, if the channel seems well."""
        try:
            if self._ran_to_the_end:
                self._channel.catch_up()
        except YanswersError as error:  # Each person's replies are still read before their message.
            self.notes.append(f"Not all replies could be read. {error}")

    def _write_to(self, theirs: list[Invitation], now: datetime) -> Delivery | None:
        """`None` if no message was due after all, or none could be confirmed."""
        self._mark_dropped(theirs)
        if not (theirs := [one for one in theirs if one.question.question_id not in self._dropped]):
            return None
        user_id = theirs[0].person.user_id
        try:
            recipient = self._look_up(theirs[0])
        except Declined as why:
            self._mark(theirs, DECLINED)
            self.notes.append(f"User {user_id} {why}, and was not written to.")
            return None
        except Unidentified as error:  # Recorded as a refusal, so that the seats go to others.
            refusal = Delivery(Status.REFUSED, str(error))
            return self._recorded(theirs, now, lambda: refusal)
        except YanswersError as error:
            self._mark(theirs, UNCONFIRMED)
            self._cannot_confirm(str(error))
            return None
        if not (theirs := self._confirmed(theirs, recipient)):
            return None
        message = self._compose(theirs)
        return self._recorded(theirs, now, lambda: self._channel.send(recipient, message))

    def _look_up(self, invitation: Invitation) -> Recipient:
        user_id = invitation.person.user_id
        if user_id in self._barred.refreshed().ids(datetime.now(UTC)):
            raise Declined("has just opted out, or left")
        return self._channel.look_up(user_id, invitation.name)

    def _confirmed(self, theirs: list[Invitation], recipient: Recipient) -> list[Invitation]:
        verdicts = self._confirmer.check([one.question.question_id for one in theirs])
        for question_id in self._record.dismissed() & verdicts.keys():
            verdicts[question_id] = Withdrawn("dismissed")
        reasons, confirmed = [], []
        for invitation, (question_id, verdict) in zip(theirs, verdicts.items(), strict=True):
            if isinstance(verdict, Unconfirmed):
                self._dropped[question_id] = UNCONFIRMED
                reasons.append(verdict.reason)
            elif isinstance(verdict, Withdrawn):
                self._dropped[question_id] = WITHDRAWN
                self._record.withdraw(question_id)
                self.notes.append(f"Question {question_id} is now {verdict.because}: not sent.")
            elif verdict.asker_id == recipient.user_id:  # A posted question may not have said so.
                self._mark([invitation], DECLINED)
                self.notes.append(f"User {recipient.user_id} asked question {question_id}.")
            else:
                person = replace(invitation.person, name=recipient.name or recipient.user_id)
                confirmed.append(replace(invitation, question=verdict, person=person))
        if reasons:
            self._cannot_confirm(*reasons)
        if len(reasons) < len(theirs):
            self._faults_in_a_row = 0
        self._mark_dropped(theirs)
        return confirmed

    def _mark_dropped(self, theirs: list[Invitation]) -> None:
        for invitation in theirs:
            if status := self._dropped.get(invitation.question.question_id):
                self._mark([invitation], status)

    def _recorded(
        self, theirs: list[Invitation], now: datetime, send: Callable[[], Delivery]
    ) -> Delivery:
        attempts = [invitation.attempt(now) for invitation in theirs]
        self._record.claim(attempts)
        delivery = send()
        self._record.settle(attempts, delivery.status)
        self._mark(theirs, delivery.status.value)
        return delivery

    def _mark(self, invitations: list[Invitation], status: str) -> None:
        self.statuses |= {(i.question.question_id, i.person.user_id): status for i in invitations}

    def _cannot_confirm(self, *reasons: str) -> None:
        self._faults_in_a_row += 1
        self.faults += [*reasons, "What could not be confirmed was not sent."]
