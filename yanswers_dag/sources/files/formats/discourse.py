"""Saved Discourse JSON: topics, single posts or lists of posts, and the list of categories."""

import html
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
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
    CategoryJson,
    PostJson,
    TopicJson,
    thread_of_topic,
)
from yanswers_dag.sources.sites.site import Category
from yanswers_dag.sources.thread import LeftOut, WholeThread
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)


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
    if files and not listed:
        log.info(
            "Without the forum's categories.json beside the topics, categories go by their numbers "
            "and none is known to be restricted."
        )
    tree = CategoryTree(listed)
    categories = {category.id: category for category in tree.as_categories()}
    # A single post does not say how its topic stands.
    lacks = frozenset({"closed", "pinned", "accepted"} | (set() if listed else {"restricted"}))
    thread_of = partial(_thread, tree, categories, bots)
    return read_saved_threads(files, _Copy, _copies_in, thread_of, html=True, lacks=lacks)


def _categories_in(record: Fields) -> list[Any]:
    """As /categories.json and /site.json list them, or one by one."""
    holder = record.get("category_list", record)
    listed = holder.get("categories") if isinstance(holder, dict) else None
    return listed if isinstance(listed, list) else [record]


def _copies_in(record: Fields, file: InputFile, line: int) -> Iterator[tuple[int, _Copy]]:
    listed = record.get("latest_posts")
    for item in listed if isinstance(listed, list) else [record]:
        copy = validated(_Copy, _as_topic(item if isinstance(item, dict) else {}), file, line)
        yield copy.id, copy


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


def _thread(
    tree: CategoryTree, categories: dict[str, Category], bots: Sequence[str], copies: list[_Copy]
) -> WholeThread | LeftOut:
    # Nothing tells which copy is the latest, so the most private one decides who may see it.
    if any(copy.is_private for copy in copies):
        return LeftOut.PRIVATE
    topic = max(reversed(copies), key=lambda copy: (copy.is_whole, bool(copy.title)))
    if tree.is_about_topic(topic.id):
        return LeftOut.NOTICE
    posts = [post for copy in copies for post in copy.post_stream.posts]
    thread = thread_of_topic(topic, posts, bots=bots)
    if thread is LeftOut.NO_FIRST_POST and posts:
        stand_in = PostJson(id=0, post_number=1, post_type=1, created_at=posts[0].created_at)
        return replies_of(thread_of_topic(topic, [stand_in, *posts], bots=bots))
    if isinstance(thread, WholeThread):
        thread.skipped[NOT_SAVED] = len({*(topic.post_stream.stream or ())} - {p.id for p in posts})
        category = _category(categories, topic.category_id)
        numbers = {topic.category_id, *filter(None, (copy.category_id for copy in copies))}
        restricted = any(_category(categories, number).restricted for number in numbers)
        thread.question = replace(thread.question, category=category.name, restricted=restricted)
    return thread


def _category(categories: dict[str, Category], number: int | None) -> Category:
    """One that the list does not show was hidden from whoever saved the list."""
    key = str(number or "")
    return categories.get(key, Category(key, key, restricted=bool(categories)))
