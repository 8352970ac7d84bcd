"""The `[pipeline]` section of the settings."""

import os

from pydantic import Field

from yanswers_dag.settings.section import Section


class PipelineSettings(Section):
    # When the `refresh` job refits, as a cron expression in UTC.
    refresh_cron: str = "0 3 * * *"
    # How long a file in the inbox must have stayed the same before it is read.
    inbox_quiet_seconds: float = Field(2, ge=0, le=3600)
    # How many runs the sensor starts for one drop before it gives up.
    inbox_attempts: int = Field(3, ge=1, le=10)
    # How long Dagster's history keeps a run.
    history_days: float = Field(7, gt=0)
    # After this many scheduled runs have failed in a row, the team channel is told.
    failures_before_alert: int = Field(3, ge=1)
    # A Redis URL. With it, every step runs on a Celery worker.
    celery_broker: str | None = Field(
        default_factory=lambda: os.environ.get("YANSWERS_CELERY_BROKER") or None,
        validate_default=True,
        pattern=r"^rediss?://",
        repr=False,
    )
    # How many steps share the categories of a live site.
    celery_crawl_steps: int = Field(4, ge=1, le=64)
    # How long no worker may own a step before the run fails.
    celery_lost_seconds: float = Field(60, ge=1)
