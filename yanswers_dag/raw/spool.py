"""Frames set aside for later: in memory while they are few, then in a file."""

import io
import mmap
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path

import polars as pl
import pyarrow as pa

MEMORY_BYTES = 600 << 20
# Arrow reads a frame in place only if it starts at a multiple of this.
_ALIGNMENT = 64
# A frame, or its place in the file.
Kept = pl.DataFrame | slice


class Spool:
    """The file has no name, so nothing is left of it however the process ends."""

    def __init__(self, near: Path) -> None:
        # The system's temporary folder is often small, or is itself memory.
        self._folder = next(folder for folder in (near, *near.parents) if folder.is_dir())
        self._file: io.BufferedRandom | None = None
        self._lock = threading.Lock()
        self._bytes = 0

    def keep(self, frame: pl.DataFrame, size: int) -> Kept:
        self._bytes += size
        return self._write(frame) if self._bytes > MEMORY_BYTES else frame

    def keep_part(self, part: pl.DataFrame, whole: Kept) -> Kept:
        """Rows of a frame that is in memory share its text, so they take no more room there."""
        return self._write(part) if isinstance(whole, slice) else part

    def read(self, kept: Iterable[Kept]) -> list[pl.DataFrame]:
        """The file is mapped, since to copy from it would cost as much as writing it did."""
        with self._lock:
            file = self._file
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file else b""
        data = pa.py_buffer(mapped)
        return [
            pl.DataFrame(pa.ipc.open_file(data[k]).read_all()) if isinstance(k, slice) else k
            for k in kept
        ]

    def _write(self, frame: pl.DataFrame) -> slice:
        with self._lock:
            file = self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            start = file.seek(-file.tell() % _ALIGNMENT, io.SEEK_END)
            frame.write_ipc(file)
            return slice(start, file.seek(0, io.SEEK_END))

    def close(self) -> None:
        if self._file:
            self._file.close()
