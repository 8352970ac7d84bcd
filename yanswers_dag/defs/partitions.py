"""One partition for each category. The home's files are the truth, and the instance follows."""

from collections.abc import Collection
from typing import Any

import dagster as dg

from yanswers_dag.home import Home
from yanswers_dag.store.raw import Category, RawCrawl

NAME = "categories"
RAW_CRAWL = dg.AssetKey("raw_crawl")
# The UI launches nothing without a partition, so a home with no categories yet has this one.
EVERYTHING = "all categories"
DATA_VERSION = "dagster/data_version"
# No partition goes out of date because the list of categories was made again or has grown, so the
# list keeps one version, and each partition says that it was made from that.
LIST_VERSION = "1"
PROVENANCE = {
    "dagster/code_version": "1",
    "dagster/input_data_version/categories": LIST_VERSION,
    # Dagster counts an input only if it also has a pointer, even an empty one.
    "dagster/input_event_pointer/categories": "NULL",
}


class CategoryPartitions(dg.DynamicPartitionsDefinition):
    def has_partition_key(self, partition_key: str, *args: Any, **kwargs: Any) -> bool:
        # Without DAGSTER_HOME, each `dagster` command starts from an empty instance.
        stored = RawCrawl(Home.find()).categories
        if partition_key in stored or not stored:
            return True
        return super().has_partition_key(partition_key, *args, **kwargs)


by_category = CategoryPartitions(name=NAME)


def register(instance: dg.DagsterInstance, keys: Collection[str]) -> list[str]:
    """Returns the keys that the instance did not know."""
    new = sorted(set(keys) - set(instance.get_dynamic_partitions(NAME)))
    if new:
        instance.add_dynamic_partitions(NAME, new)
    return new


def offer_partitions(instance: dg.DagsterInstance, raw: RawCrawl) -> None:
    """Gives the UI something to launch, also in a new instance or an empty home."""
    register(instance, raw.categories or [EVERYTHING])
    if raw.categories and instance.has_dynamic_partition(NAME, EVERYTHING):
        instance.delete_dynamic_partition(NAME, EVERYTHING)


def category_metadata(category: Category) -> dict[str, Any]:
    return {"category": category.name, "questions": category.questions, "answers": category.answers}


def catch_up(
    instance: dg.DagsterInstance, raw: RawCrawl, leave: Collection[str]
) -> list[dg.AssetMaterialization]:
    """Drops the partitions that were emptied, and returns the events that the instance lacks."""
    reported = instance.event_log_storage.get_latest_tags_by_partition(
        RAW_CRAWL, dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION]
    )
    for key in instance.get_dynamic_partitions(NAME):
        if key in reported and key not in raw.categories and key not in leave:
            instance.delete_dynamic_partition(NAME, key)
    return [
        dg.AssetMaterialization(
            RAW_CRAWL,
            partition=key,
            metadata=category_metadata(category),
            tags={DATA_VERSION: category.fingerprint, **PROVENANCE},
        )
        for key, category in raw.categories.items()
        if key not in leave and reported.get(key, {}).get(DATA_VERSION) != category.fingerprint
    ]
