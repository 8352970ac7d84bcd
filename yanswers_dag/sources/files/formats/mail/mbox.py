"""The messages of an mbox file, or of a pipermail archive's monthly text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.cleaning.addresses import undisguised
from yanswers_dag.sources.files.limits import MAX_DEPTH, MAX_RECORD_BYTES, record_too_large
from yanswers_dag.sources.files.parsers.streams import InputFile

_CTIME = r"\w{3} +\w{3} +\d+ +\d+:\d\d.{0,20} \d{4}"
# Pipermail does not escape a line of text that starts with "From ", so it takes more than that.
_SEPARATOR = re.compile(rf"From (?:.{{0,300}} ({_CTIME}).{{0,9}}|-?)\s*$")
_HEADER = re.compile(r"[!-9;-~]+:")
_CONTAINER = re.compile(rb"(?im)^content-type:\s*(?:multipart|message)/")
_MESSAGE_ID = re.compile(r"<([^<>]+)>")
_NAME_THEN_ADDRESS = re.compile(r"(?P<name>[^<]*)<(?P<address>[^<>]*)>")
_ADDRESS_THEN_NAME = re.compile(r"(?P<address>[^(]*)(?:\((?P<name>.*)\))?")
_HEADER_CHARACTERS = 2000


@dataclass(frozen=True, slots=True)
class Mail:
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
    for line, separator, data in _split(file):
        if len(_CONTAINER.findall(data)) > MAX_DEPTH:
            raise YanswersError(
                f"{file.name}, line {line}: a mail is nested past the limit of {MAX_DEPTH} levels."
            )
        message = message_from_bytes(data)
        part = _text_part(message, "plain") or _text_part(message, "html")
        text = ""
        if part and isinstance(payload := part.get_payload(decode=True), bytes):
            text = _decoded(payload, part.get_content_charset(), file.encoding)
        is_html = bool(part and part.get_content_subtype() == "html")
        yield line, _mail(message, separator, file.encoding), text, is_html


def _split(file: InputFile) -> Iterator[tuple[int, str, bytes]]:
    """Each message has an encoding of its own, so its bytes are passed on as they are."""
    lines: list[str] = []
    start = size = 0
    previous = ""
    for number, line in enumerate(replace(file, encoding="utf-8").lines("surrogateescape"), 1):
        if previous.startswith("From ") and _SEPARATOR.match(previous) and _HEADER.match(line):
            if start:
                yield start, lines[0], "".join(lines[1:-1]).encode("utf-8", "surrogateescape")
            lines, start, size = [previous], number - 1, 0
        lines.append(previous := line)
        size += len(line)
        if size > MAX_RECORD_BYTES:
            raise record_too_large(f"{file.name}, line {start}")
    if start:
        yield start, lines[0], "".join(lines[1:]).encode("utf-8", "surrogateescape")


def _text_part(message: Message, subtype: str) -> Message | None:
    for part in message.walk():
        is_attached = part.get_content_disposition() == "attachment"
        if part.get_content_type() == f"text/{subtype}" and not is_attached:
            return part
    return None


def _mail(message: Message, separator: str, encoding: str) -> Mail:
    raw = {name.lower(): value for name, value in reversed(list(message.raw_items()))}

    def header(name: str) -> str:
        if not (text := raw.get(name, "")).isascii():
            text = _decoded(text.encode("utf-8", "surrogateescape"), None, encoding)
        return " ".join(text.split())

    def ids(name: str) -> list[str]:
        return ["".join(found.split()) for found in _MESSAGE_ID.findall(header(name))]

    address, name = _sender(header("from"), encoding)
    if " via " in name:  # The list has put its own address in place of the sender's.
        name = name.rpartition(" via ")[0].strip("'")
        own = _sender(header("x-original-from") or header("reply-to"), encoding)[0]
        address = own if own not in ("", address) else name.lower()
    envelope = _SEPARATOR.match(separator)
    return Mail(
        message_id=next(iter(ids("message-id")), header("message-id") or None),
        ancestors=tuple(dict.fromkeys([*ids("in-reply-to"), *reversed(ids("references"))])),
        sent_at=_time(header("date")) or _time(envelope and envelope[1]),
        address=address,
        name=name,
        subject=_words(header("subject"), encoding),
        list_name=next((found.partition(".")[0] for found in ids("list-id")), None),
        is_automatic=header("auto-submitted").lower().startswith("auto-replied"),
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

    word = r"=\?[\w*-]+\?[BbQq]\?[ ->@-~]*\?="
    return re.sub(rf"{word}(?: ?{word})*", decoded, header[:_HEADER_CHARACTERS])


def _decoded(data: bytes, charset: str | None, otherwise: str) -> str:
    try:
        return data.decode(charset or otherwise, "replace").encode("utf-8", "replace").decode()
    except (LookupError, ValueError):  # Mail programs make up names, such as unknown-8bit.
        return data.decode(otherwise, "replace")


def _time(text: str | None) -> datetime | None:
    try:
        time = parsedate_to_datetime(text or "")
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
