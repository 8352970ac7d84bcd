"""GitHub's GraphQL API, with one repository. Queries are validated and run on its own schema."""

import json
import os
import time
from functools import cache
from pathlib import Path

import graphql

from yanswers_dag_tests.sources.sites.fakes.community import BOT, iso
from yanswers_dag_tests.sources.sites.fakes.server import FakeSite, Reply

KEY = "github-secret-3d0b"
_TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "yanswers-tests"
SCHEMA_FILE = _TOOLS / "node_modules" / "@octokit" / "graphql-schema" / "schema.graphql"


@cache
def _schema():
    return graphql.build_schema(SCHEMA_FILE.read_text("utf-8"), assume_valid=True, no_location=True)


@cache
def _validated(query):
    document = graphql.parse(query)
    assert not (faults := graphql.validate(_schema(), document)), faults
    return document


def _connection(items, describe, place=lambda item: [item.id], most=100):
    """Its cursors name the last item's place in the order, as GitHub's do."""

    def resolve(_, first=0, after=None, **defaults):
        assert first <= 100
        rest = [item for item in items if after is None or place(item) > json.loads(after)]
        page = rest[: min(first, most)]
        end = json.dumps(place(page[-1])) if page else None
        return {
            "totalCount": len(items),
            "nodes": [describe(item) for item in page],
            "pageInfo": {"hasNextPage": len(rest) > len(page), "endCursor": end},
        }

    return resolve


def _found(thing):
    if not thing:
        raise graphql.GraphQLError("Could not resolve it.", extensions={"type": "NOT_FOUND"})
    return thing


class FakeGitHub(FakeSite):
    source = "github:brewers/kettle"
    is_private = False
    most_threads_per_query = 100

    @property
    def settings(self):
        return {"github_api": f"{self.url}/graphql"}

    def out_of_quota(self, seconds=3000):
        headers = {"limit": 5000, "remaining": 4, "reset": time.time() + seconds}
        return Reply(
            {"errors": [{"type": "RATE_LIMIT", "message": "Allowance used up."}]},
            headers={f"x-ratelimit-{name}": value for name, value in headers.items()},
        )

    def respond(self, request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return Reply({"message": "Bad credentials"}, 401)
        sent = json.loads(request.body)
        if sent["query"].count("discussion(") > self.most_threads_per_query:
            return Reply("<html>Timed out</html>", 504)
        root = {"repository": self._repository, "node": self._node, "organization": self._owner}
        result = graphql.execute(
            _schema(), _validated(sent["query"]), root, variable_values=sent["variables"]
        )
        errors = [{"message": e.message, **e.extensions} for e in result.errors or []]
        return Reply({"data": result.data} | ({"errors": errors} if errors else {}))

    def _owner(self, _, login):
        """Its Discussions are those of its last repository."""
        _found(login == "brewers")

        def describe(name):
            page = "orgs/brewers" if name == "kettle" else f"brewers/{name}"
            urls = [f"https://github.example/{page}/discussions/1"]
            return {"name": name, "discussions": _connection(urls, lambda url: {"url": url}, list)}

        return {"repositories": _connection(["barrel", "cask", "kettle"], describe, list, most=2)}

    def _repository(self, _, owner, name, followRenames):
        _found((owner, name) == ("brewers", "kettle"))
        threads = self.community.threads
        return {
            "isPrivate": self.is_private,
            "hasDiscussionsEnabled": True,
            "discussionCategories": _connection(self.community.categories, _category),
            "discussions": self._discussions,
            "pinnedDiscussions": _connection(
                [thread for thread in threads.values() if thread.pinned],
                lambda thread: {"discussion": self._discussion(thread)},
            ),
            "discussion": lambda _, number: self._discussion(_found(threads.get(number))),
        }

    def _discussions(self, info, categoryId=None, orderBy=None, **paging):
        assert orderBy in (None, {"field": "UPDATED_AT", "direction": "DESC"})
        threads = self.community.by_activity()
        threads = [t for t in threads if categoryId in (None, f"DIC_{t.category.id}")]
        pages = _connection(
            threads, self._discussion, lambda t: [-t.active_at, -t.id], self.page_size
        )
        return pages(info, **paging)

    def _node(self, _, id):
        for thread in self.community.threads.values():
            if id == f"D_{thread.id}":
                return self._discussion(thread)
            for post in thread.answers:
                if id == str(post.id):
                    return self._comment(thread, post)
        return _found(None)

    def _discussion(self, thread):
        accepted = next((post for post in thread.answers if post.accepted), None)
        return self._post(thread.question) | {
            "__typename": "Discussion",
            "id": f"D_{thread.id}",
            "number": thread.id,
            "title": thread.title,
            "url": f"https://github.example/brewers/kettle/discussions/{thread.id}",
            "updatedAt": iso(thread.active_at),
            "closed": thread.closed,
            "locked": False,
            "category": _category(thread.category),
            "answer": accepted and self._comment(thread, accepted),
            "answerChosenAt": accepted and iso(accepted.at + 30),
            "labels": _connection(thread.tags, lambda tag: {"name": tag}, lambda tag: [tag]),
            "comments": self._replies(thread, None),
        }

    def _replies(self, thread, parent):
        posts = [post for post in thread.answers if post.reply_to is parent and not post.whisper]
        return _connection(posts, lambda post: self._comment(thread, post))

    def _comment(self, thread, post):
        return self._post(post) | {
            "__typename": "DiscussionComment",
            "id": str(post.id),
            "isAnswer": post.accepted,
            "isMinimized": post.hidden,
            "replies": self._replies(thread, post),
        }

    def _post(self, post):
        user = post.user and self.community.user(post.user)
        author = user and {
            "__typename": "Bot" if user.id == BOT else "User",
            "login": user.name,
            "url": f"https://github.example/{user.name}",
            "databaseId": user.id,
        }
        return {
            "body": post.body + (f" [Here](#top), #{post.links_to.id}" if post.links_to else ""),
            "bodyText": post.body,
            "createdAt": iso(post.at),
            "author": author,
            "authorAssociation": "MEMBER" if user and user.staff else "NONE",
        }


def _category(category):
    return {"id": f"DIC_{category.id}", "name": category.name, "slug": category.slug}
