"""Streams the records of an XML file, one element at a time."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import MAX_POST_BYTES, MAX_XML_DEPTH, post_too_large
from yanswers_dag.sources.files.streams import InputFile

# Real dumps hold characters that XML forbids, and one of them would cost the rest of the file.
_FORBIDDEN_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_FORBIDDEN_REFERENCE = re.compile(
    rb"&#(?![xX][AD];)(?:x0*(?i:[0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef])"
    rb"|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]|5(?:529[6-9]|5[3-9]\d\d|6\d{3}|7[0-2]\d\d|73[0-3]\d|734[0-3])"
    rb"|6553[45]));"
)
_LONGEST_REFERENCE = 16


def root_name(file: InputFile) -> str:
    found = re.search(r"<([A-Za-z_][\w.-]*)", re.sub(r"(?s)<!--.*?-->", "", file.opening()))
    return found[1] if found else ""


def records(file: InputFile, *names: str) -> Iterator[tuple[int, int, Element]]:
    """The size, the line and the element of each record that has one of these names."""
    reader = _RecordReader(file.name, names)
    held = ""
    for chunk in file.chunks():
        text = held + chunk
        # A reference that the chunk cuts in two waits for its other half.
        cut = text.rfind("&", -_LONGEST_REFERENCE)
        text, held = (text, "") if cut < 0 else (text[:cut], text[cut:])
        yield from reader.feed(text)
    yield from reader.feed(held, last=True)


def text_of(record: Element, path: str) -> str | None:
    return (record.findtext(path) or "").strip() or None


class _RecordReader:
    def __init__(self, name: str, record_names: tuple[str, ...]) -> None:
        self._name = name
        self._record_names = record_names
        self._found: list[tuple[int, int, Element]] = []
        self._builder = TreeBuilder()
        self._depth = self._record_depth = self._line = self._fed = self._last_end = 0
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.StartDoctypeDeclHandler = self._doctype

    def feed(self, text: str, last: bool = False) -> list[tuple[int, int, Element]]:
        data = text.replace("\ufffe", "").replace("\uffff", "").encode()
        data = _FORBIDDEN_REFERENCE.sub(b"", data.translate(None, _FORBIDDEN_BYTES))
        if not self._fed:
            data = data.lstrip()
        try:
            self._parser.Parse(data, last)
        except expat.ExpatError as error:
            cause = "it ends too soon; is it cut short?" if last else expat.ErrorString(error.code)
            raise YanswersError(f"{self._name}, line {error.lineno}: bad XML: {cause}") from None
        self._fed += len(data)
        if self._fed - self._last_end > MAX_POST_BYTES:
            raise post_too_large(self._place())
        found, self._found = self._found, []
        return found

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_XML_DEPTH:
            raise YanswersError(f"{self._place()}: XML nested past the limit of {MAX_XML_DEPTH}.")
        if not self._record_depth:
            if name not in self._record_names:
                return
            self._record_depth, self._line = self._depth, self._parser.CurrentLineNumber
            self._builder = TreeBuilder()
            self._parser.CharacterDataHandler = self._builder.data
        self._builder.start(name, attributes)

    def _end(self, name: str) -> None:
        if self._record_depth:
            element = self._builder.end(name)
            if self._depth == self._record_depth:
                end = self._parser.CurrentByteIndex
                self._found.append((end - self._last_end, self._line, element))
                self._record_depth, self._last_end = 0, end
                self._parser.CharacterDataHandler = None
        self._depth -= 1

    def _doctype(self, name: str, system_id: str | None, public_id: Any, declares: int) -> None:
        if system_id or declares:
            raise YanswersError(
                f"{self._place()}: a DOCTYPE that declares entities or names another file is "
                "refused. No real export has one."
            )

    def _place(self) -> str:
        return f"{self._name}, line {self._parser.CurrentLineNumber}"
