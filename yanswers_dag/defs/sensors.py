"""The sensors: for the inbox, for assets that a crawl left behind, and for failing schedules."""

from collections.abc import Callable

import dagster as dg

from yanswers_dag.defs.assets.crawl import IngestConfig
from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.runs import is_busy, last_runs
from yanswers_dag.defs.schedules import BUSY, SCHEDULE_TAG, Decision
from yanswers_dag.defs.stage import usable_build
from yanswers_dag.ingest import inbox
from yanswers_dag.models.layout import LAYOUT
from yanswers_dag.store.raw import RawCrawl

ATTEMPT_TAG = "yanswers/attempt"


def build_sensors(deployment: Deployment) -> list[dg.SensorDefinition]:
    def sensor(name: str, seconds: int, job: str | None = None) -> Callable:
        return dg.sensor(
            name=deployment.name(name),
            job_name=job and deployment.name(job),
            minimum_interval_seconds=seconds,
            default_status=dg.DefaultSensorStatus.RUNNING,
            required_resource_keys=deployment.needs_home,
        )

    @sensor("inbox", 5, "refresh")
    def read_inbox(context: dg.SensorEvaluationContext) -> Decision:
        """Starts one run for all that is in `inbox/`, and retries it if it fails."""
        home = deployment.home_of(context)
        settings = deployment.settings_of(context).pipeline
        if is_busy(context.instance, home):
            return BUSY
        deployment.partitions.follow(context.instance, RawCrawl(home))

        def attempt(number: int) -> dg.RunRequest:
            config = IngestConfig(recrawl=False).for_run(deployment)
            return dg.RunRequest(run_config=config, tags={ATTEMPT_TAG: str(number)})

        for last in last_runs(context.instance, home, {"dagster/sensor_name": read_inbox.name}):
            run = last.dagster_run
            # The cursor holds the last run that was given up on. Cancelling is no failure.
            if run.is_failure and run.run_id != context.cursor:
                attempts = int(run.tags.get(ATTEMPT_TAG, 1))
                if attempts < settings.inbox_attempts:
                    return attempt(attempts + 1)
                reason = f"Run {run.run_id}, attempt {attempts} at reading it, did not succeed."
                inbox.give_up(home, last.create_timestamp.timestamp(), reason)
                context.update_cursor(run.run_id)
        if inbox.has_crawls(home, settings.inbox_quiet_seconds):
            return attempt(1)
        return dg.SkipReason("The inbox holds no whole crawl.")

    @sensor("dependents", 10, "refresh")
    def follow_crawl(context: dg.SensorEvaluationContext) -> Decision:
        """Rebuilds what depends on `raw_crawl`, when a run has changed it and stopped there."""
        home = deployment.home_of(context)
        if is_busy(context.instance, home):
            return BUSY
        raw = RawCrawl(home)
        router = usable_build(home, raw, "router")
        if not raw.categories or (router and router.summary["posts"] == raw.fingerprint):
            return dg.SkipReason("Nothing is behind the raw crawl.")
        # Once for each state of the posts, so that a fault does not start runs for ever.
        if context.cursor == (state := f"{raw.fingerprint} {LAYOUT}"):
            return dg.SkipReason("A run for these posts has been tried, and did not succeed.")
        context.update_cursor(state)
        return dg.RunRequest(
            run_config=IngestConfig(recrawl=False, inbox=False).for_run(deployment)
        )

    @sensor("failing_schedules", 60)
    def alert(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Tells the team channel, once, when a schedule's runs keep failing."""
        home = deployment.home_of(context)
        enough = deployment.settings_of(context).pipeline.failures_before_alert
        told, failing = set((context.cursor or "").split()), set()
        for job in map(deployment.name, ("refresh", "invite")):
            runs = last_runs(context.instance, home, {SCHEDULE_TAG: f"{job}_schedule"}, enough + 1)
            ended = [record.dagster_run for record in runs if record.dagster_run.is_finished]
            if sum(run.is_failure for run in ended[:enough]) == enough:
                failing.add(job)
        for job in sorted(failing - told):
            from yanswers_dag.invitations.channels.team import tell_team  # It loads Polars.

            # The cause may quote a restricted post, so it stays in Dagster's log.
            tell_team(
                f"yanswers: {job} keeps failing",
                f"The last {enough} scheduled runs of {job} have failed. Dagster's UI says why.",
            )
        context.update_cursor(" ".join(sorted(failing)))
        return dg.SkipReason(f"Failing: {', '.join(sorted(failing)) or 'none'}.")

    return [read_inbox, follow_crawl, alert]
