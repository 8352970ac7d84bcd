"""Tells from a file's first bytes and its columns what it holds."""

import re
from contextlib import ExitStack
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning.columns import (
    ANSWERS,
    POSTS,
    QUESTIONS,
    ColumnMatch,
    names_in,
)
from yanswers_dag.sources.files.formats import discourse, issues, stackexchange
from yanswers_dag.sources.files.formats.mail.mbox import is_mbox
from yanswers_dag.sources.files.formats.tables.shapes import no_shape_fits, shapes_of
from yanswers_dag.sources.files.parsers.delimited import CsvTable
from yanswers_dag.sources.files.parsers.json_records import json_records
from yanswers_dag.sources.files.parsers.json_table import JsonTable
from yanswers_dag.sources.files.parsers.lookalikes import (
    NotPosts,
    refuse_other_exports,
    refuse_other_formats,
)
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import FileTable, column_key
from yanswers_dag.sources.files.parsers.xml_records import XmlTable, root_name


class Kind(Enum):
    TABLE = auto()
    STACK_EXCHANGE = auto()
    YAHOO_RESPONSE = auto()
    WEBSCOPE = auto()
    MAIL = auto()
    ISSUES = auto()
    DISCOURSE = auto()
    SLACK = auto()
    # These are read only along with posts.
    USERS = auto()
    TAGS = auto()
    CATEGORIES = auto()

    @property
    def has_posts(self) -> bool:
        return self not in (Kind.USERS, Kind.TAGS, Kind.CATEGORIES)


@dataclass(frozen=True)
class Recognised:
    kind: Kind
    file: InputFile
    table: FileTable | None = None
    # How a plain table is read. One of questions joined to answers has two.
    matches: tuple[ColumnMatch, ...] = ()


_JSON = re.compile(r"[\[\s]*[{\]]|\[[\[\s]*$")
_XML_ROOTS = {
    "posts": Kind.STACK_EXCHANGE,
    "postswithdeleted": Kind.STACK_EXCHANGE,
    "users": Kind.USERS,
    "resultset": Kind.YAHOO_RESPONSE,
    "error": Kind.YAHOO_RESPONSE,
    "ystfeed": Kind.WEBSCOPE,
}
_XML_HEADERS = {
    Kind.STACK_EXCHANGE: stackexchange.DUMP_HEADER,
    Kind.USERS: list(stackexchange.USER_COLUMNS.values()),
}
_JSON_KINDS = {
    Kind.ISSUES: issues.is_issue_or_comment,
    Kind.DISCOURSE: discourse.is_topic_or_post,
    Kind.CATEGORIES: discourse.is_category,
}
_USUAL_COLUMNS = [
    *stackexchange.DUMP_HEADER,
    *("DisplayName", "Tag"),
    *(name for shape in (QUESTIONS, ANSWERS) for name in shape.names),
    *(name for column in POSTS.required for name in POSTS.names[column].split()),
]


def recognise(file: InputFile, settings: FileSettings, stack: ExitStack) -> Recognised:
    opening = file.opening()
    if opening.startswith("{"):  # First, since an archive may hold 100,000 of these.
        return _by_first_record(file, settings)
    if file.head().startswith(b"PAR1"):
        # PyArrow would add a tenth of a second to every cold `route --file`.
        from yanswers_dag.sources.files.parsers.parquet import ParquetTable

        return _by_columns(ParquetTable(file, stack), settings)
    refuse_other_formats(file)
    if not opening and file.is_short():
        raise NotPosts(f"{file.name}: it is empty.")
    if opening.startswith("<"):
        return _by_root(file, opening)
    if is_mbox(opening):
        return Recognised(Kind.MAIL, file)
    if "\0" in opening[:16]:
        raise NotPosts(f"{file.name}: it is not XML, CSV, JSON, Parquet, mbox, zip or 7z.")
    if _JSON.match(opening) or file.name.lower().endswith(".jsonl"):
        return _by_first_record(file, settings)
    if file.name.lower().endswith(".json") and re.search(r"(?m)^\s*[\[{]", opening):
        message = f"{file.name}: it has text above its JSON: {opening[:20]!r}. Delete that."
        raise NotPosts(message, is_data=True)
    mapped = names_in(settings.questions, settings.answers, settings.posts)
    return _by_columns(CsvTable(file, [*_USUAL_COLUMNS, *mapped]), settings)


def _by_root(file: InputFile, opening: str) -> Recognised:
    root = root_name(file)
    kind = Kind.WEBSCOPE if "<vespaadd" in opening else _XML_ROOTS.get(root.lower())
    if not kind:
        raise NotPosts(
            f"{file.name}: it is XML whose root is <{root[:40]}>, so it is not a Stack Exchange "
            "Posts.xml, a Yahoo! Answers response or the Webscope L6 file."
        )
    header = _XML_HEADERS.get(kind)
    return Recognised(kind, file, XmlTable(file, header) if header else None)


def _by_first_record(file: InputFile, settings: FileSettings) -> Recognised:
    first = next((record.fields for record in json_records(file) if record.fields), None)
    if first is None:
        raise NotPosts(f"{file.name}: it is empty, or JSON without any object.")
    if not _is_described(first, settings):
        for kind, fits in _JSON_KINDS.items():
            if fits(first):
                return Recognised(kind, file)
    return _by_columns(JsonTable(file), settings)


def _is_described(record: dict[str, Any], settings: FileSettings) -> bool:
    """Settings that name a record's fields outrank the format that it has."""
    for mapping in filter(None, (settings.questions, settings.answers, settings.posts)):
        names = {column_key(name.partition(".")[0]) for name in names_in(mapping)}
        if len(names) > 1 and names <= set(map(column_key, record)):
            return True
    return False


def _by_columns(table: FileTable, settings: FileSettings) -> Recognised:
    if matches := shapes_of(table, settings):
        return Recognised(Kind.TABLE, table.file, table, matches)
    if not stackexchange.missing_from_posts(table):
        return Recognised(Kind.STACK_EXCHANGE, table.file, table)
    for kind, names in (Kind.USERS, ("Id", "DisplayName")), (Kind.TAGS, ("Id", "Tag")):
        if all(map(table.has, names)):
            return Recognised(kind, table.file, table)
    if not settings.posts:
        refuse_other_exports(table)
    raise no_shape_fits(table, settings)
