"""Groups of categories, which workers can tokenise side by side."""

import zlib
from collections import defaultdict
from typing import NamedTuple

from yanswers_dag.models.layout import LAYOUT
from yanswers_dag.store.builds import fingerprint_of
from yanswers_dag.store.raw import RawCrawl

SHARDS = 8
DIGEST_FILE = "digest.npz"


class Shard(NamedTuple):
    number: int
    keys: list[str]
    fingerprint: str

    @property
    def stage(self) -> str:
        return f"digest-{self.number}"


def shards_of(raw: RawCrawl) -> list[Shard]:
    """A category always falls in the same shard, so a change leaves the other shards' work good."""
    groups = defaultdict(list)
    for key in raw.categories:
        groups[zlib.crc32(key.encode()) % SHARDS].append(key)
    return [
        Shard(
            number, keys, fingerprint_of(LAYOUT, [raw.categories[key].fingerprint for key in keys])
        )
        for number, keys in sorted(groups.items())
    ]
