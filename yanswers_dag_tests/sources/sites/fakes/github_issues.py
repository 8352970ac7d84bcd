"""GitHub's REST API, with one repository's issues. A thread's category is its first label."""

import json
import re
import time
from urllib.parse import urlencode

from yanswers_dag_tests.sources.sites.fakes.community import BOT, iso
from yanswers_dag_tests.sources.sites.fakes.github import KEY
from yanswers_dag_tests.sources.sites.fakes.server import FakeSite, Reply

NOT_FOUND = Reply({"message": "Not Found"}, 404)
GHOST = {"id": 10137, "login": "ghost", "type": "User"}


class FakeGitHubIssues(FakeSite):
    """An Enterprise Server, since that can be on loopback."""

    is_private = False

    def __init__(self, community):
        super().__init__(community)
        community.shows_accepted = False
        self.page_url = f"{self.url}/brewers/kettle"
        self.source = f"issues:{self.page_url}"
        self.settings = {"github_api": f"{self.url}/api/graphql"}
        # By number.
        self.pull_requests, self.transferred = set(), set()

    def out_of_quota(self):
        quota = {"limit": 5000, "remaining": 0, "reset": time.time() + 3000}
        headers = {f"x-ratelimit-{name}": value for name, value in quota.items()}
        return Reply({"message": "API rate limit exceeded."}, 403, headers)

    def respond(self, request):
        if request.headers.get("Authorization", f"Bearer {KEY}") != f"Bearer {KEY}":
            return Reply({"message": "Bad credentials"}, 401)
        path = request.path.removeprefix("/api/v3")
        if path == "/search/issues":
            return Reply({"total_count": len(self.community.threads.keys() - self.pull_requests)})
        if path == "/repos/brewers/still/issues/1":
            moved = {"number": 1, "html_url": f"{self.url}/brewers/still/issues/1"}
            return Reply(self._issue(self.community.by_activity()[0]) | moved)
        if path == "/repos/brewers/kettle":
            return Reply({"html_url": self.page_url, "private": self.is_private})
        if path == "/repos/brewers/kettle/issues":
            return self._issues(request)
        if found := re.fullmatch(r"/repos/brewers/kettle/issues/(\d+)(/comments)?", path):
            return self._one(request, int(found[1]), comments=found[2])
        return NOT_FOUND

    def _issues(self, request):
        assert [request.get(n) for n in ("state", "sort", "direction")] == [
            "all",
            "updated",
            "desc",
        ]
        label = request.get("labels")
        threads = [t for t in self.community.by_activity() if not label or label in _labels(t)]
        return self._page(request, threads, self._issue, lambda t: [-t.active_at, -t.id])

    def _one(self, request, number, comments):
        if number in self.transferred:
            return Reply("", 301, {"Location": f"{self.url}/api/v3/repos/brewers/still/issues/1"})
        if not (thread := self.community.threads.get(number)):
            return Reply({"message": "This issue was deleted"}, 410)
        if comments:
            return self._page(request, _shown(thread), self._post, lambda post: [post.id])
        return Reply(self._issue(thread))

    def _page(self, request, items, describe, place):
        after = json.loads(request.get("after", "null"))
        rest = [item for item in items if after is None or place(item) > after]
        page = rest[: min(int(request.get("per_page", 30)), self.page_size)]
        headers = {}
        if len(rest) > len(page):
            query = urlencode(request.query | {"after": json.dumps(place(page[-1]))}, doseq=True)
            headers["Link"] = f'<{self.url}{request.path}?{query}>; rel="next"'
        return Reply([describe(item) for item in page], 200, headers)

    def _issue(self, thread):
        issue = self._post(thread.question) | {
            "number": thread.id,
            "title": thread.title,
            "state": "closed" if thread.closed else "open",
            "html_url": f"{self.page_url}/issues/{thread.id}",
            "updated_at": iso(thread.active_at),
            "labels": [{"name": name} for name in _labels(thread)],
            "comments": len(_shown(thread)),
        }
        return issue | ({"pull_request": {}} if thread.id in self.pull_requests else {})

    def _post(self, post):
        user = post.user and self.community.user(post.user)
        account = user and {
            "id": abs(user.id),
            "login": user.name,
            "type": "Bot" if user.id == BOT else "User",
            "html_url": f"{self.url}/{user.name}",
        }
        link = f"\n{self.page_url}/issues/{post.links_to.id}" if post.links_to else ""
        return {
            "id": post.id,
            "body": post.body + link,
            "created_at": iso(post.at),
            "user": account or GHOST,
            "author_association": "MEMBER" if user and user.staff else "NONE",
        }


def _labels(thread):
    return [thread.category.name, *thread.tags]


def _shown(thread):
    return [post for post in thread.answers if not post.hidden and not post.whisper]
