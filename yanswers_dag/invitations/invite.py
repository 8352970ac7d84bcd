"""Plans invitations to the waiting questions and, if asked to, sends them."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.pauses import keeping_pauses
from yanswers_dag.invitations.channels import open_channel, reachable_by_channel
from yanswers_dag.invitations.confirmation import Confirmer
from yanswers_dag.invitations.delivery import Sender
from yanswers_dag.invitations.planning import Invited, Plan, make_plan
from yanswers_dag.invitations.record import Record, sending_lock
from yanswers_dag.settings import Settings, load_settings
from yanswers_dag.sources.sites.site import Site
from yanswers_dag.sources.sites.sites import open_site
from yanswers_dag.store.raw import RawCrawl

NOT_TRIED = "not tried"
MAX_FAULTS_SHOWN = 5


def invite(home: Home, *, send: bool | None = None, as_of: datetime | None = None) -> Invited:
    """`send=None` leaves it to the settings. A plan that is not sent records nothing."""
    settings = load_settings(home)
    send = settings.invitations.send if send is None else send
    if send and as_of:
        raise YanswersError(
            "--send cannot go with --as-of: a plan for another time may hold questions that have "
            "since been answered. Leave one of them out."
        )
    if not RawCrawl(home).revision:
        raise YanswersError(
            f"{home.path} holds no community yet. Start with: {home.command('run SOURCE')}"
        )

    def plan() -> Plan:
        return make_plan(home, settings, as_of, reachable=reachable_by_channel(home, settings))

    return _send(home, settings, plan) if send else plan().shown


def _send(home: Home, settings: Settings, make: Callable[[], Plan]) -> Invited:
    # A run that starts meanwhile waits here, and then plans knowing all that this one sent.
    with sending_lock(home), _live_site(home, settings) as site:
        plan = make()
        try:
            channel = open_channel(home, settings, site)
        except YanswersError as error:
            lines = [replace(line, status=NOT_TRIED) for line in plan.shown.invitations]
            return replace(plan.shown, invitations=lines, fault=f"Nothing was sent. {error}")
        Record(home).add_draws(plan.draws.items(), plan.shown.as_of)
        confirmer = Confirmer(home, settings, site, [one.question for one in plan.invitations])
        sender = Sender(home, settings.invitations, channel, confirmer)
        sender.send(plan.invitations, plan.shown.as_of)
    return replace(
        plan.shown,
        invitations=[
            replace(line, status=sender.statuses.get((line.question_id, line.user_id), NOT_TRIED))
            for line in plan.shown.invitations
        ],
        notes=plan.shown.notes + sender.notes,
        fault=" ".join(list(dict.fromkeys(sender.faults))[-MAX_FAULTS_SHOWN:]) or None,
    )


@contextmanager
def _live_site(home: Home, settings: Settings) -> Iterator[Site | None]:
    """The site that the home crawls. Reads and sends share its pace, and a crawl's pauses."""
    if not (sources := RawCrawl(home).sources):
        yield None
        return
    site = open_site(sources[0], settings.crawl)
    with closing(site.http), keeping_pauses(home, site):
        yield site
