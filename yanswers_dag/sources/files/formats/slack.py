"""A Slack workspace export. A public channel is a category, and a message in it opens a thread."""

import html
import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import polars as pl
from pydantic import BaseModel

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import Person, PersonStatus
from yanswers_dag.sources.files.cleaning.addresses import without_addresses
from yanswers_dag.sources.files.cleaning.cleaner import Cleaner
from yanswers_dag.sources.files.cleaning.rows import DELETED, NOTICE
from yanswers_dag.sources.files.cleaning.threads import Post, posts_frame, split
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.parsers.json_records import (
    NOT_AN_OBJECT,
    Model,
    json_records,
    validated,
)
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import FAULT, FILE, LINE, in_batches
from yanswers_dag.sources.thread import LeftOut
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)

TITLE_CHARACTERS = 120
_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_MESSAGES = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_LINK = re.compile(r"/archives/(\w+)/p(\d{10})(\d{6})(?:\?thread_ts=([\d.]+))?")


class _Channel(BaseModel):
    id: str
    name: str
    is_private: bool | None = False
    is_archived: bool | None = False


class _User(BaseModel):
    id: str
    name: str | None = None
    real_name: str | None = None
    deleted: bool | None = False
    is_bot: bool | None = False
    is_admin: bool | None = None

    def person(self) -> Person:
        status: PersonStatus = "bot" if self.is_bot else "deleted" if self.deleted else "active"
        name = next((n for n in (self.real_name, self.name) if n and "@" not in n), None)
        return Person(user_id=self.id, name=name, status=status, staff=self.is_admin)


class _Message(BaseModel):
    # Both a message's time and its id in the channel.
    ts: float
    thread_ts: float | None = None
    subtype: str | None = None
    user: str | None = None
    bot_id: str | None = None
    text: str | None = None
    pinned_to: list[str] | None = None


def files_of_exports(files: Sequence[InputFile]) -> set[InputFile]:
    """The JSON beside a `channels.json`, and all that its channels' folders hold.

    They are told by their paths, so that a private one need not be opened.
    """
    roots = {file.path.parent for file in files if file.path.name == "channels.json"}
    if not roots:
        return set()
    channels = {file.path.parent for file in files if _DAY.fullmatch(file.path.name)}
    channels = {folder for folder in channels if folder.parent in roots}
    roots = {folder.parent for folder in channels}
    return {
        file
        for file in files
        if (roots if file.path.suffix == ".json" else channels).intersection(file.path.parents)
    }


def read_slack(files: Sequence[InputFile]) -> Iterator[Batch]:
    by_path = {file.path: file for file in files}
    cleaner = Cleaner(
        ValueParser("Slack"), html=False, lacks=frozenset({"restricted", "accepted", "tags"})
    )
    for root in (path.parent for path in by_path if path.name == "channels.json"):
        users = (by_path.get(root / name) for name in ("org_users.json", "users.json"))
        people = {user.id: user.person() for file in users for user in _listed(_User, file)}
        days = _public_days(root, by_path)
        posts = (post for file, channel in days for post in _posts(file, channel, people))
        for group in in_batches(posts):
            frame = posts_frame(group).with_columns(without_addresses(pl.col("body")))
            title = pl.col("body").str.extract(r"\S.*", 0).str.head(TITLE_CHARACTERS)
            yield cleaner.batch(*split(frame.with_columns(title=title)))
        yield Batch.of(people=people.values())


def _listed(model: type[Model], file: InputFile | None) -> list[Model]:
    return [validated(model, r.fields, file, r.line) for r in json_records(file)] if file else []


def _public_days(
    root: PurePath, files: dict[PurePath, InputFile]
) -> Iterator[tuple[InputFile, _Channel]]:
    """Only a folder that `channels.json` lists is public. The others are never opened."""
    private = {_key(group.name) for group in _listed(_Channel, files.get(root / "groups.json"))}
    channels = _listed(_Channel, files[root / "channels.json"])
    private.update(_key(channel.name) for channel in channels if channel.is_private)
    public = {_key(c.name): c for c in channels if _key(c.name) not in private}
    left_out = set()
    for path, file in files.items():
        if path.parent.parent == root and _DAY.fullmatch(path.name):
            if channel := public.get(_key(path.parent.name)):
                yield file, channel
            else:
                left_out.add(path.parent)
    if left_out:
        log.info(
            "%s: folders not read, as channels.json lists no such public channel: %s",
            root,
            len(left_out),
        )


def _key(name: str) -> str:
    """File systems differ in how they keep accents and capitals."""
    return unicodedata.normalize("NFC", name).casefold()


def _posts(
    file: InputFile, channel: _Channel, people: dict[str, Person]
) -> Iterator[tuple[int, Post]]:
    def as_text(markup: re.Match[str]) -> str:
        person = people.get(markup[1].removeprefix("@"))
        return f"@{person.name}" if person and person.name else markup[2] or markup[1]

    if not file.opening():
        raise YanswersError(f"{file.name}: it is empty. Export or copy it again.")
    for size, line, fields in json_records(file):
        post: Post = {FILE: file.name, LINE: line}
        if fields is None:
            yield size, post | {FAULT: NOT_AN_OBJECT}
            continue
        message = validated(_Message, fields, file, line)
        person, text = people.get(message.user or ""), message.text or ""
        is_bot = person.status == "bot" if person else bool(message.bot_id)
        is_bot |= message.subtype == "bot_message" or message.user == "USLACKBOT"
        thread_id = f"{channel.id}-{message.thread_ts or message.ts:.6f}"
        links = (f"{c}-{thread or f'{s}.{part}'}" for c, s, part, thread in _LINK.findall(text))
        post |= {
            FAULT: _why_left_out(message, is_bot),
            "thread_id": thread_id,
            "post_id": f"{channel.id}-{message.ts:.6f}",
            "opens": message.thread_ts in (None, message.ts),
            "posted_at": f"{message.ts:.6f}",
            "user_id": message.user,
            "user_name": person and person.name,
            "bot": is_bot,
            "category": channel.name,
            "body": html.unescape(_MARKUP.sub(as_text, text)),
            "closed": bool(channel.is_archived),
            "pinned": bool(message.pinned_to),
            "links": "|".join(link for link in dict.fromkeys(links) if link != thread_id) or None,
        }
        yield size, post


def _why_left_out(message: _Message, is_bot: bool) -> str | None:
    if message.subtype == "tombstone":
        return DELETED
    if message.subtype not in _MESSAGES:
        return NOTICE
    # Forms post people's questions through a bot, so its message counts once it has a thread.
    return str(LeftOut.BOT) if is_bot and not message.thread_ts else None
