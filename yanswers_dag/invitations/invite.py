"""Plans invitations to the waiting questions and, if asked to, sends them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime

from filelock import Timeout

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest.pauses import keeping_pauses
from yanswers_dag.invitations.channels import open_channel
from yanswers_dag.invitations.confirmation import Confirmer
from yanswers_dag.invitations.delivery import Sender
from yanswers_dag.invitations.planning import Invited, make_plan
from yanswers_dag.invitations.record import Record, Status, sending_lock
from yanswers_dag.settings import Settings, load_settings
from yanswers_dag.sources.sites.site import Site
from yanswers_dag.sources.sites.sites import open_site
from yanswers_dag.store.builds import Build
from yanswers_dag.store.raw import RawCrawl

NOT_TRIED = "not tried"
MAX_FAULTS_SHOWN = 5
SECONDS_AN_ADMIN_WAITS = 10


def invite(
    home: Home,
    *,
    send: bool | None = None,
    as_of: datetime | None = None,
    router: Build | None = None,
) -> Invited:
    """`send=None` leaves it to the settings. A plan that is not sent records nothing.

    `router` is the build to rank people with, if not the home's latest.
    """
    settings = load_settings(home)
    send = settings.invitations.send if send is None else send
    if send and as_of:
        raise YanswersError(
            "--send cannot go with --as-of: a plan for another time may hold questions that have "
            "since been answered. Leave one of them out."
        )
    if send:
        return _send(home, settings, router)
    return make_plan(home, settings, as_of, router).shown


def invite_one(home: Home, question_id: str, user_id: str) -> Invited:
    """Sends an admin's own choice, confirmed and recorded like any other.

    Raises if a rule forbids it. Otherwise the result has a `fault` unless it was sent.
    """
    try:
        result = _send(home, load_settings(home), None, only=(question_id, user_id))
    except Timeout:
        raise YanswersError("Other invitations are being sent. Try again in a minute.") from None
    if result.fault or any(line.status == Status.SENT for line in result.invitations):
        return result
    return replace(result, fault=" ".join(["Nothing was sent.", *result.notes[-1:]]))


def _send(
    home: Home, settings: Settings, router: Build | None, only: tuple[str, str] | None = None
) -> Invited:
    sites = RawCrawl(home).require_community().sources
    # A run that starts meanwhile waits here, and then plans knowing all that this one sent.
    turn = sending_lock(home).acquire(timeout=SECONDS_AN_ADMIN_WAITS if only else -1)
    with turn, _live_site(home, settings, sites) as site:
        plan = make_plan(home, settings, None, router, only)
        try:
            channel = open_channel(home, settings, site)
        except YanswersError as error:
            lines = [replace(line, status=NOT_TRIED) for line in plan.shown.invitations]
            return replace(plan.shown, invitations=lines, fault=f"Nothing was sent. {error}")
        Record(home).add_draws(plan.draws.items(), plan.shown.as_of)
        confirmer = Confirmer(home, settings, site, [one.question for one in plan.invitations])
        sender = Sender(home, settings.invitations, channel, confirmer)
        sender.send(plan.invitations, plan.shown.as_of)
        if not only:
            sender.catch_up()
    faults = list(dict.fromkeys(reversed(sender.faults)))[::-1]  # Each once, where it last came.
    return replace(
        plan.shown,
        invitations=[
            replace(line, status=sender.statuses.get((line.question_id, line.user_id), NOT_TRIED))
            for line in plan.shown.invitations
        ],
        notes=plan.shown.notes + sender.notes,
        fault=" ".join(faults[-MAX_FAULTS_SHOWN:]) or None,
    )


@contextmanager
def _live_site(home: Home, settings: Settings, sites: list[str]) -> Iterator[Site | None]:
    """The site that the home crawls. Reads and sends share its pace, and a crawl's pauses."""
    if not sites:
        yield None
        return
    site = open_site(sites[0], settings.crawl)
    with closing(site.http), keeping_pauses(home, site):
        yield site
