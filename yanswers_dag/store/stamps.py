"""Tells that a file has changed without reading it."""

from pathlib import Path


def stamp_of(path: Path) -> list[int]:
    """Empty if there is no such file. A copy may keep the `mtime`, but never the `ctime`."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
