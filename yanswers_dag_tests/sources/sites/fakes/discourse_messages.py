"""A Discourse forum's accounts and private messages."""

import re
import time
from dataclasses import dataclass, field
from itertools import count

from yanswers_dag_tests.sources.sites.fakes.community import Post, User, iso
from yanswers_dag_tests.sources.sites.fakes.server import Reply

NOT_FOUND = Reply({"errors": ["Not found."], "error_type": "not_found"}, 404)
FORBIDDEN = Reply({"errors": ["Not permitted."], "error_type": "invalid_access"}, 403)


def invalid(why):
    return Reply({"action": "create_post", "errors": [why]}, 422)


@dataclass(eq=False)
class Conversation:
    id: int
    title: str
    sender: User
    recipients: list[User]
    external_id: str | None
    posts: list[Post] = field(default_factory=list)


class Messages:
    """`conversations` holds all that were sent, in order."""

    # New conversations that someone who is not staff may start.
    daily_cap = 20

    def __init__(self, site):
        self._site = site
        self.conversations = []
        self._ids = count(900_000)

    def reply(self, conversation, user, text):
        """Adds a post by the user with this id."""
        conversation.posts.append(Post(next(self._ids), user, int(time.time()), text))
        return conversation.posts[-1]

    def find(self, **wanted):
        [(name, value)] = wanted.items()
        return next((c for c in self.conversations if getattr(c, name) == value), None)

    def profile(self, name, viewer):
        if not (user := self._site.community.user_named(name)):
            return NOT_FOUND
        shown = {
            "id": user.id,
            "username": user.name,
            "moderator": False,
            "admin": user.staff,
            "can_send_private_message_to_user": bool(viewer) and _may_write(viewer, user),
        }
        if user.suspended:
            shown["suspended_till"] = iso(time.time() + 10**8)
        if viewer and (viewer.staff or viewer is user):
            shown["user_option"] = {"allow_private_messages": user.allows_messages}
            shown |= {"muted_usernames": user.muted, "ignored_usernames": user.ignored}
        return Reply({"user": shown})

    def post(self, form, sender):
        if "topic_id" in form:
            conversation = self.find(id=int(form["topic_id"]))
            if not conversation or not can_see(sender, conversation):
                return invalid("The topic was not found.")
        elif refusal := self._refusal(form, sender):
            return refusal
        else:
            conversation = Conversation(
                next(self._ids), form["title"], sender, self._to(form), form.get("external_id")
            )
            self.conversations.append(conversation)
        post = self.reply(conversation, sender.id, form["raw"])
        number = len(conversation.posts)
        return Reply({"id": post.id, "topic_id": conversation.id, "post_number": number})

    def _to(self, form):
        return [self._site.community.user_named(n) for n in form["target_recipients"].split(",")]

    def _refusal(self, form, sender):
        assert form["archetype"] == "private_message"
        if None in (recipients := self._to(form)):
            return invalid("A recipient was not found.")
        for user in recipients:
            is_muted = sender.name in user.muted + user.ignored
            if not _may_write(sender, user) or (is_muted and not sender.staff):
                return invalid(f"{user.name} takes no messages.")
        external_id = form.get("external_id")
        if external_id is not None and not re.fullmatch(r"[\w-]{1,50}", external_id, re.ASCII):
            return invalid("External ID is invalid")
        if external_id and self.find(external_id=external_id):
            return invalid("External ID has already been taken")
        started = sum(conversation.sender is sender for conversation in self.conversations)
        if not sender.staff and started >= self.daily_cap:
            return self._site.too_fast(80_000)
        return None


def can_see(viewer, conversation):
    return viewer and (viewer.staff or viewer in (conversation.sender, *conversation.recipients))


def _may_write(sender, user):
    """Staff override a suspension, and a wish to get no messages."""
    return sender.staff or (user.allows_messages and not user.suspended)
