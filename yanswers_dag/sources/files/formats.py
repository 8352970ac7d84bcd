"""Tells from a file's first bytes and its columns what it holds."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files import stackexchange
from yanswers_dag.sources.files.delimited import CsvTable
from yanswers_dag.sources.files.json_lines import JsonLinesTable
from yanswers_dag.sources.files.plain_tables import layouts
from yanswers_dag.sources.files.streams import HEAD_BYTES, InputFile
from yanswers_dag.sources.files.table import Table
from yanswers_dag.sources.files.xml_records import root_name
from yanswers_dag.sources.files.xml_table import XmlTable


class Kind(Enum):
    QUESTIONS = auto()
    ANSWERS = auto()
    POSTS = auto()
    USERS = auto()
    TAGS = auto()
    YAHOO_RESPONSE = auto()
    WEBSCOPE = auto()


class NotPosts(YanswersError):
    """A sound file, but of something else. A folder may hold such files."""

    def __init__(self, message: str, closest: Kind | None = None) -> None:
        super().__init__(message)
        self.closest = closest


@dataclass(frozen=True)
class Recognised:
    kind: Kind
    file: InputFile
    table: Table | None = None


SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a ZIP archive or an Excel workbook. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save it as CSV",
    b"BZh": "compressed with bzip2. Unpack it first",
    b"\xfd7zXZ": "compressed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it first",
}
_XML_ROOTS = {
    "posts": Kind.POSTS,
    "users": Kind.USERS,
    "resultset": Kind.YAHOO_RESPONSE,
    "error": Kind.YAHOO_RESPONSE,
    "ystfeed": Kind.WEBSCOPE,
}


def recognise(file: InputFile, settings: FileSettings) -> Recognised:
    head, opening = file.head(), file.opening()
    if head.startswith(b"PAR1"):
        from yanswers_dag.sources.files.parquet import ParquetTable  # PyArrow is slow to import.

        return _by_columns(ParquetTable(file), settings)
    for magic, what in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise NotPosts(f"{file.name}: it is {what}.")
    if not opening and len(head) < HEAD_BYTES:
        raise NotPosts(f"{file.name}: it is empty.")
    if opening.startswith("<"):
        return _by_root(file, opening)
    if "\0" in opening[:16]:
        raise NotPosts(f"{file.name}: it is not XML, CSV, JSON Lines, Parquet or a 7z archive.")
    if opening.startswith("[") and opening[1:].lstrip()[:1] in ("{", "]"):
        raise NotPosts(f"{file.name}: it is one JSON array. Write one object a line (JSON Lines).")
    if opening.startswith("{") or file.name.lower().endswith(".jsonl"):
        return _by_columns(JsonLinesTable(file), settings)
    known = [*stackexchange.POST_COLUMNS.values(), "DisplayName", "Tag"]
    for layout in layouts(settings):
        known += [*layout.columns, *layout.renamed.values()]
    return _by_columns(CsvTable(file, known), settings)


def _by_root(file: InputFile, opening: str) -> Recognised:
    root = root_name(file)
    kind = Kind.WEBSCOPE if "<vespaadd" in opening else _XML_ROOTS.get(root.lower())
    if not kind:
        raise NotPosts(
            f"{file.name}: its root is <{root[:40]}>, so it is not a Stack Exchange Posts.xml, "
            "a Yahoo! Answers response or the Webscope L6 file."
        )
    return Recognised(kind, file, XmlTable(file) if kind in (Kind.POSTS, Kind.USERS) else None)


def _by_columns(table: Table, settings: FileSettings) -> Recognised:
    answers, questions = layouts(settings)
    missing = {
        Kind.ANSWERS: answers.missing_from(table),
        Kind.QUESTIONS: questions.missing_from(table),
        Kind.POSTS: stackexchange.missing_from_posts(table),
    }
    # Mapped names such as `id` and `created` can fit both tables.
    named = Path(table.file.name).name.upper()
    for kind, other in (Kind.QUESTIONS, Kind.ANSWERS), (Kind.ANSWERS, Kind.QUESTIONS):
        if named.startswith(f"{kind.name}."):
            del missing[other]
    for kind, columns in missing.items():
        if not columns:
            return Recognised(kind, table.file, table)
    for kind, names in (Kind.USERS, ("Id", "DisplayName")), (Kind.TAGS, ("Id", "Tag")):
        if all(map(table.has, names)):
            return Recognised(kind, table.file, table)

    # The message is about the table that it comes closest to being.
    expected = {
        Kind.QUESTIONS: [*questions.required, *questions.renamed.values()],
        Kind.ANSWERS: [*answers.required, *answers.renamed.values()],
        Kind.POSTS: ["CreationDate", "OwnerUserId", "PostTypeId"],
    }
    closest = max(
        (kind for kind in expected if kind in missing),
        key=lambda k: (sum(map(table.has, expected[k])), k.name in named),
    )
    remedy = (
        "A table of Stack Exchange posts needs it."
        if closest is Kind.POSTS
        else f"Give the file's own names under [files.{closest.name.lower()}] in yanswers.toml."
    )
    raise NotPosts(table.lacking(missing[closest], remedy), closest)
