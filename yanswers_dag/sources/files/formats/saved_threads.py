"""What saved issues and saved Discourse topics share: the crawls' own code makes their threads."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel

from yanswers_dag.sources.files.limits import MAX_POST_BYTES, post_too_large
from yanswers_dag.sources.files.on_disk import Lookup
from yanswers_dag.sources.files.parsers.json_records import NOT_AN_OBJECT, json_records
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import in_batches
from yanswers_dag.sources.thread import LeftOut, WholeThread
from yanswers_dag.sources.thread_batch import batch_of
from yanswers_dag.tables import Batch

Fields = dict[str, Any]
# What one record says of one thread.
Copy = TypeVar("Copy", bound=BaseModel)

NOT_SAVED = "reply that its thread lists, but that the files do not hold"


def replies_of(thread: WholeThread | LeftOut) -> WholeThread | LeftOut:
    """For a thread whose first post is not in the files."""
    return replace(thread, has_question=False) if isinstance(thread, WholeThread) else thread


def read_saved_threads(
    files: Iterable[InputFile],
    model: type[Copy],
    copies_in: Callable[[Fields, InputFile, int], Iterable[tuple[int, Copy]]],
    thread_of: Callable[[list[Copy]], WholeThread | LeftOut],
    html: bool,
    lacks: frozenset[str],
) -> Iterator[Batch]:
    """Copies of a thread may be in any files. They are gathered on disk, by the thread's id."""
    unreadable = 0

    def copies() -> Iterator[tuple[str, str]]:
        nonlocal unreadable
        for file in files:
            for size, line, fields in json_records(file):
                unreadable += fields is None
                for thread_id, copy in copies_in(fields, file, line) if fields else ():
                    if size > MAX_POST_BYTES and _longest_text(copy.model_dump()) > MAX_POST_BYTES:
                        raise post_too_large(f"{file.name}, line {line}")
                    yield str(thread_id), copy.model_dump_json(exclude_unset=True)

    with closing(Lookup()) as by_thread:
        by_thread.add_pairs(copies())
        threads = (
            (sum(map(len, saved)), thread_of(list(map(model.model_validate_json, saved))))
            for saved in by_thread.groups()
        )
        for group in in_batches(threads):
            yield batch_of(group, html, lacks=lacks)
    yield Batch(skipped=Counter({NOT_AN_OBJECT: unreadable}))


def _longest_text(value: Any) -> int:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return max(map(_longest_text, items), default=0)
    return len(str(value))
