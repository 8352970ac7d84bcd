"""One Delta table of the raw crawl, at one version, with the changes that are to be committed.

Polars writes the data files, and `deltalake` logs them. That lets one commit take a source of any
size in pieces, and gives every category a safe folder name. The log gets row counts and no other
statistics, since the least and greatest text of a file would outlive an erased post.
"""

import io
import json
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError
from deltalake.transaction import AddAction, PostCommitHookProperties, RemoveAction

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import flush_to_disk
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.manifest import beyond_repair
from yanswers_dag.store.schemas import SCHEMAS, among

# A partition is cut into files of about this size in memory, so that a change rewrites little.
FILE_BYTES = 16 << 20
# One by one, thousands of small files would each wait for the disk.
_FLUSHES_AT_ONCE = 32
_FEW_VALUES = 2_000
_DATA_FILE = re.compile(r"(.*/)?part-[0-9a-f]{16}\.parquet")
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


def row_bytes(frame: pl.DataFrame) -> pl.Series:
    """Roughly, in memory."""
    text = pl.sum_horizontal(pl.col(pl.String).str.len_bytes())
    return frame.select(size=text.cast(pl.Int64) + 16 * frame.width).to_series()


class StoredTable:
    def __init__(self, home: Home, name: str, version: int | None) -> None:
        self.schema, self.version = SCHEMAS[name], version
        self._home, self._folder = home, home.raw / name
        self._partition_by = ["category"] if "category" in self.schema else []
        # By path within the table's folder.
        self.files: dict[str, DataFile] = {}
        if version is not None:
            self._log = self._open(version)
            self.files = _files_of(self._log)
        self._logged = dict(self.files)
        self._written: list[str] = []
        self._appended: set[str] = set()
        self._small: set[str] = set()

    def paths(self, categories: Collection[str] | None = None) -> list[Path]:
        return [
            self._folder / name
            for name, file in sorted(self.files.items())
            if categories is None or file.category in categories
        ]

    def scan(self, paths: Iterable[Path | str] | None = None) -> pl.LazyFrame:
        """The rows, and the path of each row's `file`."""
        if not (chosen := list(map(str, self.paths() if paths is None else paths))):
            return pl.LazyFrame(schema={**self.schema, "file": pl.String})
        return pl.scan_parquet(
            chosen,
            schema=self.schema,
            glob=False,
            hive_partitioning=False,
            include_file_paths="file",
        )

    def find(
        self, column: str, values: pl.Series, paths: Iterable[str] | None = None
    ) -> pl.LazyFrame:
        """The rows that have one of these values."""
        if values.is_empty() or not self.files:
            return self.scan([])
        # A filter skips the text of other rows, but builds its set of values again for each file.
        if len(values) <= _FEW_VALUES:
            return self.scan(paths).filter(among(column, values))
        return self.scan(paths).join(values.to_frame(column).lazy(), on=column, how="semi")

    def append(self, rows: pl.DataFrame) -> None:
        """Adds rows in new files. Call `compact` after the last of them."""
        rows = rows.select(*self.schema)
        groups = rows.partition_by(self._partition_by) if self._partition_by else [rows]
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            list(pool.map(lambda group: self._write_files([group]), groups))

    def compact(self, superseded: pl.DataFrame) -> set[str | None]:
        """Drops rows, given by key and `file`, and gives the categories that lost or gained any.

        In each, the files that lose rows are written again along with the smallest one and the
        small new ones. So however many small commits a partition takes, its files stay few.
        """
        key = self.schema.names()[0]
        losing = {
            str(Path(file).relative_to(self._folder)): rows[key]
            for (file,), rows in superseded.partition_by("file", as_dict=True).items()
        }
        names = defaultdict(list)
        for name, file in sorted(self.files.items(), key=lambda item: item[1].size):
            names[file.category].append(name)

        def rewrite(category: str | None) -> None:
            smallest = [name for name in names[category] if name not in self._appended][:1]
            pooled = [n for n in names[category] if n in losing or n in self._small]
            pooled = list(dict.fromkeys(smallest + pooled))
            if len(pooled) > 1 or losing.keys() & pooled:
                self._write_files(kept(name) for name in pooled)

        def kept(name: str) -> pl.DataFrame:
            del self.files[name]
            ids = losing.get(name, superseded[key].clear())
            return self.scan([self._folder / name]).drop("file").filter(~among(key, ids)).collect()

        changed = {self.files[name].category for name in (*losing, *self._appended)}
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            list(pool.map(rewrite, changed))
        self._appended, self._small = set(), set()
        return changed

    def upsert(self, rows: pl.DataFrame, without: pl.Series | None = None) -> set[str | None]:
        """Stores these rows in place of those with their keys, and of those with keys `without`."""
        key = self.schema.names()[0]
        keys = rows[key] if without is None else pl.concat([rows[key], without])
        superseded = self.find(key, keys).select(key, "file").collect()
        self.append(rows)
        return self.compact(superseded)

    def _write_files(self, pieces: Iterable[pl.DataFrame]) -> None:
        rest = self.schema.to_frame()
        for piece in pieces:
            rest = pl.concat([rest, piece])
            *full, rest = list(_cut(rest)) or [rest]
            self._appended.update(map(self._write_file, full))
        if rest.height:
            self._appended.add(name := self._write_file(rest))
            if row_bytes(rest).sum() < FILE_BYTES / 2:
                self._small.add(name)

    def _write_file(self, rows: pl.DataFrame) -> str:
        category = rows["category"][0] if self._partition_by else None
        name = f"part-{uuid.uuid4().hex[:16]}.parquet"
        name = name if category is None else f"category={partition_key(category)}/{name}"
        content = io.BytesIO()  # Written by Python, for which a full disk is a plain OSError.
        rows.write_parquet(content, compression="lz4", statistics=False)
        self._written.append(name)
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        size = (self._folder / name).write_bytes(content.getbuffer())
        self.files[name] = DataFile(category, rows.height, size)
        return name

    @property
    def needs_commit(self) -> bool:
        return self.files != self._logged or not self._is_latest

    @property
    def _is_latest(self) -> bool:
        """Not so for a new table, or if a killed run left the log ahead of this version."""
        log = self._folder / "_delta_log"
        return self.version is not None and not (log / f"{self.version + 1:020}.json").exists()

    def commit(self, retention_hours: int) -> int:
        """Logs a version that has exactly this table's files, and gives its number."""
        written, self._written = self._written, []  # The log may name them now, so they stay.
        self._delete(name for name in written if name not in self.files)
        paths = [self._folder / name for name in written if name in self.files]
        with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
            list(pool.map(flush_to_disk, {*paths, *(path.parent for path in paths)}))
        if self.version is None:
            retention = {"delta.deletedFileRetentionDuration": f"interval {retention_hours} hours"}
            DeltaTable.create(
                self._folder,
                self.schema.to_frame().to_arrow().schema,
                mode="ignore",
                partition_by=self._partition_by,
                configuration=_PROPERTIES | retention,
            )
        if not self._is_latest:
            self._log = self._open()
            self._logged = _files_of(self._log)
        if actions := list(self._actions()):
            self._log.create_write_transaction(
                actions,
                "append",
                self._log.schema(),
                self._partition_by,
                post_commithook_properties=_NO_CHECKPOINT,
            )
            self._log.update_incremental()
        flush_to_disk(self._folder)
        self.version, self._logged = self._log.version(), dict(self.files)
        return self.version

    def _actions(self) -> Iterator[AddAction | RemoveAction]:
        now = int(time.time() * 1000)
        for name, file in (self._logged | self.files).items():
            values: dict[str, str | None] = dict.fromkeys(self._partition_by, file.category)
            if name not in self._logged:
                counts = json.dumps({"numRecords": file.rows})
                yield AddAction(name, file.size, values, now, True, counts)
            elif name not in self.files:
                yield RemoveAction(name, True, now, file.size, values)

    def discard(self) -> None:
        """Removes the files of a change that will not be committed."""
        self._delete(self._written)

    def vacuum(self, retention_hours: int) -> None:
        """Removes old files, and the log up to the checkpoint of the last vacuum.

        Vacuums must lie a retention apart: every version since that checkpoint is then kept.
        """
        table = self._open()
        unused = table.vacuum(retention_hours, enforce_retention_duration=False, full=True)
        self._delete(filter(_DATA_FILE.fullmatch, unused))  # Anything else is the user's.
        table.cleanup_metadata()
        table.create_checkpoint()

    def _delete(self, names: Iterable[str]) -> None:
        for path in [self._folder / name for name in names]:
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()

    def _open(self, version: int | None = None) -> DeltaTable:
        try:
            return DeltaTable(self._folder, version=version)
        except DeltaError as error:
            raise beyond_repair(self._home, f"{self._folder} is damaged ({error})") from None


def _files_of(table: DeltaTable) -> dict[str, DataFile]:
    return {
        add["path"]: DataFile(add.get("partition.category"), add["num_records"], add["size_bytes"])
        for add in pl.DataFrame(table.get_add_actions(flatten=True)).iter_rows(named=True)
    }


def _cut(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    start = 0
    for length in (row_bytes(rows).cum_sum() // FILE_BYTES).rle().struct.field("len"):
        yield rows.slice(start, length)
        start += length
