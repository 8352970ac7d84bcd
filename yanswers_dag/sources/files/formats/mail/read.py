"""A mailing list's archive. The mail that opens a thread is a question, and replies are answers."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

import polars as pl

from yanswers_dag.sources.files.cleaning.addresses import opaque_id, without_addresses
from yanswers_dag.sources.files.cleaning.cleaner import Cleaner
from yanswers_dag.sources.files.cleaning.repeats import REPEAT
from yanswers_dag.sources.files.cleaning.threads import Post, posts_frame, split
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.formats.mail.mbox import Mail, messages
from yanswers_dag.sources.files.formats.mail.text import QUOTED_LINE, own_text
from yanswers_dag.sources.files.formats.mail.threads import (
    Outline,
    is_marked_as_reply,
    thread_ids,
    user_ids,
)
from yanswers_dag.sources.files.on_disk import Spill
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import FAULT, FILE, LINE, in_batches
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)

_LACKS = frozenset({"closed", "restricted", "pinned", "accepted", "tags", "links"})
_TAG = re.compile(r"\[([^\]]{1,60})\]")
_QUOTED_LINE = re.compile(QUOTED_LINE)


def read_mail(files: Sequence[InputFile]) -> Iterator[Batch]:
    """A reply may be in any file, so all are read before the first thread is known."""
    archive = _Archive()
    cleaner = Cleaner(ValueParser("mail"), html=False, lacks=_LACKS)
    with closing(Spill()) as spill:
        for group in in_batches(post for file in files for post in archive.posts(file)):
            is_html, is_reply = (pl.Series([p[name] for p in group]) for name in ("html", "reply"))
            body = own_text(pl.col("body"), pl.lit(is_html), pl.lit(is_reply))
            spill.add(posts_frame(group).with_columns(body=body))
        threads = thread_ids(list(archive.outlines.values()))
        users = user_ids(archive.addresses_by_age())
        for frame in spill:
            frame = frame.with_columns(
                thread_id=_looked_up(frame["post_id"], threads),
                user_id=_looked_up(frame["user_id"], users),
            )
            yield cleaner.batch(*split(_finished(frame, archive.list_tags)))
    if archive.undecodable:
        log.info(
            "Mails with letters that could not be decoded: %s. For those that state no encoding, "
            'name it under [files] in yanswers.toml, such as encoding = "latin-1".',
            f"{archive.undecodable:,}",
        )


def _looked_up(keys: pl.Series, values: dict[str, str]) -> pl.Series:
    return pl.Series(list(map(values.get, keys.to_list())), dtype=pl.String)


def _finished(posts: pl.DataFrame, list_tags: dict[str, str]) -> pl.DataFrame:
    tag = pl.lit(_looked_up(posts[FILE], list_tags))
    bracketed = [f"[{each}]" for each in set(list_tags.values())]
    subject = pl.col("title").str.replace_many(bracketed, [""]) if bracketed else pl.col("title")
    # A sender with no name has the address in its place.
    name = without_addresses(pl.col("user_name")).str.replace_all(r"\S*[…@]\S*", "")
    return posts.with_columns(
        opens=pl.col("post_id").eq_missing(pl.col("thread_id")),
        title=without_addresses(subject.str.replace(r"(?i)^(\s*(re|fwd?) ?:)+", "")),
        category=without_addresses(pl.coalesce("category", tag)),
        user_name=name,
    )


class _Archive:
    """Keeps what threading needs of each mail, while the texts go to disk."""

    def __init__(self) -> None:
        self.outlines: dict[str, Outline] = {}
        # For each file, the `[name]` that the list puts in most of its subjects.
        self.list_tags: dict[str, str] = {}
        self.undecodable = 0
        self._addresses: dict[str, str] = {}

    def posts(self, file: InputFile) -> Iterator[tuple[int, Post]]:
        tags: Counter[str | None] = Counter()
        for line, mail, text, is_html in messages(file):
            found = _TAG.search(mail.subject)
            tags[found and found[1]] += 1
            self.undecodable += "\ufffd" in text or "\ufffd" in mail.name
            post_id, is_repeat = self._keep(mail, text)
            post = {
                FILE: file.name,
                LINE: line,
                FAULT: REPEAT if is_repeat else None,
                "post_id": post_id,
                "posted_at": mail.sent_at and mail.sent_at.isoformat(),
                "user_id": mail.address,
                "user_name": mail.name,
                "bot": mail.is_automatic,
                "category": mail.list_name,
                "title": mail.subject,
                "body": text,
                "html": is_html,
                "reply": bool(mail.ancestors) or is_marked_as_reply(mail.subject),
            }
            yield len(text) + len(mail.subject), post
        for tag, count in tags.most_common(1):
            if tag and count > tags.total() / 2:
                self.list_tags[file.name] = tag

    def addresses_by_age(self) -> list[str]:
        in_order = sorted(self.outlines.values(), key=lambda mail: mail.sent_at)
        return [self._addresses[mail.post_id] for mail in in_order]

    def _keep(self, mail: Mail, text: str) -> tuple[str, bool]:
        """The mail's id, and whether it has been read before."""
        post_id = mail.message_id and opaque_id(mail.message_id)
        # Some mail programs give every message the same Message-ID.
        is_taken = post_id in self.outlines and self.outlines[post_id].sent_at != mail.sent_at
        if not post_id or is_taken:
            post_id = opaque_id(f"{mail.address} {mail.sent_at} {mail.subject}")
        is_repeat = post_id in self.outlines
        if mail.sent_at and not is_repeat:
            ancestors = tuple(map(opaque_id, mail.ancestors))
            has_quotes = (">" in text or "|" in text) and bool(_QUOTED_LINE.search(text))
            self.outlines[post_id] = Outline(
                post_id, ancestors, mail.sent_at, mail.subject, has_quotes
            )
            self._addresses[post_id] = mail.address
        return post_id, is_repeat
