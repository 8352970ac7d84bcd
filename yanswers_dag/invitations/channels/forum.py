"""Private messages on a Discourse forum: one conversation with each person."""

from collections.abc import Callable
from urllib.parse import quote
from uuid import uuid4

from pydantic import BaseModel

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.channels.base import (
    NO_CONNECTION,
    NO_REPLY,
    Channel,
    Declined,
    Delivery,
    Recipient,
    Unidentified,
    http_delivery,
)
from yanswers_dag.invitations.channels.replies import Replies, get_json
from yanswers_dag.invitations.messages import Message
from yanswers_dag.invitations.record import Conversation, Record, Status
from yanswers_dag.sources.sites.discourse.models import ANONYMISED
from yanswers_dag.sources.sites.discourse.session import KEY_VARIABLE, sender_name
from yanswers_dag.sources.sites.errors import CrawlStopped, Unreachable
from yanswers_dag.sources.sites.http import Http, json_of, retry_after


class _Options(BaseModel):
    allow_private_messages: bool = True
    enable_allowed_pm_users: bool = False


class _Account(BaseModel):
    id: int
    username: str
    suspended_till: str | None = None
    silenced_till: str | None = None
    can_send_private_message_to_user: bool = True
    # The forum lets staff overrule the rest, and shows them to staff alone.
    user_option: _Options = _Options()
    muted_usernames: list[str] = []
    ignored_usernames: list[str] = []
    allowed_pm_usernames: list[str] = []

    def is_of(self, user_id: str) -> bool:
        # An export may have usernames for ids.
        return user_id.lower() == (str(self.id) if user_id.isdigit() else self.username.lower())

    def objection(self, sender: str) -> str | None:
        def lists(names: list[str]) -> bool:
            return sender.lower() in map(str.lower, names)

        if self.suspended_till or self.silenced_till:
            return "is suspended or silenced"
        if self.username.lower() == sender.lower():  # Our messages would pass for their replies.
            return "is the sender"
        if ANONYMISED.fullmatch(self.username):
            return "has been anonymised"
        options = self.user_option
        is_open = self.can_send_private_message_to_user and options.allow_private_messages
        if not is_open or lists(self.muted_usernames + self.ignored_usernames):
            return f"takes no private messages from {sender}"
        if options.enable_allowed_pm_users and not lists(self.allowed_pm_usernames):
            return "takes private messages only from chosen people"
        return None


class _Profile(BaseModel):
    user: _Account


class ForumChannel(Channel):
    def __init__(self, home: Home, http: Http, current_name: Callable[[str], str | None]) -> None:
        if not http.keyed:
            raise YanswersError(f"Set {KEY_VARIABLE} to a key that may create posts.")
        self._http, self._current_name = http, current_name
        self._record, self._replies = Record(home), Replies(home, http)

    def look_up(self, user_id: str, name: str | None) -> Recipient:
        account = self._account(user_id, name)
        account = account or self._account(user_id, self._current_name(user_id))
        if not account:
            raise Unidentified("the forum does not show which account is theirs")
        if objection := account.objection(sender_name()):
            self._record.mark_unreachable(user_id)
            raise Declined(objection)
        return Recipient(user_id, account.username, self._replies.read_from(user_id, account.id))

    def _account(self, user_id: str, name: str | None) -> _Account | None:
        """The person's, if this name is still theirs."""
        if not name:
            return None
        path = f"/u/{quote(name, safe='')}.json"
        refusal = YanswersError("The forum shows no profiles to this key. Give it users:show.")
        profile = get_json(self._http, path, _Profile, refusal)
        return profile.user if profile and profile.user.is_of(user_id) else None

    def send(self, recipient: Recipient, message: Message) -> Delivery:
        if recipient.topic_id:
            return self._post({"topic_id": recipient.topic_id, "raw": message.body})[0]
        # Stored first: if the forum's reply is lost, this id still finds the person's "stop".
        conversation = Conversation(f"yanswers-{uuid4().hex}", recipient.user_id)
        self._record.keep_conversation(conversation)
        delivery, conversation.topic_id = self._post(
            {
                "archetype": "private_message",
                "target_recipients": recipient.name,
                "external_id": conversation.external_id,
                "title": message.subject,
                "raw": message.body,
            }
        )
        if delivery.status.may_have_arrived:
            self._record.keep_conversation(conversation)
        else:
            self._record.drop_conversation(conversation)
        return delivery

    def catch_up(self) -> None:
        self._replies.read_longest_unread()

    def _post(self, form: dict[str, object]) -> tuple[Delivery, int | None]:
        # On a new connection: one that the forum has since dropped would leave us in doubt.
        self._http.close()
        try:
            response = self._http.send_once("POST", "/posts.json", data=form, allow_redirects=False)
        except Unreachable as error:
            return NO_REPLY if error.maybe_sent else NO_CONNECTION, None
        except CrawlStopped:
            return Delivery(Status.FAILED, "the forum has asked for a pause"), None
        if response.status_code == 200 and (post := json_of(response)):
            return Delivery(Status.SENT), post.get("topic_id")
        if response.status_code == 429 and (seconds := retry_after(response)) is not None:
            self._http.pause(seconds)
            return Delivery(Status.FAILED, "HTTP 429", throttled=True), None
        return http_delivery(response.status_code), None
