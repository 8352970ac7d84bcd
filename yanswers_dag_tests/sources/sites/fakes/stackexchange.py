"""The Stack Exchange API, with one site."""

import html
import re

from yanswers_dag_tests.sources.sites.fakes.server import FakeSite, Reply

KEY = "stack*secret(7c)"


def error(error_id, name, message):
    return Reply({"error_id": error_id, "error_name": name, "error_message": message}, 400)


class FakeStackExchange(FakeSite):
    source = "stackexchange:brewing"
    # With this set, pages tell how much of `quota` is left.
    quota_max = None
    backoff = None

    @property
    def settings(self):
        return {"stackexchange_api": f"{self.url}/2.3"}

    def out_of_quota(self):
        return error(502, "throttle_violation", "too many, more available in 41000 seconds")

    def respond(self, request):
        if request.get("site") != "brewing":
            return error(400, "bad_parameter", f"No site found for name `{request.get('site')}`")
        if request.get("key", KEY) != KEY:
            return error(400, "bad_parameter", f"`{request.get('key')}` is not a known key")
        if int(request.get("page", 1)) > 25 and not request.get("key"):
            return error(403, "access_denied", "page above 25 requires a key")
        found = re.fullmatch(r"/2\.3(/questions)?(?:/([\d;]+))?(/answers)?", request.path)
        if not found:
            return error(404, "no_method", "no method found with this name")
        threads = self.community.by_activity()
        if found[2]:
            if len(ids := found[2].split(";")) > 100:
                return error(400, "bad_parameter", "ids")
            threads = [thread for thread in threads if str(thread.id) in ids]
        if found[3]:
            return self._page(request, [self._answer(t, p) for t in threads for p in _shown(t)])
        questions = [self._question(thread) for thread in threads]
        tag = request.get("tagged")
        return self._page(request, [q for q in questions if not tag or tag in q["tags"]])

    def _page(self, request, items):
        by = {"activity": "last_activity_date", "creation": "creation_date"}
        by = by[request.get("sort", "activity")]
        low, high = int(request.get("min", 0)), int(request.get("max", 2**40))
        latest = int(request.get("todate", 2**40))
        items = [i for i in items if low <= i[by] <= high and i["creation_date"] <= latest]
        if request.get("filter") == "total":
            return Reply({"total": len(items)})
        items.sort(key=lambda item: item[by], reverse=request.get("order") != "asc")
        size = int(request.get("pagesize", 30))
        if ";" not in request.path or request.path.endswith("answers"):
            size = min(size, self.page_size)
        rest = items[size * (int(request.get("page", 1)) - 1) :]
        if request.get("filter") != "withbody":
            rest = [{name: v for name, v in item.items() if name != "body"} for item in rest]
        body = {"items": rest[:size], "has_more": len(rest) > size}
        if self.quota_max:
            body |= {"quota_max": self.quota_max, "quota_remaining": self.quota}
        return Reply(body | ({"backoff": self.backoff} if self.backoff else {}))

    def _post(self, thread, post):
        owner = {"user_type": "does_not_exist", "display_name": "user88"}
        if post.user:
            owner = {
                "user_type": "moderator" if self.community.user(post.user).staff else "registered",
                "user_id": post.user,
                "display_name": "O&#39;Hop",
                "link": f"https://brewing.example/users/{post.user}",
            }
        link = post.links_to and f'<a href="https://brewing.example/q/{post.links_to.id}/5"></a>'
        return {
            "question_id": thread.id,
            "owner": owner,
            "creation_date": post.at,
            "last_activity_date": post.at,
            "body": f"<p>{html.escape(post.body)}{link or ''}</p>",
        }

    def _question(self, thread):
        question = self._post(thread, thread.question) | {
            "title": html.escape(thread.title),
            "tags": [thread.category.name, *thread.tags],
            "link": f"https://brewing.example/questions/{thread.id}",
            "last_activity_date": thread.active_at,
            "answer_count": len(_shown(thread)),
        }
        for post in _shown(thread):
            question |= {"accepted_answer_id": post.id} if post.accepted else {}
        return question | ({"closed_date": thread.active_at} if thread.closed else {})

    def _answer(self, thread, post):
        return self._post(thread, post) | {"answer_id": post.id, "is_accepted": post.accepted}


def _shown(thread):
    return [post for post in thread.answers if not post.hidden and not post.whisper]
