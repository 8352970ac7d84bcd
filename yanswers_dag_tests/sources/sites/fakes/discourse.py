"""A Discourse forum under a sub-path."""

import html
import re

from yanswers_dag_tests.sources.sites.fakes.community import iso
from yanswers_dag_tests.sources.sites.fakes.server import FakeSite, Reply

KEY = "discourse-secret-1f9a"
NOT_FOUND = Reply({"errors": ["Not found."], "error_type": "not_found"}, 404)
FORBIDDEN = Reply({"errors": ["Not permitted."], "error_type": "invalid_access"}, 403)
ABOUT = 50_000


class FakeDiscourse(FakeSite):
    page_size = 30
    # Tags as objects, and a list of accepted answers in place of the older signals.
    is_new_version = False
    loads_categories_lazily = False
    huge_topic_posts = 10_000
    most_posts_per_request = 20

    @property
    def source(self):
        return f"discourse:{self.url}/forum"

    @property
    def settings(self):
        return {}

    def out_of_quota(self):
        body = {"errors": ["Too fast."], "error_type": "rate_limit"}
        return Reply(body, 429, {"Retry-After": 7200})

    def respond(self, request):
        key = request.headers.get("Api-Key")
        if key not in (None, KEY):
            return FORBIDDEN
        visible = [c for c in self.community.categories if key or not c.restricted]
        if request.path == "/forum/categories.json":
            return self._categories(request, visible)
        if request.path == "/forum/latest.json":
            return self._list(request, [c for c in visible if not c.muted], about=None)
        if found := re.fullmatch(r"/forum/c/(.+)/(\d+)/l/latest\.json", request.path):
            category = next((c for c in visible if c.id == int(found[2])), None)
            if not category:
                return NOT_FOUND
            if found[1] != "/".join(c.slug for c in (category.parent, category) if c):
                return Reply("", 301, {"Location": "/forum/wrong-slug"})
            children = [] if request.get("no_subcategories") == "true" else visible
            family = [category, *(c for c in children if c.parent is category)]
            return self._list(request, family, about=category)
        if found := re.fullmatch(r"/forum/t/(\d+)(/posts)?\.json", request.path):
            thread = self.community.threads.get(int(found[1]))
            if not thread:
                return NOT_FOUND
            if thread.category not in visible or (thread.private and not key):
                return FORBIDDEN
            return self._topic(request, thread, sees_whispers=bool(key), whole=not found[2])
        return Reply("<html>Oops</html>", 404)

    def _categories(self, request, visible):
        lazy = self.loads_categories_lazily

        def describe(category):
            children = [c for c in visible if c.parent is category][: 5 if lazy else None]
            threads = [t for t in self.community.by_activity() if t.category is category]
            return {
                "id": category.id,
                "name": category.name,
                "slug": category.slug,
                "read_restricted": category.restricted,
                "notification_level": 0 if category.muted else 1,
                "topic_count": len(threads),
                "post_count": sum(1 + len(thread.answers) for thread in threads),
                "topic_url": f"/forum/t/about/{ABOUT + category.id}",
                "subcategory_ids": [child.id for child in children],
                "subcategory_list": [describe(child) for child in children],
            }

        parent = int(request.get("parent_category_id", 0))
        chosen = [c for c in visible if (c.parent.id if c.parent else 0) == parent]
        if lazy:
            chosen = chosen[20 * (int(request.get("page", 1)) - 1) :][:20]
        return Reply({"category_list": {"categories": [describe(c) for c in chosen]}})

    def _list(self, request, categories, about):
        threads = [t for t in self.community.by_activity() if t.category in categories]
        if request.get("order") != "activity":
            threads.sort(key=lambda thread: thread.title)
        threads.sort(key=lambda thread: not (about and thread.pinned))
        topics = [
            self._outline(thread)
            | {
                "bumped_at": iso(thread.active_at),
                "pinned": thread.pinned,
                "has_accepted_answer": any(post.accepted for post in thread.answers),
            }
            for thread in threads
        ]
        if about:
            topic = {"id": ABOUT + about.id, "title": "About", "category_id": about.id}
            topics.insert(0, topic | {"bumped_at": iso(10**9), "pinned": True})
        number = int(request.get("page", 0))
        page = {"topics": topics[number * self.page_size :][: self.page_size]}
        if len(page["topics"]) == self.page_size:
            page["more_topics_url"] = f"/forum/latest?page={number + 1}"
        return Reply({"topic_list": page})

    def _outline(self, thread):
        return {
            "id": thread.id,
            "title": thread.title,
            "slug": "why",
            "category_id": thread.category.id,
            "archetype": "private_message" if thread.private else "regular",
            "closed": thread.closed,
            "posts_count": 1 + sum(not post.whisper for post in thread.answers),
            "tags": [{"id": 1, "name": t} if self.is_new_version else t for t in thread.tags],
        }

    def _topic(self, request, thread, sees_whispers, whole):
        posts = [
            {
                "id": post.id,
                "post_number": 2 * i + 1,
                "post_type": 4 if post.whisper else 1,
                "user_id": post.user,
                "username": post.name,
                "name": "Full Name",
                "cooked": f"<p>{html.escape(post.body)}</p>",
                "created_at": iso(post.at),
                "hidden": post.hidden,
            }
            for i, post in enumerate([thread.question, *thread.answers])
            if sees_whispers or not post.whisper
        ]
        if not whole:
            asked = request.query["post_ids[]"][: self.most_posts_per_request]
            return Reply({"post_stream": {"posts": [p for p in posts if str(p["id"]) in asked]}})
        stream = {"posts": posts[20 * (int(request.get("page", 1)) - 1) :][:20]}
        if not stream["posts"]:
            return NOT_FOUND
        if len(posts) < self.huge_topic_posts:
            stream["stream"] = [post["id"] for post in posts]
        topic = self._outline(thread) | {"post_stream": stream}
        accepted = [{"post_number": 2 * i + 3} for i, p in enumerate(thread.answers) if p.accepted]
        if self.is_new_version:
            topic["accepted_answers"] = accepted
        elif accepted:
            topic["accepted_answer"] = accepted[0]
        return Reply(topic)
