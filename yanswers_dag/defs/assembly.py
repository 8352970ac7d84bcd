"""Puts the definitions together for a home's settings."""

from typing import Any

import dagster as dg

from yanswers_dag.defs import fan_out, intake, models, results, tables
from yanswers_dag.defs.automation import build_schedules, inbox_sensor
from yanswers_dag.defs.executor import build_executor
from yanswers_dag.defs.jobs import build_jobs
from yanswers_dag.home import Home
from yanswers_dag.settings import load_settings


def build_definitions(home: Home) -> dg.Definitions:
    settings = load_settings(home)
    raw_crawl: Any = fan_out.raw_crawl if settings.pipeline.celery_broker else intake.raw_crawl
    return dg.Definitions(
        assets=[
            intake.sources,
            intake.categories,
            raw_crawl,
            tables.warehouse,
            models.cascade,
            models.ranker_features,
            models.ranker,
            models.router,
            models.invitations,
            results.evaluation,
            results.report,
        ],
        jobs=build_jobs(home),
        sensors=[inbox_sensor],
        schedules=build_schedules(settings),
        executor=build_executor(settings.pipeline),
        # Only the steps that fan out pass values on, and workers share the home.
        resources={"io_manager": dg.FilesystemIOManager(base_dir=str(home.dagster / "storage"))},
    )
