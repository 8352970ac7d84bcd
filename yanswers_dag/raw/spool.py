"""Frames set aside for later: in memory while they are few, then in a file."""

import io
import tempfile
from pathlib import Path
from typing import Protocol

import polars as pl

MEMORY_BYTES = 384 << 20


class Kept(Protocol):
    def __call__(self, *, peek: bool = False) -> pl.DataFrame:
        """Gives the frame back and lets go of it, unless this is only a `peek`."""


class Spool:
    """The file has no name, so nothing is left of it however the process ends."""

    def __init__(self, near: Path) -> None:
        # The system's temporary folder is often small, or is itself memory.
        self._folder = next(folder for folder in (near, *near.parents) if folder.is_dir())
        self._file: io.BufferedRandom | None = None
        self._held = 0

    def keep(self, frame: pl.DataFrame, size: int) -> Kept:
        if self._held + size > MEMORY_BYTES:
            return self._spill(frame)
        self._held += size
        held = [frame]

        def give_back(*, peek: bool = False) -> pl.DataFrame:
            if peek:
                return held[0]
            self._held -= size
            return held.pop()

        return give_back

    def _spill(self, frame: pl.DataFrame) -> Kept:
        file = self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        start = file.seek(0, io.SEEK_END)
        frame.write_ipc(file)
        length = file.seek(0, io.SEEK_END) - start

        def read_back(*, peek: bool = False) -> pl.DataFrame:
            file.seek(start)
            return pl.read_ipc(file.read(length))

        return read_back

    def close(self) -> None:
        if self._file:
            self._file.close()
