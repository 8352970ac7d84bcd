"""Something to merge, and on what terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from yanswers_dag.tables import Batch


@dataclass(frozen=True)
class Source:
    batches: "Iterable[Batch]"
    name: str = "The source"
    # None for posts that belong to whichever community the home holds.
    made_up: bool | None = False
    # Only these categories are taken, by name or by partition key.
    categories: Sequence[str] | None = None
    # Whether to remember the name as a site to crawl again.
    live: bool = False
    # For a file or folder: how it stood before it was read.
    stamp: str | None = None
