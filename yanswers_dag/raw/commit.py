"""Changes to the raw crawl that happen wholly or not at all, one writer at a time."""

import io
import logging
import re
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import drafts_of, flush_to_disk
from yanswers_dag.store.manifest import (
    TABLES,
    Manifest,
    Part,
    beyond_repair,
    manifest_path,
    read_manifest,
    write_manifest,
)

if TYPE_CHECKING:
    import polars as pl

    from yanswers_dag.store.layout import Layout

# How long a snapshot stays readable after a later commit has replaced its files.
GRACE_SECONDS = 3600
# One by one, thousands of small files would each wait for the disk.
_FLUSHES_AT_ONCE = 32
_FOLDERS = (*TABLES, "index")
_OUR_FILE = re.compile(r".+\.[0-9a-f]{12}\.parquet")

log = logging.getLogger(__name__)


class Commit:
    """New files under new names, and the manifest that will point to them."""

    def __init__(self, home: Home, before: Manifest) -> None:
        self.home = home
        self.manifest = replace(
            before,
            sources=list(before.sources),
            files=dict(before.files),
            checkpoints=dict(before.checkpoints),
            parts=dict(before.parts),
            index=deepcopy(before.index),
        )
        # The revision that the raw crawl will have if any post changes.
        self.revision = before.revision + 1
        self._before = before
        self._written: list[Path] = []

    @staticmethod
    def new_file_name(stem: str) -> str:
        return f"{stem}.{uuid.uuid4().hex[:12]}.parquet"

    def scan(self, layout: "Layout", parts: list[Part]) -> "pl.LazyFrame":
        return layout.scan([self.home.raw / layout.table / part.file for part in parts])

    def write(self, name: str, frame: "pl.DataFrame") -> None:
        content = io.BytesIO()  # Written by Python, for which a full disk is a plain OSError.
        frame.write_parquet(content, compression="lz4", statistics=False)
        path = self.home.raw / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.getbuffer())
        self._written.append(path)

    def finish(self) -> None:
        before, after = self._before, self.manifest
        if after == before:
            return
        if after.parts != before.parts:
            after.revision, after.fingerprint = self.revision, uuid.uuid4().hex[:16]
            after.community = after.community or after.fingerprint
        replaced = before.files_in_use() - after.files_in_use()
        after.retired = _in_grace(before) | dict.fromkeys(sorted(replaced), time.time())
        folders = {self.home.raw, *(path.parent for path in self._written)}
        with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
            list(pool.map(flush_to_disk, [*self._written, *folders]))
        write_manifest(self.home, after)


def _in_grace(manifest: Manifest) -> dict[str, float]:
    since = time.time() - GRACE_SECONDS
    return {name: when for name, when in manifest.retired.items() if when > since}


def _files_on_disk(home: Home) -> set[str]:
    folders = (folder for name in _FOLDERS if (folder := home.raw / name).is_dir())
    return {
        f"{folder.name}/{path.name}"
        for folder in folders
        for path in folder.iterdir()
        if _OUR_FILE.fullmatch(path.name)
    }


def _sweep(home: Home, manifest: Manifest) -> None:
    """Removes replaced files once their grace is over, and whatever a stopped run left."""
    on_disk, in_use = _files_on_disk(home), manifest.files_in_use()
    if missing := in_use - on_disk:
        raise beyond_repair(home, f"{home.raw / min(missing)} is missing")
    for name in on_disk - in_use - _in_grace(manifest).keys():
        (home.raw / name).unlink()
    for draft in drafts_of(manifest_path(home)):
        draft.unlink()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another run to finish storing its posts")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def committing(home: Home) -> Iterator[Commit]:
    """Commits on leaving. After an error the home is as it was, or absent if it was absent."""
    read_manifest(home)  # A newer home is refused before even a lock file is put in it.
    created = [folder for folder in (home.raw, *home.raw.parents) if not folder.exists()]
    lock_file = home.raw / "merge.lock"
    home.raw.mkdir(parents=True, exist_ok=True)
    with _locked(lock_file):
        is_first = not manifest_path(home).exists()
        if is_first and _files_on_disk(home):
            raise beyond_repair(home, f"{manifest_path(home)} is missing")
        try:
            if is_first:
                # Posts never lie here without a manifest, so a lost one cannot pass for a new home.
                write_manifest(home, Manifest())
            before = read_manifest(home)
            _sweep(home, before)
            commit = Commit(home, before)
            yield commit
            commit.finish()
        except BaseException:
            # Go by what is on disk: an interrupt may have come just after the commit.
            stored = read_manifest(home)
            _sweep(home, stored)
            if is_first and stored == Manifest():
                manifest_path(home).unlink(missing_ok=True)
                lock_file.unlink(missing_ok=True)
                for folder in (*(home.raw / name for name in _FOLDERS), *created):
                    with suppress(OSError):
                        folder.rmdir()
            raise


def tidy(home: Home) -> None:
    """Clears old files away without merging anything."""
    if manifest_path(home).exists():
        with committing(home):
            pass
