"""Reads a file or a folder, whatever its format."""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path

from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files import stackexchange, yahoo
from yanswers_dag.sources.files.cleaning import with_some_posts
from yanswers_dag.sources.files.folder import find_files
from yanswers_dag.sources.files.formats import Kind, Recognised
from yanswers_dag.sources.files.placeholders import without_placeholders
from yanswers_dag.sources.files.plain_tables import layouts, read_plain_table
from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.sources.files.table import Table
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)

SECONDS_BETWEEN_NOTES = 5


def read_files(path: Path, settings: FileSettings, bots: Collection[str] = ()) -> Iterator[Batch]:
    """Bounded batches, in which an id may repeat and an answer's question may be absent."""
    posts, noted_at = 0, time.monotonic()
    with ExitStack() as stack:
        batches = _batches(find_files(path, settings, stack), settings)
        for batch in with_some_posts(batches, str(path), allow_empty=False):
            yield without_placeholders(batch, bots)
            posts += len(batch.questions) + len(batch.answers)
            if time.monotonic() > noted_at + SECONDS_BETWEEN_NOTES:
                log.info("Read %s posts so far", f"{posts:,}")
                noted_at = time.monotonic()


def _batches(found: list[Recognised], settings: FileSettings) -> Iterator[Batch]:
    def files(kind: Kind) -> list[InputFile]:
        return [item.file for item in found if item.kind is kind]

    def tables(kind: Kind) -> list[Table]:
        return [item.table for item in found if item.kind is kind and item.table]

    answers, questions = layouts(settings)
    for kind, layout in (Kind.QUESTIONS, questions), (Kind.ANSWERS, answers):
        for table in tables(kind):
            yield from read_plain_table(table, layout, settings)
    if posts := tables(Kind.POSTS):
        yield from stackexchange.read_posts(posts, tables(Kind.USERS), tables(Kind.TAGS), settings)
    yield from yahoo.read_responses(files(Kind.YAHOO_RESPONSE))
    yield from yahoo.read_webscope(files(Kind.WEBSCOPE))
