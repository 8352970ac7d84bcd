"""One Delta table of the raw crawl, with the changes that are to be committed.

PyArrow writes the data files, and `deltalake` logs them. That lets one commit take a source of any
size in pieces, and gives every category a safe folder name.
"""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import flush_to_disk
from yanswers_dag.store.delta_log import DataFile
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.schemas import among
from yanswers_dag.store.table import StoredTable

# A partition is cut into files of about this size in memory, so that a change rewrites little.
FILE_BYTES = 16 << 20
# One by one, thousands of small files would each wait for the disk.
_FLUSHES_AT_ONCE = 32
# Only these columns get a dictionary. Trying one on the others would only cost time.
_REPETITIVE = ["category", "revision", "seen_at", "stated", "status", "tags.list.element"]
_DATA_FILE = re.compile(r"(.*/)?part-[0-9a-f]{16}\.parquet")


class ChangingTable(StoredTable):
    def __init__(self, home: Home, name: str, version: int | None) -> None:
        super().__init__(home, name, version)
        # Of this change: every file written, those since the last `compact`, and its small ones.
        self._written: list[str] = []
        self._appended: set[str] = set()
        self._small: set[str] = set()

    def append(self, rows: pl.DataFrame) -> None:
        """Adds rows in new files. Call `compact` after the last of them."""
        rows = rows.select(*self.schema)
        groups = rows.partition_by(self._log.partition_by) if self._log.partition_by else [rows]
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
            shrinking = [name for name in names[category] if name in losing]
            whole = {*smallest, *self._small.intersection(names[category])} - losing.keys()
            if shrinking or len(whole) > 1:
                self._write_files(chain([take(sorted(whole))], map(kept, shrinking)))

        def take(taken: list[str]) -> pl.DataFrame:
            for name in taken:
                del self.files[name]
            return self.scan(self._folder / name for name in taken).drop("file").collect()

        def kept(name: str) -> pl.DataFrame:
            return take([name]).filter(~among(key, losing[name]))

        changed = {self.files[name].category for name in (*losing, *self._appended)}
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            list(pool.map(rewrite, changed))
        self._appended, self._small = set(), set()
        return changed

    def upsert(self, rows: pl.DataFrame, without: pl.Series | None = None) -> None:
        """Stores these rows in place of those with their keys, and of those with keys `without`."""
        key = self.schema.names()[0]
        keys = rows[key] if without is None else pl.concat([rows[key], without])
        superseded = self.find(key, keys).select(key, "file").collect()
        self.append(rows)
        self.compact(superseded)

    def _write_files(self, pieces: Iterable[pl.DataFrame]) -> None:
        rest, per_file = None, 1
        for piece in filter(len, pieces):
            rest = piece if rest is None else pl.concat([rest, piece])
            row_bytes = int(rest.estimated_size()) // rest.height + 16 * rest.width
            *full, rest = rest.iter_slices(per_file := max(1, FILE_BYTES // row_bytes))
            self._appended.update(map(self._write_file, full))
        if rest is not None:
            self._appended.add(name := self._write_file(rest))
            if rest.height < per_file / 2:
                self._small.add(name)

    def _write_file(self, rows: pl.DataFrame) -> str:
        category = rows["category"][0] if self._log.partition_by else None
        name = f"part-{uuid.uuid4().hex[:16]}.parquet"
        name = name if category is None else f"category={partition_key(category)}/{name}"
        self._written.append(name)
        (path := self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            pq.write_table(
                rows.to_arrow(compat_level=pl.CompatLevel.newest()),
                file,
                compression="lz4",
                use_dictionary=_REPETITIVE,
                write_statistics=False,
                store_schema=False,
            )
            size = file.tell()
        self.files[name] = DataFile(category, rows.height, size)
        return name

    @property
    def needs_commit(self) -> bool:
        return self.files != self._log.files or not self._log.is_latest

    def commit(self, retention_hours: int) -> int:
        """Logs a version that has exactly this table's files, and gives its number."""
        written, self._written = self._written, []  # The log may name them now, so they stay.
        self._delete(name for name in written if name not in self.files)
        paths = [self._folder / name for name in written if name in self.files]
        with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:
            list(pool.map(flush_to_disk, {*paths, *(path.parent for path in paths)}))
        return self._log.commit(self.files, retention_hours)

    def discard(self) -> None:
        """Removes the files of a change that will not be committed."""
        self._delete(self._written)

    def vacuum(self, retention_hours: int) -> None:
        """Files that are not named like ours are the user's, and stay."""
        self._delete(filter(_DATA_FILE.fullmatch, self._log.vacuum(retention_hours)))

    def _delete(self, names: Iterable[str]) -> None:
        for path in [self._folder / name for name in names]:
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()
