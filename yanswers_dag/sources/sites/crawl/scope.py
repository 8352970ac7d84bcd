"""Which categories a crawl lists, and which it may store."""

from collections.abc import Callable, Iterable, Sequence

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.sites.crawl.watermarks import Label
from yanswers_dag.sources.sites.site import WHOLE_SITE, Category, Site


class Scope:
    """The settings say which categories a home holds. `names` narrow this one crawl to some
    categories, which are stored even if the settings leave them out.
    """

    def __init__(self, site: Site, names: Sequence[str] | None = None) -> None:
        self._site = site
        self._all = site.categories()
        self._shown = {category.id for category in self._all or []}
        self._is_narrowed = bool(names)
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
        self._names = {category.name for category in [*usual, *self.categories]}
        self._labels = {c.id: Label(c.name, c.restricted or site.private) for c in self._all or []}

    @property
    def is_by_tag(self) -> bool:
        return self._all is None

    @property
    def left_out(self) -> list[Category]:
        return [c for c in self._all or [] if c.restricted and c.id not in self._stored]

    @property
    def subcategories_left_out(self) -> list[Category]:
        """Naming a category does not bring its subcategories, which is easy to overlook."""
        parents = {category.id for category in self.categories}
        others = [c for c in self._all or [] if c.id not in self._stored and not c.restricted]
        return [category for category in others if category.parent_id in parents]

    def is_chosen(self, category_id: str) -> bool:
        return not self._is_narrowed or any(c.id == category_id for c in self.categories)

    def shows(self, category_id: str) -> bool:
        return category_id in self._shown

    def look_again(self) -> None:
        """Finds out whether a category has been hidden since the crawl began."""
        if not self.is_by_tag:
            self._shown = {category.id for category in self._site.categories() or []}

    def label(self, category_id: str, stored_as: Callable[[], Label | None]) -> Label | None:
        """`None` for a thread that is not to be stored.

        Of a category that is left out, only what the home already holds is kept up to date. A
        thread that moved there from a crawled category, or out of the public's sight, goes.
        """
        unknown = Label(category_id, self._site.private or not self.is_by_tag)
        label = self._labels.get(category_id, unknown)
        if self._stored & {category_id, WHOLE_SITE.id}:
            return label
        before = stored_as()
        if not before or before.name in self._names:
            return None
        return None if label.restricted and not before.restricted else label

    def labels(self, before: dict[str, Label], stored_names: Iterable[str]) -> dict[str, Label]:
        """Every category's label now. One that can no longer be seen counts as restricted."""
        if self.is_by_tag:
            tags = [*before, *(stored_names if self._site.private else [])]
            return {tag: Label(tag, self._site.private) for tag in tags}
        # Questions are filed by category name. If a new category reuses a hidden one's name, the
        # hidden one is renamed, or its questions would count as public.
        taken = {label.name for label in self._labels.values()}
        hidden = {
            i: Label(f"{label.name} (hidden {i})" if label.name in taken else label.name, True)
            for i, label in before.items()
        }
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
