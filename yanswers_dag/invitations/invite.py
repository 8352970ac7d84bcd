"""Plans invitations to the waiting questions and, if asked to, sends them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from filelock import FileLock

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.channels import open_channel
from yanswers_dag.invitations.delivery import deliver
from yanswers_dag.invitations.planning import Invited, make_plan
from yanswers_dag.invitations.record import Record, Status
from yanswers_dag.invitations.wire import Delivery
from yanswers_dag.settings import load_settings
from yanswers_dag.store.raw import RawCrawl

NOT_TRIED = "not tried"
MAX_NAMED = 5


def invite(home: Home, *, send: bool | None = None, as_of: datetime | None = None) -> Invited:
    """`send=None` leaves it to the settings. A plan that is not sent writes nothing."""
    settings = load_settings(home)
    raw = RawCrawl(home)
    if not raw.revision:
        raise YanswersError(
            f"{home.path} holds no community yet. Start with: {home.command('run SOURCE')}"
        )
    if not (settings.invitations.send if send is None else send):
        return make_plan(home, settings, as_of).shown

    try:
        channel = open_channel(settings, raw.sources, made_up=raw.made_up)
    except YanswersError as error:
        return _after_sending(
            make_plan(home, settings, as_of).shown, {}, f"Nothing was sent. {error}"
        )
    # A run that starts meanwhile waits here, and then plans knowing all that this one sent.
    with FileLock(home.invitations.with_suffix(".lock")):
        plan, record = make_plan(home, settings, as_of), Record(home)
        now, rules = plan.shown.as_of, settings.invitations
        record.add_draws(plan.draws.items(), now)
        deliveries = deliver(
            plan.invitations, channel, record, now, settings=rules, made_up=raw.made_up
        )
    return _after_sending(plan.shown, deliveries, _fault(deliveries))


def _after_sending(
    shown: Invited, deliveries: Mapping[str, Delivery], fault: str | None
) -> Invited:
    statuses = {user_id: delivery.status.value for user_id, delivery in deliveries.items()}
    lines = [replace(i, status=statuses.get(i.user_id, NOT_TRIED)) for i in shown.invitations]
    return replace(shown, invitations=lines, fault=fault)


def _fault(deliveries: Mapping[str, Delivery]) -> str | None:
    consequence = {
        Status.REFUSED: "was refused ({}). The next run tries again.",
        Status.FAILED: "did not arrive ({}). Sending stopped, and the next run tries again.",
        Status.UNCERTAIN: "may or may not have arrived ({}), so it will not be sent again. "
        "Sending stopped, and the next run carries on.",
    }
    faults = [
        f"The message to user {user_id} {consequence[delivery.status].format(delivery.detail)}"
        for user_id, delivery in deliveries.items()
        if delivery.status is not Status.SENT
    ]
    return " ".join(faults[-MAX_NAMED:]) or None
