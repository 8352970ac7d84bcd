"""One partition for each category. The home's files are the truth, and the instance follows."""

from collections.abc import Collection
from typing import Any

import dagster as dg

from yanswers_dag.home import Home
from yanswers_dag.store.raw import RawCrawl

# The UI launches nothing without a partition, so a home with no categories yet has this one.
EVERYTHING = "all categories"
DATA_VERSION = "dagster/data_version"
# No partition goes out of date because the list of categories was made again or has grown, so the
# list keeps one version, and each partition says that it was made from that.
LIST_VERSION = "1"
# Stored posts are not crawled again when the code changes, so this never changes either.
CRAWL_CODE_VERSION = "1"


class Partitions:
    """Those of one community's `raw_crawl`."""

    def __init__(self, name: str, asset: dg.AssetKey, home: Home) -> None:
        class ByCategory(dg.DynamicPartitionsDefinition):
            def has_partition_key(self, partition_key: str, *args: Any, **kwargs: Any) -> bool:
                # Without DAGSTER_HOME, each `dagster` command starts from an empty instance.
                stored = RawCrawl(home).categories
                if partition_key in stored or not stored:
                    return True
                return super().has_partition_key(partition_key, *args, **kwargs)

        self.definition = ByCategory(name=name)
        self._name, self._asset = name, asset

    def register(self, instance: dg.DagsterInstance, keys: Collection[str]) -> list[str]:
        """Returns the keys that the instance did not know."""
        new = sorted(set(keys) - set(instance.get_dynamic_partitions(self._name)))
        if new:
            instance.add_dynamic_partitions(self._name, new)
        return new

    def follow(self, instance: dg.DagsterInstance, raw: RawCrawl) -> None:
        """Offers every category, and drops those that are gone. No run may be using them."""
        offered = raw.categories or [EVERYTHING]
        self.register(instance, offered)
        if others := set(instance.get_dynamic_partitions(self._name)) - set(offered):
            # One that was never crawled is a site's new category, which waits for its turn.
            for key in others & {EVERYTHING, *self._reported(instance)}:
                instance.delete_dynamic_partition(self._name, key)

    def unreported(
        self, instance: dg.DagsterInstance, raw: RawCrawl, leave: Collection[str] = ()
    ) -> list[dg.AssetMaterialization]:
        """An event for each partition that has changed since the instance last heard of it."""
        reported = self._reported(instance)
        listing = "/".join([*self._asset.path[:-1], "categories"])
        provenance = {
            "dagster/code_version": CRAWL_CODE_VERSION,
            f"dagster/input_data_version/{listing}": LIST_VERSION,
            # Dagster counts an input only if it also has a pointer, even an empty one.
            f"dagster/input_event_pointer/{listing}": "NULL",
        }
        return [
            dg.AssetMaterialization(
                self._asset,
                partition=key,
                metadata=size_of(raw, key),
                tags={DATA_VERSION: category.fingerprint, **provenance},
            )
            for key, category in raw.categories.items()
            if key not in leave and reported.get(key, {}).get(DATA_VERSION) != category.fingerprint
        ]

    def _reported(self, instance: dg.DagsterInstance) -> Any:
        return instance.event_log_storage.get_latest_tags_by_partition(
            self._asset, dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION]
        )


def size_of(raw: RawCrawl, key: str) -> dict[str, Any]:
    category = raw.categories[key]
    return {"category": category.name, "questions": category.questions, "answers": category.answers}
