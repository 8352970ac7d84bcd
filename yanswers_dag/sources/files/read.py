"""Reads a file, a folder or an archive, whatever its format."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning.cleaner import with_some_posts
from yanswers_dag.sources.files.cleaning.placeholders import without_placeholders
from yanswers_dag.sources.files.folder import find_files
from yanswers_dag.sources.files.formats.discourse import read_discourse
from yanswers_dag.sources.files.formats.issues import read_issues
from yanswers_dag.sources.files.formats.mail.read import read_mail
from yanswers_dag.sources.files.formats.slack import read_slack
from yanswers_dag.sources.files.formats.stackexchange import read_posts
from yanswers_dag.sources.files.formats.tables.read import read_tables
from yanswers_dag.sources.files.formats.yahoo import read_responses, read_webscope
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import FileTable
from yanswers_dag.sources.files.recognise import Kind, Recognised
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)

SECONDS_BETWEEN_NOTES = 5


def read_files(path: Path, settings: FileSettings, bots: Sequence[str] = ()) -> Iterator[Batch]:
    """Bounded batches, in which an id may repeat and an answer's question may be absent."""
    posts, noted_at = 0, time.monotonic()
    with ExitStack() as stack:
        batches = _batches(find_files(path, settings, stack), settings, bots)
        for batch in with_some_posts(batches, str(path), allow_empty=False):
            yield without_placeholders(batch, bots)
            posts += len(batch.questions) + len(batch.answers)
            if time.monotonic() > noted_at + SECONDS_BETWEEN_NOTES:
                log.info("Read %s posts so far", f"{posts:,}")
                noted_at = time.monotonic()


def _batches(
    found: list[Recognised], settings: FileSettings, bots: Sequence[str]
) -> Iterator[Batch]:
    def files(kind: Kind) -> list[InputFile]:
        return [item.file for item in found if item.kind is kind]

    def tables(kind: Kind) -> list[FileTable]:
        return [item.table for item in found if item.kind is kind and item.table]

    plain = [(item.table, item.matches) for item in found if item.table and item.matches]
    readers: dict[Kind, Callable[[list[InputFile]], Iterator[Batch]]] = {
        Kind.TABLE: lambda _: read_tables(plain, settings),
        Kind.STACK_EXCHANGE: lambda _: read_posts(
            tables(Kind.STACK_EXCHANGE), tables(Kind.USERS), tables(Kind.TAGS), settings
        ),
        Kind.YAHOO_RESPONSE: read_responses,
        Kind.WEBSCOPE: read_webscope,
        Kind.MAIL: read_mail,
        Kind.ISSUES: lambda saved: read_issues(saved, bots),
        Kind.DISCOURSE: lambda saved: read_discourse(saved, files(Kind.CATEGORIES), bots),
        Kind.SLACK: read_slack,
    }
    for kind, read in readers.items():
        if of_kind := files(kind):
            yield from read(of_kind)
