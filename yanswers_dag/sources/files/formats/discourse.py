"""Saved Discourse JSON: topics, single posts or lists of posts, and the list of categories."""

import html
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from yanswers_dag.sources.files.formats.saved_threads import (
    NOT_SAVED,
    Fields,
    read_saved_threads,
    replies_of,
)
from yanswers_dag.sources.files.parsers.json_records import json_records, validated
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.sites.discourse.category_tree import CategoryTree
from yanswers_dag.sources.sites.discourse.models import (
    WHISPER,
    CategoryJson,
    PostJson,
    TopicJson,
    thread_of_topic,
)
from yanswers_dag.sources.sites.site import Category
from yanswers_dag.sources.thread import LeftOut, WholeThread
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)

_SIGNED_IN = (
    "These topics were saved by someone signed in, so any may be private, and all are marked "
    "restricted. To tell the public ones, save the forum's categories.json beside them."
)
_AS_A_VISITOR = (
    "These topics are taken to be public, since nothing shows that they were saved by someone "
    "signed in. To be sure, and to name the categories, save categories.json beside them."
)


class _Copy(TopicJson):
    title: str = ""
    # Whether the topic itself was saved, and not only some of its posts.
    is_whole: bool


def is_topic_or_post(record: Fields) -> bool:
    """Without a topic's slug or its own HTML, a post is a row of the forum's database table."""
    is_post = {"post_number", "topic_id", "post_type"} <= record.keys()
    is_from_api = "topic_slug" in record or {"topic_title", "cooked"} <= record.keys()
    return (is_post and is_from_api) or "post_stream" in record or "latest_posts" in record


def is_category(record: Fields) -> bool:
    first = next(iter(_categories_in(record)), None)
    if not isinstance(first, dict):
        return False
    return "slug" in first and bool({"topic_count", "read_restricted"} & first.keys())


def read_discourse(
    files: Sequence[InputFile], category_files: Sequence[InputFile], bots: Sequence[str]
) -> Iterator[Batch]:
    listed = [
        validated(CategoryJson, category, file, line)
        for file in category_files
        for _, line, record in json_records(file)
        for category in _categories_in(record or {})
    ]
    forum = _SavedForum(CategoryTree(listed), bots)
    # A single post does not say how its topic stands.
    lacks = frozenset({"closed", "pinned", "accepted"} | (set() if listed else {"restricted"}))
    yield from read_saved_threads(files, _Copy, forum.copies_in, forum.thread, True, lacks)
    if not listed:
        log.warning(_SIGNED_IN if forum.is_signed_in else _AS_A_VISITOR)


def _categories_in(record: Fields) -> list[Any]:
    """As /categories.json and /site.json list them, or one by one."""
    holder = record.get("category_list", record)
    listed = holder.get("categories") if isinstance(holder, dict) else None
    return listed if isinstance(listed, list) else [record]


class _SavedForum:
    def __init__(self, tree: CategoryTree, bots: Sequence[str]) -> None:
        self._tree, self._bots = tree, bots
        self._categories = {category.id: category for category in tree.as_categories()}
        # No topic says whether its category is private. But all that a visitor is shown is public.
        self.is_signed_in = False

    def copies_in(self, record: Fields, file: InputFile, line: int) -> Iterator[tuple[int, _Copy]]:
        listed = record.get("latest_posts")
        for item in listed if isinstance(listed, list) else [record]:
            topic = _as_topic(item if isinstance(item, dict) else {})
            copy = validated(_Copy, topic, file, line)
            self.is_signed_in |= copy.archetype == "private_message"
            self.is_signed_in |= any(map(_needs_an_account, topic["post_stream"]["posts"]))
            yield copy.id, copy

    def thread(self, copies: list[_Copy]) -> WholeThread | LeftOut:
        # Nothing tells which copy is the latest, so the most private one decides who may see it.
        if any(copy.is_private for copy in copies):
            return LeftOut.PRIVATE
        topic = max(reversed(copies), key=lambda copy: (copy.is_whole, bool(copy.title)))
        if self._tree.is_about_topic(topic.id):
            return LeftOut.NOTICE
        posts = [post for copy in copies for post in copy.post_stream.posts]
        thread = thread_of_topic(topic, posts, bots=self._bots)
        if thread is LeftOut.NO_FIRST_POST and posts:
            stand_in = PostJson(id=0, post_number=1, post_type=1, created_at=posts[0].created_at)
            return replies_of(thread_of_topic(topic, [stand_in, *posts], bots=self._bots))
        if isinstance(thread, WholeThread):
            listed = set(topic.post_stream.stream or ())
            thread.skipped[NOT_SAVED] = len(listed - {post.id for post in posts})
            numbers = {topic.category_id, *filter(None, (copy.category_id for copy in copies))}
            thread.question = replace(
                thread.question,
                category=self._category(topic.category_id).name,
                restricted=any(self._category(number).restricted for number in numbers),
            )
        return thread

    def _category(self, number: int | None) -> Category:
        """One that the list does not show was hidden from whoever saved the list."""
        key, may_be_private = str(number or ""), bool(self._categories) or self.is_signed_in
        return self._categories.get(key, Category(key, key, restricted=may_be_private))


def _needs_an_account(post: Fields) -> bool:
    """Whether a post is as only someone signed in is shown it: they may like, flag or edit it."""
    actions = post.get("actions_summary")
    may_act = isinstance(actions, list) and any(
        isinstance(action, dict) and action.get("can_act") for action in actions
    )
    return bool(
        may_act or post.get("yours") or post.get("can_edit") or post["post_type"] == WHISPER
    )


def _as_topic(record: Fields) -> Fields:
    if "post_stream" in record:
        return record | {"is_whole": "title" in record}
    if not record.get("cooked") and isinstance(record.get("raw"), str):
        record = record | {"cooked": html.escape(record["raw"])}
    # Only a private message has no category.
    is_private = record.get("category_id", 0) is None
    return {
        "id": record.get("topic_id"),
        "title": record.get("topic_title") or "",
        "category_id": record.get("category_id"),
        "archetype": "private_message" if is_private else record.get("topic_archetype", "regular"),
        "post_stream": {"posts": [record]},
        "is_whole": False,
    }
