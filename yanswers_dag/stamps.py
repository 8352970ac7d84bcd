"""Tells that a file has changed, without reading it."""

import stat
from contextlib import suppress
from pathlib import Path


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """None for a missing file. A broken link is not missing: whoever reads it must fail."""
    status = None
    with suppress(FileNotFoundError):
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            status = path.stat()
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
