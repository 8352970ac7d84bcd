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
    made_up: bool = False
    # Only these categories are taken, by name or by partition key.
    categories: Sequence[str] | None = None
    # Whether to remember the name as the site to crawl again.
    live: bool = False
    # Whether these are posts sent to the service, which join whatever community the home holds.
    posted: bool = False
    # Whether the user says that this file is newer than all that the home holds.
    correction: bool = False
    # For a file or folder: how it stood before it was read.
    stamp: str | None = None
    # For one in the inbox: where it will be afterwards.
    moves_to: str | None = None
