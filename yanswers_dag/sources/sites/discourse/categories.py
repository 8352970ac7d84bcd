"""Finds all of a Discourse forum's categories, however the forum lists them."""

import logging
from itertools import count

from requests import Response

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.sites.discourse.category_tree import CategoryTree
from yanswers_dag.sources.sites.discourse.models import CategoriesJson, CategoryJson, TopicListJson
from yanswers_dag.sources.sites.discourse.session import KEY_VARIABLE, SCOPES, get_unless_gone
from yanswers_dag.sources.sites.http import Http, describe, parse

log = logging.getLogger(__name__)

# A forum that loads categories lazily sends 20 parents a page, or 19 if it drops Uncategorized,
# with five children of each.
LAZY_PAGE, LAZY_CHILDREN = 19, 5
UNCATEGORIZED_ID, UNCATEGORIZED_SLUG = 1, "uncategorized"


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
            listed = answer.categories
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
            if answer := get_unless_gone(self._http, TopicListJson, f"{path}/l/latest.json"):
                topics = answer.topics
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
