"""The raw crawl as readers see it: a snapshot that later merges do not disturb."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from yanswers_dag.home import Home
from yanswers_dag.store.builds import fingerprint_of
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.manifest import Part, read_manifest

if TYPE_CHECKING:
    import polars as pl


def check_format(home: Home) -> None:
    """Refuses a home that a newer version wrote."""
    read_manifest(home)


@dataclass(frozen=True)
class Category:
    name: str
    parts: tuple[Part, ...]

    @property
    def fingerprint(self) -> str:
        return fingerprint_of([part.file for part in self.parts])

    @property
    def questions(self) -> int:
        return sum(part.questions for part in self.parts)

    @property
    def answers(self) -> int:
        return sum(part.answers for part in self.parts)


class RawCrawl:
    """Ids are unique and every answer has its question. Rows come in no set order."""

    def __init__(self, home: Home) -> None:
        manifest = read_manifest(home)
        self.revision = manifest.revision
        self.fingerprint = manifest.fingerprint
        self.community = manifest.community
        self.made_up = manifest.made_up
        self.demo_ended_at = manifest.demo_ended_at
        self.sources = manifest.sources
        self.files_read = manifest.files
        self.checkpoints = manifest.checkpoints
        self._home = home
        self._parts = manifest.parts

    @cached_property
    def categories(self) -> dict[str, Category]:
        """By partition key."""
        parts = defaultdict(list)
        for part in self._parts.values():
            parts[part.category].append(part)
        return {partition_key(name): Category(name, tuple(parts[name])) for name in sorted(parts)}

    def paths(self, table: str, keys: Iterable[str] | None = None) -> list[Path]:
        """The table's Parquet files. A key that names no category has none."""
        chosen = self.categories if keys is None else dict.fromkeys(keys)
        folder = self._home.raw / table
        return [
            folder / part.file
            for key in chosen
            if key in self.categories
            for part in self.categories[key].parts
        ]

    def questions(self, keys: Iterable[str] | None = None) -> "pl.LazyFrame":
        """The table's columns, and the `revision` in which each row last changed."""
        from yanswers_dag.store.layout import QUESTION

        return QUESTION.scan(self.paths("questions", keys))

    def answers(self, keys: Iterable[str] | None = None) -> "pl.LazyFrame":
        from yanswers_dag.store.layout import ANSWER

        return ANSWER.scan(self.paths("answers", keys))
