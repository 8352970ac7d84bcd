"""The messages of an mbox file, or of a pipermail archive's monthly text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.cleaning.addresses import undisguised
from yanswers_dag.sources.files.limits import MAX_DEPTH, MAX_RECORD_BYTES, record_too_large
from yanswers_dag.sources.files.parsers.streams import InputFile

_CTIME = r"\w{3} +\w{3} +\d+ +\d+:\d\d.{0,20} \d{4}"
# Pipermail does not escape a line of text that starts with "From ", so it takes more than that.
_SEPARATOR = re.compile(rf"From (?:.{{0,300}} ({_CTIME}).{{0,9}}|-?)\s*$")
_HEADER = re.compile(r"[!-9;-~]+:")
# The standard parser takes several times as long, so it is kept for the bodies that need it.
_HEADERS = re.compile(r"((?:(?:From .*\n)*+(?:[!-9;-~]*:|[ \t]).*\n?)*+)\n?")
_FIELD = re.compile(r"(?m)^([!-9;-~]+):(.*(?:\n[ \t].*)*)")
_MIME_FIELDS = {"content-type", "content-transfer-encoding", "content-disposition"}
_CONTAINER = re.compile(rb"(?im)^content-type:\s*(?:multipart|message)/")
_MESSAGE_ID = re.compile(r"<([^<>]+)>")
_NAME_THEN_ADDRESS = re.compile(r"(?P<name>[^<]*)<(?P<address>[^<>]*)>")
_ADDRESS_THEN_NAME = re.compile(r"(?P<address>[^(]*)(?:\((?P<name>.*)\))?")
_WORD = r"=\?[\w*-]+\?[BbQq]\?[ ->@-~]*\?="
_WORDS = re.compile(rf"{_WORD}(?: ?{_WORD})*")
_HEADER_CHARACTERS = 2000


class Mail(NamedTuple):
    message_id: str | None
    # The messages that it replies to, the nearest first.
    ancestors: tuple[str, ...]
    sent_at: datetime | None
    address: str
    name: str
    subject: str
    list_name: str | None
    is_automatic: bool


def is_mbox(opening: str) -> bool:
    first, _, rest = opening.replace("\r", "\n").partition("\n")
    return bool(_SEPARATOR.match(first) and _HEADER.match(rest.lstrip("\n")))


def messages(file: InputFile) -> Iterator[tuple[int, Mail, str, bool]]:
    """Each one's line, its headers, its text, and whether that is HTML."""
    for line, received, source in _split(file):
        _, top, body = _HEADERS.split(source, 1)
        if not top.isascii():
            top = _decoded(_bytes(top), None, file.encoding)
        # Of two headers with one name, the first counts.
        fields = reversed(_FIELD.findall(top))
        headers = {name.lower(): " ".join(value.split()) for name, value in fields}
        if _MIME_FIELDS.isdisjoint(headers):
            text, is_html = _decoded(_bytes(body), None, file.encoding), False
        else:
            text, is_html = _mime_text(_bytes(source), file, line)
        yield line, _mail(headers, received, file.encoding), text, is_html


def _split(file: InputFile) -> Iterator[tuple[int, str | None, str]]:
    """Each message's line, the time on its separator, and its source."""
    lines: list[str] = []
    start = size = 0
    received, previous = None, ""
    for number, line in enumerate(replace(file, encoding="utf-8").lines("surrogateescape"), 1):
        separator = previous.startswith("From ") and _SEPARATOR.match(previous)
        if separator and _HEADER.match(line):
            if start:
                yield start, received, "".join(lines[:-1])
            lines, start, size, received = [], number - 1, 0, separator[1]
        lines.append(previous := line)
        size += len(line)
        if size > MAX_RECORD_BYTES:
            raise record_too_large(f"{file.name}, line {start}")
    if start:
        yield start, received, "".join(lines)


def _bytes(source: str) -> bytes:
    """As the file has them: each message has an encoding of its own."""
    return source.encode("utf-8", "surrogateescape")


def _mime_text(data: bytes, file: InputFile, line: int) -> tuple[str, bool]:
    if len(_CONTAINER.findall(data)) > MAX_DEPTH:
        raise YanswersError(
            f"{file.name}, line {line}: a mail is nested past the limit of {MAX_DEPTH} levels."
        )
    message = message_from_bytes(data)
    part = _text_part(message, "plain") or _text_part(message, "html")
    if not part or not isinstance(payload := part.get_payload(decode=True), bytes):
        return "", False
    text = _decoded(payload, part.get_content_charset(), file.encoding)
    return text, part.get_content_subtype() == "html"


def _text_part(message: Message, subtype: str) -> Message | None:
    for part in message.walk():
        is_attached = part.get_content_disposition() == "attachment"
        if part.get_content_type() == f"text/{subtype}" and not is_attached:
            return part
    return None


def _mail(headers: dict[str, str], received: str | None, encoding: str) -> Mail:
    def ids(name: str) -> list[str]:
        return _MESSAGE_ID.findall(headers[name].replace(" ", "")) if name in headers else []

    address, name = _sender(headers.get("from", ""), encoding)
    if " via " in name:  # The list has put its own address in place of the sender's.
        name = name.rpartition(" via ")[0].strip("'")
        own = _sender(headers.get("x-original-from") or headers.get("reply-to", ""), encoding)[0]
        address = own if own not in ("", address) else name.lower()
    return Mail(
        message_id=next(iter(ids("message-id")), headers.get("message-id")),
        ancestors=tuple(dict.fromkeys(ids("in-reply-to") + ids("references")[::-1])),
        sent_at=_time(headers.get("date")) or _time(received),
        address=address,
        name=name,
        subject=_words(headers.get("subject", ""), encoding),
        list_name=lists[0].partition(".")[0] if (lists := ids("list-id")) else None,
        is_automatic=headers.get("auto-submitted", "").lower().startswith("auto-replied"),
    )


def _sender(header: str, encoding: str) -> tuple[str, str]:
    """The standard parser gives up on a disguised address, such as `ada at example.org (Ada)`."""
    is_bracketed = header.endswith(">") or "(" not in header
    found = (is_bracketed and _NAME_THEN_ADDRESS.match(header)) or _ADDRESS_THEN_NAME.match(header)
    if not found:
        return "", ""
    name = _words(found["name"] or "", encoding).replace("\\", "").strip('" ')
    return undisguised(found["address"]), name


def _words(header: str, encoding: str) -> str:
    """Without the `=?utf-8?q?...?=` in which mail writes other letters than ASCII's."""

    def decoded(run: re.Match[str]) -> str:
        with suppress(HeaderParseError):
            words = decode_header(run[0])
            return "".join(
                _decoded(w, c, encoding) if isinstance(w, bytes) else w for w, c in words
            )
        return run[0]

    return _WORDS.sub(decoded, header[:_HEADER_CHARACTERS])


def _decoded(data: bytes, charset: str | None, otherwise: str) -> str:
    try:
        return data.decode(charset or otherwise, "replace").encode("utf-8", "replace").decode()
    except (LookupError, ValueError):  # Mail programs make up names, such as unknown-8bit.
        return data.decode(otherwise, "replace")


def _time(text: str | None) -> datetime | None:
    if not text:
        return None
    try:
        time = parsedate_to_datetime(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
