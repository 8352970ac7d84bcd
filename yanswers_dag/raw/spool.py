"""Frames set aside for later: in memory while they are few, then in a file."""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path

import polars as pl

from yanswers_dag.store.delta import row_bytes

MEMORY_BYTES = 256 << 20
# Gives a frame back, once, and lets go of it.
Kept = Callable[[], pl.DataFrame]


class Spool:
    """The file has no name, so nothing is left of it however the process ends."""

    def __init__(self, near: Path) -> None:
        # The system's temporary folder is often small, or is itself memory.
        self._folder = next(folder for folder in (near, *near.parents) if folder.is_dir())
        self._file: io.BufferedRandom | None = None
        self._held = 0

    def keep(self, frame: pl.DataFrame) -> Kept:
        size = int(row_bytes(frame).sum())
        if self._held + size > MEMORY_BYTES:
            return self._spill(frame)
        self._held += size
        held = [frame]

        def give_back() -> pl.DataFrame:
            self._held -= size
            return held.pop()

        return give_back

    def _spill(self, frame: pl.DataFrame) -> Kept:
        file = self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        start = file.seek(0, io.SEEK_END)
        frame.write_ipc(file)
        length = file.seek(0, io.SEEK_END) - start

        def read_back() -> pl.DataFrame:
            file.seek(start)
            return pl.read_ipc(file.read(length))

        return read_back

    def close(self) -> None:
        if self._file:
            self._file.close()
