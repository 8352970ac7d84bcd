"""A Discourse forum's categories with their parents, and what each inherits from them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from yanswers_dag.sources.sites.discourse.models import CategoryJson
from yanswers_dag.sources.sites.site import Category

MUTED = 0


class CategoryTree:
    """Categories as `/categories.json` describes them, live or saved."""

    def __init__(self, listed: Iterable[CategoryJson] = ()) -> None:
        self.details: dict[int, CategoryJson] = {}
        self._children = Counter[int | None]()
        self._add(listed, None)

    def _add(self, categories: Iterable[CategoryJson], parent_id: int | None) -> None:
        """Children come nested in their parent, or flat after the parents."""
        for found in categories:
            found.parent_category_id = found.parent_category_id or parent_id
            self._children[found.parent_category_id] += found.id not in self.details
            self.details.setdefault(found.id, found)
            self._add(found.subcategory_list or [], found.id)

    def as_categories(self) -> list[Category]:
        """Subcategories that share a name have their parent's put before it."""
        found = {str(i): self._category(i) for i in self.details}
        times_used = Counter(category.name for category in found.values())
        return [
            replace(category, name=f"{found[category.parent_id].name} / {category.name}")
            if category.parent_id in found and times_used[category.name] > 1
            else category
            for category in found.values()
        ]

    def path(self, category_id: int) -> str:
        slugs = [_slug(found) for found in reversed(self._with_ancestors(category_id))]
        return f"/c/{'/'.join(slugs)}/{category_id}"

    def is_about_topic(self, topic_id: int) -> bool:
        return any((c.topic_url or "").endswith(f"/{topic_id}") for c in self.details.values())

    def _category(self, category_id: int) -> Category:
        line = self._with_ancestors(category_id)
        return Category(
            id=str(category_id),
            name=line[0].name,
            slug=_slug(line[0]),
            parent_id=str(line[0].parent_category_id or ""),
            restricted=any(found.read_restricted for found in line),
            muted=any(found.notification_level == MUTED for found in line),
        )

    def _with_ancestors(self, category_id: int | None) -> list[CategoryJson]:
        found = self.details.get(category_id or 0)
        return [found, *self._with_ancestors(found.parent_category_id)] if found else []


def _slug(category: CategoryJson) -> str:
    return category.slug or f"{category.id}-category"
