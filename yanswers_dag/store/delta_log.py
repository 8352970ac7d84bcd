"""The Delta log of one table: which data files make up each version.

It gets row counts and no other statistics, since the least and greatest text of a file would
outlive an erased post.
"""

import json
import time
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, PostCommitHookProperties, RemoveAction

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import flush_to_disk
from yanswers_dag.store.manifest import beyond_repair
from yanswers_dag.store.schemas import SCHEMAS

# `vacuum` makes the checkpoints and drops old log entries, once no reader can need them.
_PROPERTIES = {
    "delta.logRetentionDuration": "interval 0 seconds",
    "delta.enableExpiredLogCleanup": "false",
}
_NO_CHECKPOINT = PostCommitHookProperties(create_checkpoint=False)


class DataFile(NamedTuple):
    category: str | None
    rows: int
    size: int


class DeltaLog:
    def __init__(self, home: Home, name: str, version: int | None) -> None:
        self._home, self._folder, self._schema = home, home.raw / name, SCHEMAS[name]
        self.partition_by = ["category"] if "category" in self._schema else []
        self._version = version
        # Those of this version, by path within the table's folder.
        self.files: dict[str, DataFile] = {}
        if version is not None:
            self._load(version)

    @property
    def is_latest(self) -> bool:
        """Not so for a new table, or if a killed run left the log ahead of this version."""
        log = self._folder / "_delta_log"
        return self._version is not None and not (log / f"{self._version + 1:020}.json").exists()

    def commit(self, files: dict[str, DataFile], retention_hours: int) -> int:
        """Logs a version that has exactly these files, and gives its number."""
        if self._version is None:
            retention = {"delta.deletedFileRetentionDuration": f"interval {retention_hours} hours"}
            DeltaTable.create(
                self._folder,
                self._schema.to_frame().to_arrow().schema,
                mode="ignore",
                partition_by=self.partition_by,
                configuration=_PROPERTIES | retention,
            )
        if not self.is_latest:
            self._load(None)
        if actions := list(self._actions(files)):
            self._table.create_write_transaction(
                actions,
                "append",
                self._table.schema(),
                self.partition_by,
                post_commithook_properties=_NO_CHECKPOINT,
            )
            self._table.update_incremental()
        flush_to_disk(self._folder)
        self._version, self.files = self._table.version(), dict(files)
        return self._version

    def vacuum(self, retention_hours: int) -> list[str]:
        """Drops the log up to the last vacuum's checkpoint, and gives the files that can go.

        Vacuums must lie a retention apart: every version since that checkpoint is then kept.
        """
        unused = self._table.vacuum(retention_hours, enforce_retention_duration=False, full=True)
        self._table.cleanup_metadata()
        self._table.create_checkpoint()
        return unused

    def _load(self, version: int | None) -> None:
        try:
            self._table = DeltaTable(self._folder, version=version)
        except DeltaError as error:
            raise beyond_repair(self._home, f"{self._folder} is damaged ({error})") from None
        adds = pl.DataFrame(self._table.get_add_actions(flatten=True)).iter_rows(named=True)
        self.files = {
            a["path"]: DataFile(a.get("partition.category"), a["num_records"], a["size_bytes"])
            for a in adds
        }

    def _actions(self, files: dict[str, DataFile]) -> Iterator[AddAction | RemoveAction]:
        now = int(time.time() * 1000)
        for name, file in (self.files | files).items():
            values: dict[str, str | None] = dict.fromkeys(self.partition_by, file.category)
            if name not in self.files:
                counts = json.dumps({"numRecords": file.rows})
                yield AddAction(name, file.size, values, now, True, counts)
            elif name not in files:
                yield RemoveAction(name, True, now, file.size, values)
