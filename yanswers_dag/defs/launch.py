"""Runs the `refresh` job, or a part of it, for the command line, and hands back plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import dagster as dg
from sqlalchemy.exc import DBAPIError

from yanswers_dag.defs.assembly import build_definitions
from yanswers_dag.defs.instance import open_instance
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.store.builds import Summary

# Dagster's own lines are kept in the run's log, and the terminal shows only the product's.
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass(frozen=True)
class Refreshed:
    # The metadata of each asset as a whole.
    assets: dict[str, Summary]
    warnings: list[str]


def refresh(
    home: Home, configs: dict[str, Any] | None = None, only: Sequence[str] = ()
) -> Refreshed:
    """`configs` are by asset. `only` names the assets to materialize, if not all."""
    refresh_job.cache_clear()  # The settings may have changed since the last call.
    job = dg.build_reconstructable_job(__name__, refresh_job.__name__, (str(home.path),))
    config = QUIET | {"ops": {name: {"config": each} for name, each in (configs or {}).items()}}
    selection = [dg.AssetKey(name) for name in only] or None
    try:
        with open_instance(home) as instance:
            result = dg.execute_job(job, instance, config, asset_selection=selection)
    except DBAPIError as error:
        raise YanswersError(f"Dagster's run history cannot be written: {error.orig}") from None
    # A fault of the run as a whole says more than the steps that it cut short.
    failures = result.filter_events(
        lambda event: event.is_run_failure and not event.job_failure_data.first_step_failure_event
    )
    if failures := failures or result.get_step_failure_events():
        raise _fault(failures[0], result.run_id)
    made = [event.materialization for event in result.get_asset_materialization_events()]
    checks = result.get_asset_check_evaluations()
    return Refreshed(
        assets={
            one.asset_key.to_user_string(): {name: v.value for name, v in one.metadata.items()}
            for one in made
            if one.partition is None
        },
        warnings=[
            f"{check.check_name}: {check.description}" for check in checks if not check.passed
        ],
    )


@lru_cache(maxsize=1)  # Dagster asks for it four times in each run.
def refresh_job(path: str) -> dg.JobDefinition:
    return build_definitions(path).resolve_job_def("refresh")


def _fault(failure: dg.DagsterEvent, run_id: str) -> BaseException:
    error = failure.event_specific_data.error  # type: ignore[union-attr]
    if failure.is_step_failure and (told := failure.step_failure_data.user_failure_data):
        return YanswersError(told.description)
    if error and error.cls_name == "DagsterExecutionInterruptedError":
        return KeyboardInterrupt()
    if error and error.cls_name == YanswersError.__name__:
        return YanswersError(error.message.partition(": ")[2].strip())
    step = f" at {failure.step_key}" if failure.step_key else ""
    cause = (error.cause or error).message.strip() if error else failure.message
    return YanswersError(
        f"The run failed{step}. {cause}\nRouting goes on from the last good build. "
        f"`yanswers ui` shows the log of run {run_id}."
    )
