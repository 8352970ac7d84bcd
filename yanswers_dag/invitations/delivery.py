"""Sends a plan: one message for each person, each in the record before it leaves."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from yanswers_dag.invitations.channels import Channel
from yanswers_dag.invitations.messages import compose
from yanswers_dag.invitations.plan import Invitation
from yanswers_dag.invitations.record import Record, Status
from yanswers_dag.invitations.wire import Delivery
from yanswers_dag.settings.invitations import InvitationSettings

logger = logging.getLogger(__name__)


def deliver(
    invitations: Sequence[Invitation],
    channel: Channel,
    record: Record,
    now: datetime,
    *,
    settings: InvitationSettings,
    made_up: bool,
) -> dict[str, Delivery]:
    """How each person's message fared. Those left out were not tried."""
    by_person: dict[str, list[Invitation]] = defaultdict(list)
    for invitation in invitations:
        by_person[invitation.person.user_id].append(invitation)

    deliveries = {}
    for number, (user_id, theirs) in enumerate(by_person.items(), 1):
        message = compose(theirs, settings, made_up=made_up)
        attempts = [invitation.attempt(now) for invitation in theirs]
        record.claim(attempts)
        delivery = deliveries[user_id] = channel.send(theirs[0].name, message)
        record.settle(attempts, delivery.status)
        if delivery.status in (Status.FAILED, Status.UNCERTAIN):
            break  # The channel is at fault. Going on could use up every invitation in doubt.
        if number % 10 == 0:
            logger.info("Wrote to %d of %d people.", number, len(by_person))
    return deliveries
