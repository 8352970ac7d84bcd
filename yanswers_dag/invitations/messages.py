"""The words of an invitation. Whatever a user wrote can neither ping anyone nor add markup."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from yanswers_dag.home import Home
from yanswers_dag.invitations.plan import Invitation
from yanswers_dag.settings.invitations import InvitationSettings
from yanswers_dag.store.demo import demo_notes

MAX_QUOTED_CHARACTERS = 160
MAX_OPENING_CHARACTERS = 280
PAUSE_DAYS = 30
HOW_TO_STOP = "To stop these messages, pause them or get fewer, tell the community's admins"
HOW_TO_REPLY = (
    f"Reply “stop” to get no more of these messages, “pause” for {PAUSE_DAYS} days without them, "
    "or “less” to get fewer. “Start” undoes any of those. Answers belong under the question."
)

# Every chat tool has its own markup and its own escapes, and some have none for a mention.
# Look-alikes (the full-width forms) are inert in all of them, and still read the same.
_MARKUP = re.compile(r"[@<>*_`~|\\\[\]$]|[#&:](?=\S)")
_FULL_WIDTH_OFFSET = ord("＠") - ord("@")
# A word joiner after the dot is invisible, and keeps `example.com` from becoming a link.
_DOT_IN_DOMAIN = re.compile(r"(?<=\w)\.(?=[^\W\d]{2})")
_WORD_JOINER = "\u2060"


@dataclass(frozen=True)
class Message:
    subject: str
    body: str


def inert(text: str, limit: int = MAX_QUOTED_CHARACTERS) -> str:
    """One short line that every channel shows as text."""
    words = text.split(maxsplit=limit)[:limit]
    line = " ".join("".join(c for c in word if _is_harmless(c)) for word in words)
    if len(line) > limit:
        line = line[: limit - 1] + "…"
    line = _MARKUP.sub(lambda mark: chr(ord(mark[0]) + _FULL_WIDTH_OFFSET), line)
    return _DOT_IN_DOMAIN.sub("." + _WORD_JOINER, line)


def _is_harmless(character: str) -> bool:
    # Persian and Indic words and some emoji need the two zero-width joiners.
    return character.isprintable() or character in "\u200c\u200d"


def _link(url: str | None) -> str | None:
    if url and re.match(r"https?://[^/\s]", url, re.IGNORECASE):
        return quote(url, safe="%/:?=&#+,;")
    return None


def compose(
    invitations: Sequence[Invitation], settings: InvitationSettings, preface: Sequence[str] = ()
) -> Message:
    """One message with all of one person's questions."""
    user_id, name = invitations[0].person.user_id, invitations[0].name
    count = "A question" if len(invitations) == 1 else f"{len(invitations)} questions"
    wait = "this question is" if len(invitations) == 1 else "these questions are"
    ask_admins = f"{HOW_TO_STOP} (your user id is {inert(user_id)})."
    paragraphs = [
        *preface,
        f"Hello {inert(name or f'user {user_id}')}, {wait} waiting for an answer.",
        *map(_paragraph, invitations),
        settings.how_to_stop or (HOW_TO_REPLY if settings.channel == "discourse" else ask_admins),
    ]
    return Message(f"{count} you may be able to answer", "\n\n".join(paragraphs))


def composer(home: Home, settings: InvitationSettings) -> Callable[[Sequence[Invitation]], Message]:
    """`compose` for this home. A message about the demo's posts says that they are made up."""
    return partial(compose, settings=settings, preface=demo_notes(home))


def _paragraph(invitation: Invitation) -> str:
    question = invitation.question
    title = question.title or f"Question {question.question_id} in {question.category}"
    reasons = "; ".join(map(inert, invitation.person.reasons))
    link = _link(question.url) or f"Question id: {inert(question.question_id)}"
    opening = inert(question.body or "", MAX_OPENING_CHARACTERS).strip()
    opening = opening and f"It begins: “{opening}”\n"
    return f"“{inert(title)}”\n{opening}{link}\nWhy you: {reasons}."
