"""A Discourse forum: each topic is a question, and each reply an answer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from requests import Response

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import Answer, Question
from yanswers_dag.settings.crawl import CrawlSettings
from yanswers_dag.sources.sites.discourse_json import (
    REGULAR_POST,
    CategoriesJson,
    CategoryJson,
    LatestJson,
    ListedTopicJson,
    PostJson,
    PostsJson,
    TopicJson,
    TopicListJson,
)
from yanswers_dag.sources.sites.discourse_session import KEY_VARIABLE, discourse_session
from yanswers_dag.sources.sites.errors import RequestFailed
from yanswers_dag.sources.sites.http import Model, describe, json_of, parse
from yanswers_dag.sources.sites.site import (
    BY_BOT,
    REMOVED,
    WHOLE_SITE,
    Category,
    Cursor,
    Listed,
    Page,
    Site,
    Thread,
    stamp_of,
)

POSTS_PER_REQUEST = 20
# Forums that load categories lazily send no more than these at a time.
LAZY_PARENTS, LAZY_CHILDREN = 20, 5
MUTED = 0


class Discourse(Site):
    def __init__(self, address: str, settings: CrawlSettings) -> None:
        super().__init__(settings)
        self.http = discourse_session(address, settings)
        self.source = f"discourse:{self.http.base_url}"
        self._lists = {WHOLE_SITE.id: "/latest.json"}
        self._about_topics: set[str] = set()
        self._details: dict[str, CategoryJson] = {}

    def categories(self) -> list[Category]:
        found = list(self._family(self._category_list(), None, "/c"))
        times_used = Counter(category.name for category, _ in found)
        return [
            replace(category, name=f"{parent.name} / {category.name}")
            if parent and times_used[category.name] > 1
            else category
            for category, parent in found
        ]

    def _family(
        self, siblings: list[CategoryJson], parent: Category | None, parent_path: str
    ) -> Iterator[tuple[Category, Category | None]]:
        """These categories and all below them, each with its parent."""
        for found in siblings:
            category = Category(
                id=str(found.id),
                name=found.name,
                slug=found.slug or f"{found.id}-category",
                restricted=found.read_restricted or bool(parent and parent.restricted),
                muted=found.notification_level == MUTED or bool(parent and parent.muted),
            )
            self._details[category.id] = found
            path = f"{parent_path}/{category.slug}"
            self._lists[category.id] = f"{path}/{found.id}/l/latest.json"
            self._about_topics.add((found.topic_url or "").rpartition("/")[2])
            yield category, parent

            children = found.subcategory_list or []
            expected = max(len(found.subcategory_ids or []), found.subcategory_count or 0)
            if len(children) < expected or len(children) == LAZY_CHILDREN:
                children = self._category_list(parent_category_id=found.id)
            yield from self._family(children, category, path)

    def _category_list(self, **params: int) -> list[CategoryJson]:
        found: dict[int, CategoryJson] = {}
        for page in count(1):
            query = {"include_subcategories": "true", "page": page, **params}
            answer = self.http.fetch("GET", "/categories.json", self._read_categories, params=query)
            new = {c.id: c for c in answer.category_list.categories if c.id not in found}
            found |= new
            if len(new) < LAZY_PARENTS:  # Other forums ignore `page`, and bring nothing new.
                break
        return list(found.values())

    def _read_categories(self, response: Response) -> CategoriesJson:
        if response.status_code in (401, 403):
            remedy = (
                f"Check {KEY_VARIABLE} and DISCOURSE_API_USERNAME."
                if self.http.keyed
                else f"If the forum needs a login, set {KEY_VARIABLE}."
            )
            raise YanswersError(describe(response, f"refused the request. {remedy}"))
        if response.status_code == 404 or (response.ok and response.text.lstrip()[:1] == "<"):
            advice = "is not a Discourse forum's list. Give the address of the forum's front page."
            raise YanswersError(describe(response, advice))
        return parse(CategoriesJson, response)

    def size(self, categories: list[Category]) -> tuple[int, int | None]:
        topics = sum(self._details[category.id].topic_count or 0 for category in categories)
        posts = sum(self._details[category.id].post_count or 0 for category in categories)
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
        threads = [
            _listed(topic) for topic in listing.topics if str(topic.id) not in self._about_topics
        ]
        more = listing.more_topics_url and listing.topics
        return Page(threads, [number + 1, _place(listing.topics[-1])] if more else None)

    def _list(self, category: Category, number: int) -> TopicListJson:
        query: dict[str, Any] = {"order": "activity", "page": number, "per_page": 100}
        if category != WHOLE_SITE:
            query["no_subcategories"] = "true"
        read = partial(parse, LatestJson)
        return self.http.fetch("GET", self._lists[category.id], read, params=query).topic_list

    def read(self, categories_by_thread: dict[str, str]) -> list[Thread]:
        threads = []
        for topic_id, category_id in categories_by_thread.items():
            topic = self._unless_gone(TopicJson, f"/t/{topic_id}.json")
            if topic is None:
                # A revoked key or a category just closed looks the same as a deletion.
                if category_id not in {*(c.id for c in self.categories()), WHOLE_SITE.id}:
                    raise RequestFailed("The category can no longer be read.")
            elif topic.archetype == "regular" and topic.visible and not topic.deleted_at:
                thread = self._thread(topic, self._all_posts(topic))
                threads += [thread] if thread else []
        return threads

    def _unless_gone(self, model: type[Model], path: str, **params: int) -> Model | None:
        def read(response: Response) -> Model | None:
            # The forum's own 403 is JSON, and a firewall's is not.
            is_hidden = response.status_code == 403 and json_of(response)
            is_gone = is_hidden or response.status_code in (404, 410)
            return None if is_gone else parse(model, response)

        return self.http.fetch("GET", path, read, params=params)

    def _all_posts(self, topic: TopicJson) -> list[PostJson]:
        posts = {post.id: post for post in topic.post_stream.posts}
        if topic.post_stream.stream is None:
            for page in count(2):
                more = self._unless_gone(PostsJson, f"/t/{topic.id}.json", page=page)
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
        return sorted(posts.values(), key=lambda post: post.post_number)

    def _thread(self, topic: TopicJson, posts: list[PostJson]) -> Thread | None:
        if not posts or posts[0].post_number != 1 or self._why_unusable(posts[0]):
            return None
        first = posts[0]
        question = Question(
            question_id=str(topic.id),
            asked_at=first.created_at,
            asker_id=_user_id(first),
            asker_name=first.username if first.user_id else None,
            tags=topic.tag_names,
            title=topic.title,
            body=first.cooked,
            url=f"{self.http.base_url}/t/{topic.slug or 'topic'}/{topic.id}",
            closed=topic.closed or topic.archived,
        )
        thread = Thread(str(topic.category_id), question)
        for post in posts[1:]:
            if reason := self._why_unusable(post):
                thread.skipped[reason] += 1
                continue
            answer = Answer(
                answer_id=str(post.id),
                question_id=question.question_id,
                user_id=_user_id(post),
                user_name=post.username if post.user_id else None,
                answered_at=post.created_at,
                accepted=post.accepted_answer or post.post_number in topic.accepted_numbers,
                body=post.cooked,
            )
            thread.answers.append(answer)
        return thread

    def _why_unusable(self, post: PostJson) -> str | None:
        if post.post_type != REGULAR_POST:
            return "a whisper or a moderator's notice"
        if (post.user_id is not None and post.user_id <= 0) or self.is_named_bot(post.username):
            return BY_BOT
        return REMOVED if post.is_removed else None


def _user_id(post: PostJson) -> str | None:
    return str(post.user_id) if post.user_id else None


def _place(topic: ListedTopicJson) -> list[float]:
    return [topic.id, topic.bumped_at.timestamp()]


def _reaches(listing: TopicListJson, last: list[float]) -> bool:
    """Whether the page starts at or above the place `last`."""
    places = [_place(topic) for topic in listing.topics if not topic.is_pinned]
    return any(place == last or place[1] > last[1] for place in places)


def _listed(topic: ListedTopicJson) -> Listed:
    shown = topic.model_dump(mode="json", exclude={"pinned", "pinned_globally"})
    return Listed(
        id=str(topic.id),
        category_id=str(topic.category_id),
        active_at=topic.bumped_at.timestamp(),
        stamp=stamp_of(shown),
        pinned=topic.is_pinned,
    )
