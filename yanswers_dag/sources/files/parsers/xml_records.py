"""Streams the records of an XML file, keeping only the last few in memory."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TypeAlias

import polars as pl
from lxml import etree

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import MAX_DEPTH, MAX_POST_BYTES, post_too_large
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import FileTable, in_batches, text_frame

Element: TypeAlias = etree._Element

# Real dumps hold characters that XML forbids, and one of them would cost the rest of the file.
_FORBIDDEN_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_NONCHARACTERS = re.compile(rb"\xef\xbf[\xbe\xbf]")
# Line ends, by far the most common references, need no second look.
_REFERENCE = re.compile(rb"&#(?!x[AD];)(?:x([0-9a-fA-F]{1,8})|([0-9]{1,8}));")
_LONGEST_REFERENCE = 12


class XmlTable(FileTable):
    """A table of a Stack Exchange dump: `<row>` elements, with their values as attributes.

    Its header is given, since a dump leaves out the attribute where a value is null.
    """

    unit = "record"

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        names = [self.header[self.position(name) or 0].encode() for name in columns.values()]
        rows = (
            (size, (number, None, *map(row.get, names)))
            for size, number, row in records(self.file, "row")
        )
        for batch in in_batches(rows):
            yield text_frame(columns, batch)


def root_name(file: InputFile) -> str:
    opening = re.sub(r"(?s)<!--.*?-->", "", file.opening())
    if re.search(r"<!DOCTYPE[^>]*(\[|SYSTEM)", opening):
        raise _doctype_refused(file)
    found = re.search(r"<([A-Za-z_][\w.-]*)", opening)
    return found[1] if found else ""


def records(file: InputFile, *names: str) -> Iterator[tuple[int, int, Element]]:
    """The bytes read for each element with one of these names, its number, and the element."""
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names],
        encoding="utf-8",
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    number = size = 0
    for data in chain(_allowed_bytes(file), [None]):
        _feed(parser, data, file)
        size += len(data or b"")
        record = None
        for _, record in parser.read_events():
            if not number and _declares_entities(record):
                raise _doctype_refused(file)
            number += 1
            yield size, number, record
            size = 0
        if record is not None:
            _forget_all_before(record)
        elif size > MAX_POST_BYTES:
            raise post_too_large(f"{file.name}, record {number + 1}")


def text_of(record: Element, name: str) -> str | None:
    """Of the child with that name, in any namespace."""
    return (record.findtext(f"{{*}}{name}") or "").strip() or None


def _feed(parser: etree.XMLPullParser, data: bytes | None, file: InputFile) -> None:
    try:
        parser.close() if data is None else parser.feed(data)
    except etree.XMLSyntaxError as error:
        place = f"{file.name}, line {error.lineno}"
        cause = re.sub(r",? line \d+, column \d+$", "", error.msg).strip()
        if "depth" in cause:
            cause = f"it is nested past the limit of {MAX_DEPTH} levels"
        elif "XML_PARSE_HUGE" in cause or "too long" in cause:
            raise post_too_large(place) from None
        elif data is None:
            cause = "it ends too soon, so the file is cut short or a part of it is missing"
        raise YanswersError(f"{place}: the XML cannot be read: {cause[:200]}.") from None


def _allowed_bytes(file: InputFile) -> Iterator[bytes]:
    held, started = b"", False
    for chunk in file.chunks():
        data = held + chunk.encode().translate(None, _FORBIDDEN_BYTES)
        if not started:  # XML allows nothing before its declaration, and editors do.
            data, started = data.lstrip(), True
        # A reference that the chunk cuts in two waits for its other half.
        cut = data.rfind(b"&", -_LONGEST_REFERENCE)
        data, held = (data, b"") if cut < 0 else (data[:cut], data[cut:])
        data = _REFERENCE.sub(_if_allowed, data)
        yield _NONCHARACTERS.sub(b"", data) if b"\xef" in data else data
    yield held


def _if_allowed(reference: re.Match[bytes]) -> bytes:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    printable = 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0x10000 <= code < 0x110000
    return reference[0] if printable or code in (9, 10, 13) else b""


def _forget_all_before(record: Element) -> None:
    for element in (record, *record.iterancestors()):
        if (parent := element.getparent()) is not None:
            del parent[: parent.index(element)]


def _declares_entities(record: Element) -> bool:
    document = record.getroottree().docinfo
    return bool(document.system_url or (document.internalDTD and document.internalDTD.entities()))


def _doctype_refused(file: InputFile) -> YanswersError:
    return YanswersError(
        f"{file.name}: its DOCTYPE declares entities or names another file, which is refused. "
        "Delete the DOCTYPE line: the posts do not need it."
    )
