"""GitHub's GraphQL API, with one repository. Queries are validated and run against a schema."""

import json
import time
from functools import cache

import graphql

from yanswers_dag_tests.sources.sites.fakes.community import BOT, iso
from yanswers_dag_tests.sources.sites.fakes.server import FakeSite, Reply

KEY = "github-secret-3d0b"
SCHEMA = graphql.build_schema("""
type Query { repository(owner: String!, name: String!): Repository  node(id: ID!): Node }
interface Node { id: ID! }
interface Actor { login: String! }
type User implements Actor { login: String!  databaseId: Int }
type Bot implements Actor { login: String!  databaseId: Int }
type PageInfo { hasNextPage: Boolean!  endCursor: String }
enum Field { CREATED_AT UPDATED_AT }
enum Direction { ASC DESC }
input Order { field: Field!  direction: Direction! }
type Repository {
  isPrivate: Boolean!  hasDiscussionsEnabled: Boolean!
  discussionCategories(first: Int): Categories!
  discussions(first: Int, after: String, categoryId: ID, orderBy: Order): Discussions!
  discussion(number: Int!): Discussion
}
type Category { id: ID!  name: String!  slug: String! }
type Label { name: String! }
type Discussion implements Node {
  id: ID!  number: Int!  title: String!  bodyText: String!  url: String!  author: Actor
  createdAt: String!  updatedAt: String!  closed: Boolean!  locked: Boolean!
  category: Category!  answer: DiscussionComment  answerChosenAt: String
  labels(first: Int): Labels  comments(first: Int, after: String): Comments!
}
type DiscussionComment implements Node {
  id: ID!  bodyText: String!  createdAt: String!  deletedAt: String  author: Actor
  isAnswer: Boolean!  isMinimized: Boolean!  replies(first: Int, after: String): Comments!
}
type Categories { pageInfo: PageInfo!  nodes: [Category] }
type Labels { pageInfo: PageInfo!  nodes: [Label] }
type Discussions { pageInfo: PageInfo!  nodes: [Discussion]  totalCount: Int! }
type Comments { pageInfo: PageInfo!  nodes: [DiscussionComment]  totalCount: Int! }
""")


@cache
def _validated(query):
    document = graphql.parse(query)
    assert not (faults := graphql.validate(SCHEMA, document)), faults
    return document


def _connection(items, describe, place=lambda item: [item.id], most=100):
    """Its cursors name the last item's place in the order, as GitHub's do."""

    def resolve(_, first=0, after=None):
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
        root = {"repository": self._repository, "node": self._node}
        result = graphql.execute(
            SCHEMA, _validated(sent["query"]), root, variable_values=sent["variables"]
        )
        errors = [{"message": e.message, **e.extensions} for e in result.errors or []]
        return Reply({"data": result.data} | ({"errors": errors} if errors else {}))

    def _repository(self, _, owner, name):
        _found((owner, name) == ("brewers", "kettle"))
        threads = self.community.threads
        return {
            "isPrivate": self.is_private,
            "hasDiscussionsEnabled": True,
            "discussionCategories": _connection(self.community.categories, _category),
            "discussions": self._discussions,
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
        author = post.user and {
            "__typename": "Bot" if post.user == BOT else "User",
            "login": self.community.user(post.user).name,
            "databaseId": post.user,
        }
        return {"bodyText": post.body, "createdAt": iso(post.at), "author": author}


def _category(category):
    return {"id": f"DIC_{category.id}", "name": category.name, "slug": category.slug}
