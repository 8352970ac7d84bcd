"""Keeps Dagster's run history short. It touches only this home's runs."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import dagster as dg

from yanswers_dag.defs.instance import instance_folder, open_instance
from yanswers_dag.defs.runs import home_tag
from yanswers_dag.home import Home

FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
# A long history is worked off over several runs, so that none of them is held up.
RUNS_AT_ONCE = 100


def prune_history(instance: dg.DagsterInstance, home: Home, days: float) -> None:
    """An old run stays if it is the last to have materialized some asset."""
    before = datetime.now(UTC) - timedelta(days=days)
    old = dg.RunsFilter(statuses=FINISHED, tags=home_tag(home), updated_before=before)
    if runs := instance.get_run_ids(old, limit=RUNS_AT_ONCE):
        latest = {record.asset_entry.last_run_id for record in instance.get_asset_records()}
        for run_id in set(runs) - latest:
            _delete(instance, home, run_id)


def erase_history(home: Home) -> None:
    """Deletes all of it, since metadata and logs may hold any person's name or words."""
    # Earlier runs may have been made without DAGSTER_HOME. The instance in use is opened last.
    for folder in dict.fromkeys([home.dagster, instance_folder(home)]):
        with open_instance(home, folder) as instance:
            # The home's own instance also has the runs from before it was moved or copied.
            ours = None if folder == home.dagster else dg.RunsFilter(tags=home_tag(home))
            runs = set(instance.get_run_ids(ours))
            # The instance keeps a copy of each asset's last event beside the run's own.
            assets = (record.asset_entry for record in instance.get_asset_records())
            instance.wipe_assets([one.asset_key for one in assets if one.last_run_id in runs])
            for run_id in runs:
                _delete(instance, home, run_id)
    # SQLite leaves deleted rows in free pages and in its log.
    for path in home.dagster.rglob("*.db"):
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _delete(instance: dg.DagsterInstance, home: Home, run_id: str) -> None:
    instance.delete_run(run_id)
    shutil.rmtree(home.dagster / "storage" / run_id, ignore_errors=True)
