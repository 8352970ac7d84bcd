"""File locks, which the system frees however their process ends."""

import logging
from contextlib import AbstractContextManager

from filelock import BaseFileLock, Timeout

log = logging.getLogger(__name__)


def waiting_for(lock: BaseFileLock, holder: str) -> AbstractContextManager[object]:
    """Takes the lock. If that takes over a second, the log says who is being waited for."""
    try:
        return lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for %s to finish", holder)
        return lock.acquire()
