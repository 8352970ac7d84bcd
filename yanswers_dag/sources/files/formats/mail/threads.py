"""Which thread each mail of a list is in, and which person sent it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from yanswers_dag.sources.files.cleaning.addresses import garbled, is_garbled, opaque_id

# How long after a thread's last mail a reply to it is still expected.
REPLIES_WITHIN = timedelta(days=30)
_REPLY = r"(?:re|aw|sv|antw|odp|r)(?:\[\d+\])? ?:"
_PREFIXES = re.compile(rf"(?i)^(?:\s*(?:{_REPLY}|fwd? ?:|wg ?:|\[[^\]]*\]))*")
_MARKED_AS_REPLY = re.compile(rf"(?i)(?:\s*\[[^\]]*\])*\s*{_REPLY}")
_OLD_SUBJECT = re.compile(r"(?i)(?:[(\[]was\b|\bwas:).*")
# The share of their runs of three letters that two spellings of a subject have in common.
_ALIKE = 0.5


class Outline(NamedTuple):
    """What threading needs of a mail. Ids are opaque."""

    post_id: str
    ancestors: tuple[str, ...]
    sent_at: datetime
    subject: str
    has_quotes: bool


def is_marked_as_reply(subject: str) -> bool:
    return bool(_MARKED_AS_REPLY.match(subject))


def thread_ids(mails: Sequence[Outline]) -> dict[str, str]:
    """For each mail's id, that of the mail which opens its thread."""
    in_order = sorted(mails, key=lambda mail: mail.sent_at)
    by_id = {mail.post_id: mail for mail in in_order}
    topics = {subject: _topic(subject) for subject in {mail.subject for mail in mails}}
    parents: dict[str, str] = {}
    latest_on: dict[str, Outline] = {}
    for mail in in_order:
        topic = topics[mail.subject]
        parent = next((by_id[i] for i in mail.ancestors if i in by_id and i != mail.post_id), None)
        # People also start a new subject by replying to any old mail.
        if parent and (_is_same(topic, topics[parent.subject]) or _is_renamed(mail.subject)):
            parents[mail.post_id] = parent.post_id
        elif (is_marked := is_marked_as_reply(mail.subject)) or mail.ancestors:
            # It may reply to a digest or to a mail sent off the list, or have lost its headers.
            earlier = latest_on.get(topic)
            is_early = mail.sent_at < in_order[0].sent_at + REPLIES_WITHIN
            if topic and earlier and mail.sent_at < earlier.sent_at + REPLIES_WITHIN:
                parents[mail.post_id] = earlier.post_id
            elif is_early and mail.ancestors and not parent and (is_marked or mail.has_quotes):
                # Its thread began before these files do, and the home may have it.
                parents[mail.post_id] = mail.ancestors[-1]
        latest_on[topic] = mail
    return _roots(list(by_id), parents)


def _topic(subject: str) -> str:
    return re.sub(r"\W+", "", _OLD_SUBJECT.sub("", _PREFIXES.sub("", subject)).casefold())[:200]


def _is_same(topic: str, other: str) -> bool:
    """Mail programs cut subjects short and mangle their accents, and people add "solved"."""
    if topic in other or other in topic:
        return True
    ours, theirs = ({text[at : at + 3] for at in range(len(text))} for text in (topic, other))
    return 2 * len(ours & theirs) > _ALIKE * (len(ours) + len(theirs))


def _is_renamed(subject: str) -> bool:
    return is_marked_as_reply(subject) and not _OLD_SUBJECT.search(subject)


def _roots(ids: Sequence[str], parents: dict[str, str]) -> dict[str, str]:
    """Wrong clocks can put a reply before its parent, and wrong headers can make a circle."""
    roots: dict[str, str] = {}
    for start in ids:
        chain: dict[str, None] = {}
        at = start
        while at not in roots and at not in chain:
            chain[at] = None
            at = parents.get(at, at)
        roots.update(dict.fromkeys(chain, roots.get(at, at)))
    return roots


def user_ids(addresses: Sequence[str]) -> dict[str, str]:
    """The same for each disguise of an address, and in whichever files it is read."""
    alike: dict[str, list[str]] = defaultdict(list)
    for address in dict.fromkeys(filter(None, addresses)):
        alike[garbled(address)].append(address)
    ids: dict[str, str] = {}
    for key, forms in alike.items():
        # Garbling makes al@ and ai@ the same. Where both are seen in full, they are two people.
        others = [address for address in forms if not is_garbled(address)][1:]
        ids |= dict.fromkeys(forms, opaque_id(key))
        ids |= {address: _exact_id(address) for address in others}
    return ids


def possible_ids(address: str) -> list[str]:
    """The ids that `user_ids` may have given an address. Of those in use, the first is meant."""
    return [_exact_id(address.lower()), opaque_id(garbled(address.lower()))]


def _exact_id(address: str) -> str:
    return opaque_id(f"in full: {address}")
