"""The raw crawl as readers see it: a snapshot that later merges do not disturb."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.store.manifest import FORMAT, FORMAT_1_FILES, manifest_json, read_manifest

if TYPE_CHECKING:
    import polars as pl

    from yanswers_dag.store.table import StoredTable


def check_format(home: Home) -> None:
    """Refuses a home that a newer version wrote, and upgrades one that an older version wrote."""
    if manifest_json(home)["format"] < FORMAT or any(home.raw.glob(f"index/{FORMAT_1_FILES}")):
        from yanswers_dag.store.upgrade import upgrade

        upgrade(home)


class RawCrawl:
    """Ids are unique and every answer has its question. Rows come in no set order.

    The attributes are cheap. Only the methods open a table, or import Polars.
    """

    def __init__(self, home: Home) -> None:
        check_format(home)
        manifest = read_manifest(home)
        self.revision = manifest.revision
        self.fingerprint = manifest.fingerprint
        self.community = manifest.community
        self.made_up = manifest.made_up
        self.demo_ended_at = manifest.demo_ended_at
        self.sources = manifest.sources
        self.files_read = manifest.files
        self.checkpoints = manifest.checkpoints
        # By partition key.
        self.categories = manifest.categories
        self.category_names = manifest.category_names
        # Those that a real source would add to: it replaces the demo's.
        self.real_categories = {} if manifest.made_up else manifest.categories
        self._home = home
        self._versions = manifest.versions
        self._tables: dict[str, StoredTable] = {}

    def require_community(self) -> "RawCrawl":
        """Itself, unless nothing has been stored yet."""
        if not self.revision:
            home = self._home
            raise YanswersError(
                f"{home.path} holds no community yet. Start with: {home.command('run SOURCE')}"
            )
        return self

    def table(self, name: str) -> "StoredTable":
        from yanswers_dag.store.table import StoredTable

        if name not in self._tables:
            self._tables[name] = StoredTable(self._home, name, self._versions.get(name))
        return self._tables[name]

    def paths(self, table: str, keys: Iterable[str] | None = None) -> list[Path]:
        """The table's Parquet files. A key that names no category has none."""
        known = self.categories
        names = None if keys is None else {known[key].name for key in keys if key in known}
        return self.table(table).paths(names)

    def questions(self, keys: Iterable[str] | None = None) -> "pl.LazyFrame":
        """The table's columns, and the `revision` in which each row last changed."""
        return self.table("questions").scan(self.paths("questions", keys)).drop("file")

    def answers(self, keys: Iterable[str] | None = None) -> "pl.LazyFrame":
        return self.table("answers").scan(self.paths("answers", keys)).drop("file", "category")

    def changed_since(self, revision: int) -> "tuple[pl.LazyFrame, pl.LazyFrame]":
        """The questions and answers that later revisions added or changed, but no deleted one."""
        import polars as pl

        is_later = pl.col("revision") > revision
        return self.questions().filter(is_later), self.answers().filter(is_later)

    def people(self) -> "pl.LazyFrame":
        """Everyone who has posted, and any other account that is known not to be active."""
        import polars as pl

        return (
            self.table("people")
            .scan()
            .drop("file", "named_at", "seen_at")
            .with_columns(pl.col("status").fill_null("active"), pl.col("staff").fill_null(False))
        )
