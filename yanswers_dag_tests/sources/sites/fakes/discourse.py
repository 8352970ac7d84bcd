"""A Discourse forum under a sub-path."""

import html
import re
from urllib.parse import urlencode

from yanswers_dag_tests.sources.sites.fakes.community import iso
from yanswers_dag_tests.sources.sites.fakes.discourse_messages import (
    FORBIDDEN,
    NOT_FOUND,
    Messages,
    can_see,
)
from yanswers_dag_tests.sources.sites.fakes.server import FakeSite, Reply

KEY = "discourse-secret-1f9a"
ABOUT = 50_000
# The scope that a granular key needs, and the method that answers.
ROUTES = {
    r"/categories\.json": ("categories:list", "_categories"),
    r"/latest\.json": ("topics:read_lists", "_latest"),
    r"/c/(.+?)(?:/(\d+))?/l/latest\.json": ("topics:read_lists", "_category"),
    r"/t/external_id/([\w-]+)\.json": ("topics:read", "_by_external_id"),
    r"/t/(?:[a-z-]+/)?(\d+)(/posts)?\.json": ("topics:read", "_topic"),
    r"/u/([^/]+)\.json": ("users:show", "_profile"),
    r"/posts\.json": ("topics:write", "_send"),
}


class FakeDiscourse(FakeSite):
    page_size = 30
    # Tags as objects, and a list of accepted answers in place of the older signals.
    is_new_version = False
    loads_categories_lazily = False
    huge_topic_posts = 10_000
    most_posts_per_request = 20
    # Those of a granular key. `None` is a global key.
    scopes = None
    # What all the forum's admin keys share. It is 60 on a real one, which no test can wait for.
    admin_requests_a_minute = None

    def __init__(self, community):
        super().__init__(community)
        self.messages = Messages(self)
        # Where deleted topics redirect to, by id.
        self.permalinks = {}

    @property
    def source(self):
        return f"discourse:{self.url}/forum"

    @property
    def settings(self):
        return {}

    def out_of_quota(self):
        return self.too_fast(7200)

    def too_fast(self, seconds):
        body = {"errors": ["Too fast."], "error_type": "rate_limit"}
        return Reply(body | {"extras": {"wait_seconds": seconds}}, 429, {"Retry-After": seconds})

    def respond(self, request):
        for pattern, (scope, method) in ROUTES.items():
            if found := re.fullmatch(f"/forum{pattern}", request.path):
                viewer = self.community.user_named(request.headers.get("Api-Username", ""))
                refusal = self._refusal(request, viewer, scope)
                return refusal or getattr(self, method)(request, viewer, *found.groups())
        return Reply("<html>Oops</html>", 404)

    def _refusal(self, request, viewer, scope):
        if "Api-Key" not in request.headers:
            return FORBIDDEN if scope == "topics:write" else None
        enough = {scope} if scope == "topics:write" else {scope, "global:read"}
        in_scope = self.scopes is None or enough & set(self.scopes)
        if request.headers["Api-Key"] != KEY or not viewer or not in_scope:
            return FORBIDDEN
        if self.admin_requests_a_minute is not None:
            recent = [r for r in self.requests if "Api-Key" in r.headers and r.at > request.at - 60]
            if len(recent) > self.admin_requests_a_minute:
                return self.too_fast(1 + int(recent[0].at + 60 - request.at))
        return None

    def _visible(self, viewer):
        return [
            c for c in self.community.categories if (viewer and viewer.staff) or not c.restricted
        ]

    def _profile(self, request, viewer, name):
        return self.messages.profile(name, viewer)

    def _send(self, request, viewer):
        return self.messages.post(request.form, viewer)

    def _by_external_id(self, request, viewer, external_id):
        if not (found := self.messages.find(external_id=external_id)):
            return NOT_FOUND
        moved = Reply("", 301, {"Location": f"{self.url}/forum/t/message/{found.id}.json"})
        return moved if can_see(viewer, found) else FORBIDDEN

    def _categories(self, request, viewer):
        lazy, visible = self.loads_categories_lazily, self._visible(viewer)

        def children(category):
            return [c for c in visible if c.parent is category]

        def describe(category):
            threads = [t for t in self.community.by_activity() if t.category is category]
            return {
                "id": category.id,
                "name": category.name,
                "slug": category.slug,
                "parent_category_id": category.parent and category.parent.id,
                "read_restricted": category.restricted,
                "notification_level": 0 if category.muted else 1,
                "topic_count": len(threads),
                "post_count": sum(1 + len(thread.answers) for thread in threads),
                "topic_url": f"/forum/t/about/{ABOUT + category.id}",
                "subcategory_ids": [child.id for child in children(category)],
                "subcategory_list": None if lazy else [describe(c) for c in children(category)],
            }

        parent = int(request.get("parent_category_id", 0))
        chosen = [c for c in visible if (c.parent.id if c.parent else 0) == parent]
        if lazy:
            chosen = chosen[20 * (int(request.get("page", 1)) - 1) :][:20]
            chosen += [child for category in chosen for child in children(category)[:5]]
        listed = [describe(category) for category in chosen if not category.disabled]
        return Reply({"category_list": {"categories": listed}})

    def _latest(self, request, viewer):
        return self._list(request, [c for c in self._visible(viewer) if not c.muted], about=None)

    def _category(self, request, viewer, slugs, number):
        visible = self._visible(viewer)
        named = (c for c in visible if (c.id == int(number) if number else c.slug == slugs))
        if not (category := next(named, None)):
            return NOT_FOUND
        path = "/".join(c.slug for c in (category.parent, category) if c)
        if (slugs, number) != (path, str(category.id)):
            query = urlencode(request.query, doseq=True)
            return Reply(
                "", 301, {"Location": f"/forum/c/{path}/{category.id}/l/latest.json?{query}"}
            )
        children = [] if request.get("no_subcategories") == "true" else visible
        family = [category, *(c for c in children if c.parent is category)]
        return self._list(request, family, about=None if category.disabled else category)

    def _list(self, request, categories, about):
        threads = [t for t in self.community.by_activity() if t.category in categories]
        if request.get("order") != "activity":
            threads.sort(key=lambda thread: thread.title)
        threads.sort(key=lambda thread: not (about and thread.pinned))
        topics = [
            self._outline(thread)
            | {
                "bumped_at": iso(thread.active_at),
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
            "pinned": thread.pinned,
            "posts_count": 1 + sum(not post.whisper for post in thread.answers),
            "tags": [{"id": 1, "name": t} if self.is_new_version else t for t in thread.tags],
        }

    def _topic(self, request, viewer, number, only_posts):
        is_staff = viewer and viewer.staff
        if found := self.messages.find(id=int(number)):
            outline = {"id": found.id, "title": found.title, "archetype": "private_message"}
            members = [{"id": u.id, "username": u.name} for u in (found.sender, *found.recipients)]
            outline["details"] = {"allowed_users": members, "allowed_groups": []}
            posts = [self._post(post, i) for i, post in enumerate(found.posts, 1)]
            reply = self._with_posts(request, outline, posts, only_posts)
            return reply if can_see(viewer, found) else FORBIDDEN
        if not (thread := self.community.threads.get(int(number))):
            target = self.permalinks.get(int(number))
            return Reply("", 301, {"Location": target}) if target else NOT_FOUND
        if thread.category not in self._visible(viewer) or (thread.private and not is_staff):
            return FORBIDDEN
        posts = [
            self._post(post, 2 * i + 1)
            for i, post in enumerate([thread.question, *thread.answers])
            if is_staff or not post.whisper
        ]
        topic = self._outline(thread)
        accepted = [{"post_number": 2 * i + 3} for i, p in enumerate(thread.answers) if p.accepted]
        if self.is_new_version:
            topic["accepted_answers"] = accepted
        elif accepted:
            topic["accepted_answer"] = accepted[0]
        return self._with_posts(request, topic, posts, only_posts)

    def _post(self, post, number):
        user = post.user and self.community.user(post.user)
        link = post.links_to and f'<a href="{self.url}/forum/t/why/{post.links_to.id}/3"></a>'
        return {
            "id": post.id,
            "post_number": number,
            "post_type": 4 if post.whisper else 2 if post.staff_colour else 1,
            "user_id": post.user,
            "username": user and user.name,
            "name": "Full Name",
            "staff": bool(user and user.staff),
            "cooked": f"<p>{html.escape(post.body)}{link or ''}</p>",
            "created_at": iso(post.at),
            "hidden": post.hidden,
        } | ({"user_suspended": True} if user and user.suspended else {})

    def _with_posts(self, request, topic, posts, only_posts):
        if only_posts:
            asked = request.query["post_ids[]"][: self.most_posts_per_request]
            return Reply({"post_stream": {"posts": [p for p in posts if str(p["id"]) in asked]}})
        stream = {"posts": posts[20 * (int(request.get("page", 1)) - 1) :][:20]}
        if not stream["posts"]:
            return NOT_FOUND
        if len(posts) < self.huge_topic_posts:
            stream["stream"] = [post["id"] for post in posts]
        return Reply(topic | {"post_stream": stream})
