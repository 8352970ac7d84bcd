"""A Discourse forum: each topic is a question, and each reply an answer."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import count
from typing import Any

from requests import Response

from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.discourse.categories import ForumCategories
from yanswers_dag.sources.sites.discourse.models import (
    ListedTopicJson,
    PostJson,
    PostsJson,
    TopicJson,
    TopicListJson,
    thread_of_topic,
)
from yanswers_dag.sources.sites.discourse.session import SCOPES, discourse_session, get_unless_gone
from yanswers_dag.sources.sites.errors import RequestFailed
from yanswers_dag.sources.sites.http import describe, json_of, parse
from yanswers_dag.sources.sites.site import WHOLE_SITE, Category, Cursor, Listed, Page, Site
from yanswers_dag.sources.thread import LeftOut, WholeThread

POSTS_PER_REQUEST = 20


class Discourse(Site):
    def __init__(self, address: str, settings: CrawlSettings) -> None:
        super().__init__(settings)
        self.http = discourse_session(address, settings)
        self.source = f"discourse:{self.http.base_url}"
        self.access_advice = SCOPES if self.http.keyed else "A firewall may be in the way."
        # Of every category seen, so that one which is hidden during a crawl still has a list.
        self._paths: dict[str, str] = {}

    @cached_property
    def _forum(self) -> ForumCategories:
        return ForumCategories(self.http)

    def categories(self) -> list[Category]:
        self._forum = ForumCategories(self.http)
        self._paths |= {str(i): self._forum.path(i) for i in self._forum.details}
        return self._forum.as_categories()

    def size(self, categories: list[Category]) -> tuple[int, int | None]:
        details = [self._forum.details[int(category.id)] for category in categories]
        topics = sum(found.topic_count or 0 for found in details)
        posts = sum(found.post_count or 0 for found in details)
        return topics, posts - topics if posts >= topics else None

    def page(self, category: Category, cursor: Cursor, known_before: float) -> Page:
        number, last = cursor or (0, [])
        listing = self._list(category, number)
        # A deletion above pulls topics up across the page break, where they would never be seen.
        # So step back until the page holds, or follows on from, the last topic that was seen.
        while number and last[1] >= known_before and not _reaches(listing, last):
            above = self._list(category, number - 1)
            if above.topics and _place(above.topics[-1]) == last:
                break
            number, listing = number - 1, above
        threads = [_listed(t) for t in listing.topics if not self._forum.is_about_topic(t.id)]
        more = listing.more and listing.topics
        return Page(threads, [number + 1, _place(listing.topics[-1])] if more else None)

    def _list(self, category: Category, number: int) -> TopicListJson:
        query: dict[str, Any] = {"order": "activity", "page": number, "per_page": 100}
        if category != WHOLE_SITE:
            query["no_subcategories"] = "true"
        path = f"{self._paths[category.id]}/l" if category != WHOLE_SITE else ""
        return self.http.fetch("GET", f"{path}/latest.json", self._parse_list, params=query)

    def _parse_list(self, response: Response) -> TopicListJson:
        if response.status_code == 403 and json_of(response) and self.http.keyed:
            raise RequestFailed(describe(response, f"refused the request. {SCOPES}"))
        return parse(TopicListJson, response)

    def read(self, ids: Sequence[str]) -> dict[str, WholeThread | LeftOut]:
        return {
            i: thread_of_topic(
                topic, self._all_posts(topic), self.http.base_url, self.settings.bots
            )
            for i in ids
            if (topic := get_unless_gone(self.http, TopicJson, f"/t/{i}.json"))
        }

    def _all_posts(self, topic: TopicJson) -> list[PostJson]:
        posts = {post.id: post for post in topic.post_stream.posts}
        if topic.post_stream.stream is None:
            for page in count(2):
                more = get_unless_gone(self.http, PostsJson, f"/t/{topic.id}.json", page=page)
                if not more or all(post.id in posts for post in more.post_stream.posts):
                    break
                posts |= {post.id: post for post in more.post_stream.posts}
        missing = [post_id for post_id in topic.post_stream.stream or [] if post_id not in posts]
        while missing:
            asked = missing[:POSTS_PER_REQUEST]
            path, query = f"/t/{topic.id}/posts.json", {"post_ids[]": asked}
            sent = self.http.fetch("GET", path, partial(parse, PostsJson), params=query)
            posts |= {post.id: post for post in sent.post_stream.posts}
            # A forum may send fewer than were asked for. If it sends none, they were deleted.
            done = posts.keys() & asked or set(asked)
            missing = [post_id for post_id in missing if post_id not in done]
        return list(posts.values())


def _place(topic: ListedTopicJson) -> list[float]:
    return [topic.id, topic.bumped_at.timestamp()]


def _reaches(listing: TopicListJson, last: list[float]) -> bool:
    """Whether the page starts at or above the place `last`."""
    places = [_place(topic) for topic in listing.topics if not topic.is_pinned]
    return any(place == last or place[1] > last[1] for place in places)


def _listed(topic: ListedTopicJson) -> Listed:
    shown = topic.model_dump(mode="json", exclude={"pinned", "pinned_globally"})
    active_at = topic.bumped_at.timestamp()
    return Listed.of(topic.id, str(topic.category_id), active_at, shown, topic.is_pinned)
