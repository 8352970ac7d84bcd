"""The two schedules: a daily refit, and frequent crawls with invitations."""

import math
import time
from typing import Any

import dagster as dg

from yanswers_dag.defs.assets.crawl import IngestConfig
from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.runs import is_busy, last_runs
from yanswers_dag.errors import YanswersError
from yanswers_dag.ingest.crawl_plan import minutes_between_crawls
from yanswers_dag.store.raw import RawCrawl

SCHEDULE_TAG = "dagster/schedule_name"
BUSY = dg.SkipReason("A run is under way.")
# A run would fill such a home with the demo, which nobody asked for.
EMPTY = dg.SkipReason("The home has no posts and no site yet.")
Decision = dg.RunRequest | dg.SkipReason


def build_schedules(deployment: Deployment) -> list[dg.ScheduleDefinition]:
    def refresh_when_due(context: dg.ScheduleEvaluationContext) -> Decision:
        home = deployment.home_of(context)
        if _is_empty(RawCrawl(home)):
            return EMPTY
        # It waits its turn behind any other run, since its next chance is a day away.
        last = last_runs(context.instance, home, {SCHEDULE_TAG: refresh.name})
        if is_busy(context.instance, home) and last and not last[0].dagster_run.is_finished:
            return BUSY
        return dg.RunRequest()

    def invite_when_due(context: dg.ScheduleEvaluationContext) -> Decision:
        home = deployment.home_of(context)
        raw = RawCrawl(home)
        sends = deployment.settings_of(context).invitations.send
        if not (raw.sources or home.journal.exists() or sends):
            return dg.SkipReason("The home has no site, no posted posts and nothing to send.")
        if _is_empty(raw):
            return EMPTY
        if is_busy(context.instance, home):
            return BUSY
        minutes = minutes_between_crawls(home)
        last = last_runs(context.instance, home, {SCHEDULE_TAG: invite.name})
        # Less half a minute, as a run is created a little after its tick.
        if last and time.time() - last[0].create_timestamp.timestamp() < minutes * 60 - 30:
            return dg.SkipReason(f"This source is crawled every {minutes} minutes.")
        # The inbox is left to its sensor, which also refits.
        return dg.RunRequest(run_config=IngestConfig(inbox=False).for_run(deployment))

    def schedule(job: str, cron: str, when_due: Any, description: str) -> dg.ScheduleDefinition:
        return dg.ScheduleDefinition(
            deployment.name(f"{job}_schedule"),
            job_name=deployment.name(job),
            cron_schedule=cron,
            execution_timezone="UTC",
            execution_fn=when_due,
            default_status=dg.DefaultScheduleStatus.RUNNING,
            description=description,
            required_resource_keys=deployment.needs_home,
        )

    cron = deployment.settings.pipeline.refresh_cron
    try:
        refresh = schedule("refresh", cron, refresh_when_due, "Crawls and refits.")
    except dg.DagsterInvalidDefinitionError:
        raise YanswersError(
            f"yanswers.toml: pipeline.refresh_cron: {cron!r} is not a cron expression, such as "
            "'0 3 * * *' for 03:00 UTC every day."
        ) from None
    invite = schedule(
        "invite",
        _cron_for(deployment.settings.crawl.every_minutes),
        invite_when_due,
        "Crawls and invites, as often as the settings and the source's quota allow.",
    )
    return [refresh, invite]


def _is_empty(raw: RawCrawl) -> bool:
    return not raw.revision and not raw.sources


def _cron_for(minutes: int) -> str:
    """Ticks that meet every multiple of `minutes`. Those in between are skipped."""
    step = math.gcd(minutes, 60)
    return "0 * * * *" if step == 60 else f"*/{step} * * * *"
