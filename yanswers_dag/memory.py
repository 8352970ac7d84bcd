"""Keeps one stage's memory from adding to the next one's peak."""

import ctypes
import platform


def release_freed_memory() -> None:
    """glibc keeps what is freed, where other threads, DuckDB and Polars cannot use it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
