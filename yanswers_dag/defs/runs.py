"""Runs take turns on a home, by a file lock that the system frees when a run is killed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from filelock import FileLock, Timeout

from yanswers_dag.home import Home
from yanswers_dag.store.locks import waiting_for

# Tells this home's runs from others in an instance that is shared.
HOME_TAG = "yanswers/home"
# A run that says it holds the lock, while the lock is free, was killed.
HOLDS_LOCK_TAG = "yanswers/holds_lock"
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
# Far longer than a live run takes to reach a free lock, or to store its status after freeing it.
SECONDS_WITHOUT_LOCK = 600


def home_tag(home: Home) -> dict[str, str]:
    return {HOME_TAG: str(home.path)}


def last_runs(
    instance: dg.DagsterInstance, home: Home, tags: dict[str, str], limit: int = 1
) -> list[dg.RunRecord]:
    return list(instance.get_run_records(dg.RunsFilter(tags=home_tag(home) | tags), limit=limit))


def run_lock(home: Home) -> FileLock:
    home.create()
    return FileLock(home.builds / "run.lock")


@contextmanager
def taking_turn(instance: dg.DagsterInstance, home: Home, run_id: str) -> Iterator[None]:
    instance.add_run_tags(run_id, home_tag(home))
    with waiting_for(run_lock(home), "another run on this home"):
        instance.add_run_tags(run_id, {HOLDS_LOCK_TAG: "yes"})
        try:
            yield
        finally:
            instance.add_run_tags(run_id, {HOLDS_LOCK_TAG: "no"})


def is_busy(instance: dg.DagsterInstance, home: Home) -> bool:
    """Whether a run is under way. Marks killed runs as failed, so that they block nothing."""
    ours = dg.RunsFilter(statuses=UNFINISHED, tags=home_tag(home))
    if not instance.get_runs_count(ours):
        return False
    try:
        with run_lock(home).acquire(blocking=False):
            for record in filter(_was_killed, instance.get_run_records(ours)):
                instance.report_run_failed(record.dagster_run, "The run's process was killed.")
    except Timeout:
        return True
    return instance.get_runs_count(ours) > 0


def _was_killed(record: dg.RunRecord) -> bool:
    """Only meaningful while the lock is free."""
    run, silent = record.dagster_run, time.time() - record.update_timestamp.timestamp()
    is_overdue = run.status != dg.DagsterRunStatus.QUEUED and silent > SECONDS_WITHOUT_LOCK
    return run.tags.get(HOLDS_LOCK_TAG) == "yes" or is_overdue
