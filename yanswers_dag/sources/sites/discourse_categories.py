"""Finds all of a Discourse forum's categories, however the forum lists them."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from requests import Response

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.sites.discourse_json import CategoriesJson, CategoryJson, LatestJson
from yanswers_dag.sources.sites.discourse_session import KEY_VARIABLE, SCOPES, get_unless_gone
from yanswers_dag.sources.sites.http import Http, describe, parse
from yanswers_dag.sources.sites.site import Category

log = logging.getLogger(__name__)

# A forum that loads categories lazily sends 20 parents a page, or 19 if it drops Uncategorized,
# with five children of each.
LAZY_PAGE, LAZY_CHILDREN = 19, 5
MUTED = 0
UNCATEGORIZED_ID, UNCATEGORIZED_SLUG = 1, "uncategorized"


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


class ForumCategories(CategoryTree):
    """Making one reads them from the forum."""

    def __init__(self, http: Http) -> None:
        super().__init__()
        self._http = http
        self._read_list()
        self._read_missing_children()
        self._read_uncategorized()

    def _read_list(self, **params: int) -> None:
        seen: set[int] = set()
        for page in count(1):
            query = {"include_subcategories": "true", "page": page, **params}
            answer = self._http.fetch("GET", "/categories.json", self._parse_list, params=query)
            listed = answer.category_list.categories
            self._add(listed, params.get("parent_category_id"))
            new = {category.id for category in listed} - seen
            if len(new) < LAZY_PAGE:  # Other forums ignore `page`, and bring nothing new.
                return
            seen |= new

    def _read_missing_children(self) -> None:
        checked: set[int] = set()
        while unchecked := [c for c in self.details.values() if c.id not in checked]:
            for parent in unchecked:
                checked.add(parent.id)
                expected = max(len(parent.subcategory_ids or []), parent.subcategory_count or 0)
                if (known := self._children[parent.id]) < expected or known == LAZY_CHILDREN:
                    self._read_list(parent_category_id=parent.id)
                if self._children[parent.id] < len(parent.subcategory_ids or []):
                    log.warning("The forum does not list all the subcategories of %s", parent.name)

    def _read_uncategorized(self) -> None:
        """Once disabled, it is no longer listed, but its topics stay public."""
        listed = self.details.values()
        if any(found.is_uncategorized or found.slug == UNCATEGORIZED_SLUG for found in listed):
            return
        known = {*self.details, *(i for found in listed for i in found.subcategory_ids or [])}
        # Its slug can be translated, and its id is another on the oldest forums.
        by_slug = f"/c/{UNCATEGORIZED_SLUG}"
        by_id = [] if UNCATEGORIZED_ID in known else [f"{by_slug}/{UNCATEGORIZED_ID}"]
        for path in [*by_id, by_slug]:
            if answer := get_unless_gone(self._http, LatestJson, f"{path}/l/latest.json"):
                topics = answer.topic_list.topics
                if topics and (found_id := topics[0].category_id) and found_id not in known:
                    self.details[found_id] = CategoryJson(
                        id=found_id, name="Uncategorized", slug=UNCATEGORIZED_SLUG
                    )
                return

    def _parse_list(self, response: Response) -> CategoriesJson:
        if response.status_code in (401, 403):
            remedy = (
                f"Check {KEY_VARIABLE} and DISCOURSE_API_USERNAME. {SCOPES}"
                if self._http.keyed
                else f"If the forum needs a login, set {KEY_VARIABLE}."
            )
            raise YanswersError(describe(response, f"refused the request. {remedy}"))
        if response.status_code == 404 or (response.ok and response.text.lstrip()[:1] == "<"):
            advice = "is not a Discourse forum's list. Give the address of the forum's front page."
            raise YanswersError(describe(response, advice))
        return parse(CategoriesJson, response)


def _slug(category: CategoryJson) -> str:
    return category.slug or f"{category.id}-category"
