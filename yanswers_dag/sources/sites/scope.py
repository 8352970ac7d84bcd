"""Which categories a crawl lists, and which it may store."""

from collections.abc import Sequence

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.sites.site import WHOLE_SITE, Category, Site
from yanswers_dag.sources.sites.watermarks import Label


class Scope:
    """The settings say what a home holds. `names` pick what to crawl now, and may add to that."""

    def __init__(self, site: Site, names: Sequence[str] | None = None) -> None:
        self._site = site
        self._all = site.categories()
        settings = site.settings
        if settings.categories:
            usual = self._find(settings.categories)
        elif self._all is None:
            usual = [WHOLE_SITE]
        else:
            usual = [category for category in self._all if not category.restricted]
        if self._all is not None:
            usual += self._find(settings.restricted_categories)
        self.categories = list(dict.fromkeys(self._find(names) if names else usual))
        self._stored = {category.id for category in [*usual, *self.categories]}
        self._labels = {c.id: Label(c.name, c.restricted or site.private) for c in self._all or []}

    @property
    def is_by_tag(self) -> bool:
        return self._all is None

    @property
    def left_out(self) -> list[Category]:
        return [c for c in self._all or [] if c.restricted and c.id not in self._stored]

    def label(self, category_id: str) -> Label | None:
        """`None` for a category whose threads are not stored."""
        if not self._stored & {category_id, WHOLE_SITE.id}:
            return None
        return self._labels.get(category_id, Label(category_id, restricted=False))

    def labels(self, before: dict[str, Label]) -> dict[str, Label]:
        """Every category's label now. One that can no longer be seen counts as restricted."""
        hidden = {category_id: Label(label.name, True) for category_id, label in before.items()}
        return hidden | self._labels

    def _find(self, names: Sequence[str]) -> list[Category]:
        return [self._named(name) for name in names]

    def _named(self, name: str) -> Category:
        wanted = name.strip().casefold()
        if self._all is None:
            return Category(wanted, wanted)
        for attribute in ("name", "slug", "id"):
            for category in self._all:
                if getattr(category, attribute).casefold() == wanted:
                    return category
        known = ", ".join(sorted(category.name for category in self._all)[:50])
        raise YanswersError(f"{self._site.source} shows no category {name!r}. It has: {known}.")
