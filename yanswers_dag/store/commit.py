"""Changes to the raw crawl that happen wholly or not at all, one writer at a time."""

import shutil
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from filelock import FileLock

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import drafts_of
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.locks import waiting_for
from yanswers_dag.store.manifest import (
    Manifest,
    StoredCategory,
    beyond_repair,
    manifest_path,
    read_manifest,
    write_manifest,
)

# A snapshot stays readable for at least this long after a later commit has replaced its files.
RETENTION_HOURS = 1
_HOUR = 3600
_LOCK_FILE = "merge.lock"


class Commit:
    """The manifest and the tables as they will be. Nobody else sees them until `finish`."""

    def __init__(self, home: Home) -> None:
        # A run with nothing new asks only whether a vacuum is due, and needs no Polars for that.
        from yanswers_dag.store.delta import ChangingTable
        from yanswers_dag.store.schemas import SCHEMAS

        self.home, self.manifest = home, read_manifest(home)
        self._before = deepcopy(self.manifest)
        self.tables = {
            name: ChangingTable(home, name, self.manifest.versions.get(name)) for name in SCHEMAS
        }
        for path in (path for table in self.tables.values() for path in table.paths()):
            if not path.exists():
                raise beyond_repair(home, f"{path} is missing")
        # The revision that the raw crawl will have if any post or person changes.
        self.revision = self.manifest.revision + 1

    def mark_changed(self, categories: set[str | None]) -> None:
        """Notes that a person changed, or posts in these categories."""
        manifest = self.manifest
        manifest.revision, manifest.fingerprint = self.revision, uuid.uuid4().hex[:16]
        manifest.community = manifest.community or manifest.fingerprint
        self.count_posts(categories)

    def count_posts(self, changed: set[str | None]) -> None:
        questions, answers = Counter[str | None](), Counter[str | None]()
        for rows, table in (questions, "questions"), (answers, "answers"):
            for file in self.tables[table].files.values():
                rows[file.category] += file.rows
        known = {category.name: category for category in self.manifest.categories.values()}
        for name in filter(None, changed):
            known[name] = StoredCategory(
                name, questions[name], answers[name], uuid.uuid4().hex[:16]
            )
        self.manifest.categories = {
            partition_key(name): known[name] for name in sorted(known) if questions[name]
        }

    def finish(self) -> None:
        manifest = self.manifest
        for name, table in self.tables.items():
            if table.needs_commit:
                manifest.versions[name] = table.commit(RETENTION_HOURS)
                manifest.written_at = time.time()
        manifest.vacuumed_at = manifest.vacuumed_at or time.time()
        if manifest != self._before:
            write_manifest(self.home, manifest)
            self._before = deepcopy(manifest)

    def vacuum(self, retention_hours: int) -> None:
        """Commits, and then removes what was replaced longer ago than the retention."""
        self.manifest.vacuumed_at = time.time()
        self.finish()
        for table in self.tables.values():
            table.vacuum(retention_hours)
        for draft in drafts_of(manifest_path(self.home)):
            draft.unlink()


def _is_vacuum_due(manifest: Manifest) -> bool:
    retention = RETENTION_HOURS * _HOUR
    has_old_files = manifest.written_at > manifest.vacuumed_at - retention
    return (
        bool(manifest.versions) and has_old_files and time.time() > manifest.vacuumed_at + retention
    )


def locked(home: Home) -> AbstractContextManager[object]:
    return waiting_for(FileLock(home.raw / _LOCK_FILE), "another run that is storing posts")


@contextmanager
def committing(home: Home) -> Iterator[Commit]:
    """Commits on leaving. After an error the home is as it was, or absent if it was absent."""
    created = [folder for folder in (home.raw, *home.raw.parents) if not folder.exists()]
    home.create()
    home.raw.mkdir(exist_ok=True)
    with locked(home):
        is_first = not manifest_path(home).exists()
        if is_first and any(home.raw.rglob("*.parquet")):
            raise beyond_repair(home, f"{manifest_path(home)} is missing")
        commit = Commit(home)
        try:
            if is_first:
                # Posts never lie here without a manifest, so a lost one cannot pass for a new home.
                write_manifest(home, Manifest())
            yield commit
            commit.finish()
        except BaseException:
            for table in commit.tables.values():
                table.discard()
            # Go by what is on disk: an interrupt may have come just after the commit.
            if is_first and read_manifest(home) == Manifest():
                _unmake(home, list(commit.tables), created)
            raise
        if _is_vacuum_due(commit.manifest):
            commit.vacuum(RETENTION_HOURS)


def _unmake(home: Home, tables: list[str], created: list[Path]) -> None:
    for name in tables:
        shutil.rmtree(home.raw / name, ignore_errors=True)
    manifest_path(home).unlink(missing_ok=True)
    (home.raw / _LOCK_FILE).unlink(missing_ok=True)
    for folder in created:
        with suppress(OSError):
            folder.rmdir()


def vacuum_if_due(home: Home) -> None:
    if _is_vacuum_due(read_manifest(home)):
        with committing(home):
            pass
