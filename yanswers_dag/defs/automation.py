"""What starts runs by itself: the inbox's sensor and the two schedules."""

import math
import time

import dagster as dg
from dagster._utils.schedules import is_valid_cron_string

from yanswers_dag.defs.intake import Intake
from yanswers_dag.defs.partitions import offer_partitions
from yanswers_dag.defs.runs import home_tag, is_busy
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.ingest import inbox
from yanswers_dag.settings import Settings, load_settings
from yanswers_dag.store.raw import RawCrawl

ATTEMPT = "yanswers/attempt"
BUSY = dg.SkipReason("A run is under way.")
EMPTY = dg.SkipReason("The home has no posts and no site yet.")


def _last_run(instance: dg.DagsterInstance, home: Home, **tags: str) -> dg.RunRecord | None:
    records = instance.get_run_records(dg.RunsFilter(tags=home_tag(home) | tags), limit=1)
    return records[0] if records else None


def _read_the_inbox(attempt: int) -> dg.RunRequest:
    return dg.RunRequest(run_config=Intake(recrawl=False).for_run(), tags={ATTEMPT: str(attempt)})


@dg.sensor(
    name="inbox",
    job_name="refresh",
    minimum_interval_seconds=5,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def inbox_sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Starts one run for all that has been dropped into `inbox/`, and retries it if it fails."""
    home = Home.find()
    settings = load_settings(home).pipeline
    if is_busy(context.instance, home):
        return BUSY
    offer_partitions(context.instance, RawCrawl(home))
    last = _last_run(context.instance, home, **{"dagster/sensor_name": "inbox"})
    # The cursor holds the last run that was given up on.
    if last and not last.dagster_run.is_success and last.dagster_run.run_id != context.cursor:
        run = last.dagster_run
        attempts = int(run.tags.get(ATTEMPT, 1))
        if run.is_failure and attempts < settings.inbox_attempts:
            return _read_the_inbox(attempts + 1)
        reason = f"Run {run.run_id}, attempt {attempts} at reading it, did not succeed."
        inbox.give_up(home, last.create_timestamp.timestamp(), reason)
        context.update_cursor(run.run_id)
    if inbox.has_crawls(home, settings.inbox_quiet_seconds):
        return _read_the_inbox(1)
    return dg.SkipReason("The inbox holds no whole crawl.")


def _is_empty(raw: RawCrawl) -> bool:
    """A run would fill such a home with the demo, which nobody asked for."""
    return not raw.revision and not raw.sources


def _refresh_when_due(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    home = Home.find()
    if _is_empty(RawCrawl(home)):
        return EMPTY
    # It waits its turn behind any other run, since its next chance is a day away.
    last = _last_run(context.instance, home, **{"dagster/schedule_name": "refresh_schedule"})
    if is_busy(context.instance, home) and last and not last.dagster_run.is_finished:
        return BUSY
    return dg.RunRequest()


def _invite_when_due(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    from yanswers_dag.ingest.crawl import minutes_between_crawls

    home = Home.find()
    raw = RawCrawl(home)
    if not (raw.sources or home.journal.exists() or load_settings(home).invitations.send):
        return dg.SkipReason("The home has no live source, no posted posts and nothing to send.")
    if _is_empty(raw):
        return EMPTY
    if is_busy(context.instance, home):
        return BUSY
    minutes = minutes_between_crawls(home)
    last = _last_run(context.instance, home, **{"dagster/schedule_name": "invite_schedule"})
    # Less half a minute, as a run is created a little after its tick.
    if last and time.time() - last.create_timestamp.timestamp() < minutes * 60 - 30:
        return dg.SkipReason(f"This source is crawled every {minutes} minutes.")
    # The inbox is left to the sensor, which also refits.
    return dg.RunRequest(run_config=Intake(inbox=False).for_run())


def _cron_for(minutes: int) -> str:
    """Ticks that meet every multiple of `minutes`. Those in between are skipped."""
    step = math.gcd(minutes, 60)
    return "0 * * * *" if step == 60 else f"*/{step} * * * *"


def build_schedules(settings: Settings) -> list[dg.ScheduleDefinition]:
    if not is_valid_cron_string(settings.pipeline.refresh_cron):
        raise YanswersError(
            f"yanswers.toml: pipeline.refresh_cron: {settings.pipeline.refresh_cron!r} is not a "
            "cron expression, such as '0 3 * * *' for 03:00 UTC every day."
        )
    return [
        dg.ScheduleDefinition(
            f"{job}_schedule",
            job_name=job,
            cron_schedule=cron,
            execution_timezone="UTC",
            execution_fn=when_due,
            default_status=dg.DefaultScheduleStatus.RUNNING,
            description=description,
        )
        for job, cron, when_due, description in [
            ("refresh", settings.pipeline.refresh_cron, _refresh_when_due, "Crawls and refits."),
            (
                "invite",
                _cron_for(settings.crawl.every_minutes),
                _invite_when_due,
                "Crawls and invites, as often as the settings and the source's quota allow.",
            ),
        ]
    ]
