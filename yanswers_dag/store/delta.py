"""One Delta table of the raw crawl, at one version, with the changes that are to be committed.

Polars writes the data files, and `deltalake` logs them. That lets one commit take a source of any
size in pieces, and gives every category a safe folder name.
"""

import io
import re
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import polars as pl

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import flush_to_disk
from yanswers_dag.store.delta_log import DataFile, DeltaLog
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.schemas import SCHEMAS, among

# A partition is cut into files of about this size in memory, so that a change rewrites little.
FILE_BYTES = 16 << 20
# One by one, thousands of small files would each wait for the disk.
_FLUSHES_AT_ONCE = 32
_FEW_VALUES = 2_000
_DATA_FILE = re.compile(r"(.*/)?part-[0-9a-f]{16}\.parquet")


def row_bytes(frame: pl.DataFrame) -> pl.Series:
    """Roughly, in memory."""
    text = pl.sum_horizontal(pl.col(pl.String).str.len_bytes())
    return frame.select(size=text.cast(pl.Int64) + 16 * frame.width).to_series()


class StoredTable:
    def __init__(self, home: Home, name: str, version: int | None) -> None:
        self.schema, self._folder = SCHEMAS[name], home.raw / name
        self._log = DeltaLog(home, name, version)
        self._partition_by = self._log.partition_by
        # By path within the table's folder.
        self.files = dict(self._log.files)
        # Of this change: every file written, those since the last `compact`, and its small ones.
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


def _cut(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    start = 0
    for length in (row_bytes(rows).cum_sum() // FILE_BYTES).rle().struct.field("len"):
        yield rows.slice(start, length)
        start += length
