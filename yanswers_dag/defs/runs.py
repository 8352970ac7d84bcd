"""Runs take turns on a home, by a file lock that the system frees when a run is killed."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from filelock import FileLock, Timeout

from yanswers_dag.home import Home

logger = logging.getLogger(__name__)

# Tells this home's runs from others in an instance that is shared.
HOME_TAG = "yanswers/home"
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
# Longer than a live run ever takes to reach the lock, from its start and from its launch.
SECONDS_FROM_START, SECONDS_FROM_LAUNCH = 15, 600


def home_tag(home: Home) -> dict[str, str]:
    return {HOME_TAG: str(home.path)}


def _lock(home: Home) -> FileLock:
    return FileLock(home.builds / "run.lock")


@contextmanager
def taking_turn(instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Both executors run inside this, so it holds however a run was started."""
    home = Home.find()
    instance.add_run_tags(run_id, home_tag(home))
    lock = _lock(home)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logger.info("Another run is at work on this home. Waiting for it to end.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _was_killed(record: dg.RunRecord) -> bool:
    """Only true of a run that does not hold the lock and is not waiting for it."""
    if record.start_time:
        return time.time() - record.start_time > SECONDS_FROM_START
    waited = time.time() - record.update_timestamp.timestamp()
    return record.dagster_run.status != dg.DagsterRunStatus.QUEUED and waited > SECONDS_FROM_LAUNCH


def is_busy(instance: dg.DagsterInstance, home: Home) -> bool:
    """Whether a run is under way. Marks killed runs as failed, so that they block nothing."""
    ours = dg.RunsFilter(statuses=UNFINISHED, tags=home_tag(home))
    if not instance.get_runs_count(ours):
        return False
    try:
        with _lock(home).acquire(blocking=False):
            for record in filter(_was_killed, instance.get_run_records(ours)):
                instance.report_run_failed(record.dagster_run, "The run's process was killed.")
    except Timeout:
        return True
    return instance.get_runs_count(ours) > 0
