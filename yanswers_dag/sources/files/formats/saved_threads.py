"""What saved issues and saved Discourse topics share: the crawls' own code makes their threads."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

import polars as pl
from pydantic_core import from_json, to_json

from yanswers_dag.sources.files.limits import MAX_POST_BYTES, post_too_large
from yanswers_dag.sources.files.on_disk import Lookup
from yanswers_dag.sources.files.parsers.json_records import NOT_AN_OBJECT, json_records
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import in_batches
from yanswers_dag.sources.thread import LeftOut, WholeThread
from yanswers_dag.sources.thread_batch import batch_of
from yanswers_dag.tables import Batch

Fields = dict[str, Any]

NOT_SAVED = "reply that its thread lists, but that the files do not hold"


class _Replies(WholeThread):
    """A thread whose question is only a stand-in, and is not stored."""


def replies_of(thread: WholeThread | LeftOut) -> WholeThread | LeftOut:
    """For a thread whose first post is not in the files. The home may have that already."""
    return _Replies(**vars(thread)) if isinstance(thread, WholeThread) else thread


def read_saved_threads(
    files: Iterable[InputFile],
    pieces_of: Callable[[Fields, InputFile, int], Iterable[tuple[int, Fields]]],
    thread_of: Callable[[list[Fields]], WholeThread | LeftOut],
    html: bool,
    lacks: frozenset[str],
) -> Iterator[Batch]:
    """A thread's pieces may be in any files. They are gathered on disk, by the thread's id."""
    unreadable = 0

    def pieces() -> Iterator[tuple[str, str]]:
        nonlocal unreadable
        for file in files:
            for size, line, fields in json_records(file):
                unreadable += fields is None
                for thread_id, piece in pieces_of(fields, file, line) if fields else ():
                    if size > MAX_POST_BYTES and _longest_text(piece) > MAX_POST_BYTES:
                        raise post_too_large(f"{file.name}, line {line}")
                    yield str(thread_id), to_json(piece).decode()

    with closing(Lookup()) as by_thread:
        by_thread.add_pairs(pieces())
        threads = (
            (sum(map(len, saved)), thread_of(list(map(from_json, saved))))
            for saved in by_thread.groups()
        )
        for group in in_batches(threads):
            batch = batch_of(group, html, lacks=lacks)
            is_real = [not isinstance(t, _Replies) for t in group if isinstance(t, WholeThread)]
            batch.questions = batch.questions.filter(pl.Series(is_real, dtype=pl.Boolean))
            yield batch
    yield Batch(skipped=Counter({NOT_AN_OBJECT: unreadable}))


def _longest_text(piece: Fields) -> int:
    return max(len(str(value)) for value in piece.values())
