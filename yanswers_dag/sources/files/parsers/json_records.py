"""Streams the objects of a JSON file: JSON Lines, an array, one object, or several of these."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import MAX_DEPTH, MAX_RECORD_BYTES, record_too_large
from yanswers_dag.sources.files.parsers.streams import InputFile

Model = TypeVar("Model", bound=BaseModel)

NOT_AN_OBJECT = "not a JSON object"
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,\0]*")
_TWO_LINES = re.compile(r"\{.*\}\s*\n\s*\{")
# Programs that shorten a text can leave half of an emoji, which is no character.
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_LONE_SURROGATE = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


class JsonRecord(NamedTuple):
    size: int
    line: int
    # None for a value that is no object, or a line that is no JSON.
    fields: dict[str, Any] | None


def json_records(file: InputFile) -> Iterator[JsonRecord]:
    is_one_object = file.is_short() and file.head().startswith(b"{") and file.encoding == "utf-8"
    if is_one_object and (fields := _parsed(file.head())):  # As backup tools save each post.
        return iter([JsonRecord(len(file.head()), 1, fields)])
    opening = file.opening()
    is_named_so = re.search(r"(?i)\.(jsonl|ndjson)(\.gz)?$", file.name)
    if _TWO_LINES.match(opening) or (is_named_so and not re.match(r"\[|\{\s*\n", opening)):
        return _lines(file)
    return _Scanner(file).records()


def validated(model: type[Model], fields: Any, file: InputFile, line: int) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"])) or "the record"
        raise YanswersError(f"{file.name}, line {line}: {field}: {fault['msg']}.") from None


def _lines(file: InputFile) -> Iterator[JsonRecord]:
    """A broken line costs only itself."""
    for number, line in enumerate(file.lines(), 1):
        if not line.isspace():
            value = _parsed(line)
            if value is None and _SURROGATE.search(line):
                value = _parsed(_whole_characters(line))
            yield JsonRecord(len(line), number, value if isinstance(value, dict) else None)


def _parsed(text: str | bytes) -> Any:
    try:
        return from_json(text, cache_strings="keys")
    except ValueError:
        return None


def _whole_characters(text: str) -> str:
    return _LONE_SURROGATE.sub(lambda found: "" if found[1] else found[0], text)


class _Scanner:
    """Steps through the outer arrays, and has the standard parser read each value in them."""

    def __init__(self, file: InputFile) -> None:
        self._name = file.name
        self._chunks = file.chunks()
        self._text, self._at, self._line = "", 0, 1

    def records(self) -> Iterator[JsonRecord]:
        depth = 0
        while character := self._next_character():
            if character == "[" or (character == "]" and depth):
                depth += 1 if character == "[" else -1
                if depth > MAX_DEPTH:
                    raise self._too_deep()
                self._at += 1
            else:
                value, end = self._value()
                yield JsonRecord(
                    end - self._at, self._line, value if isinstance(value, dict) else None
                )
                self._move_to(end)
        if depth:
            raise self._unreadable("it ends too soon, so the file is cut short")

    def _next_character(self) -> str:
        while gap := _BETWEEN_VALUES.match(self._text, self._at):
            self._move_to(gap.end())
            if self._at < len(self._text) or not self._read_more():
                break
        return self._text[self._at : self._at + 1]

    def _value(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - 12 or error.msg.startswith("Unterminated")
                if is_cut and self._read_more():
                    continue
                self._move_to(error.pos)
                cause = f"{error.msg}, or the file is cut short" if is_cut else error.msg
                raise self._unreadable(cause) from None
            except RecursionError:
                raise self._too_deep() from None
            except ValueError:
                raise self._unreadable("a number has thousands of digits") from None
            if _SURROGATE.search(self._text, self._at, end):
                value = _DECODER.decode(_whole_characters(self._text[self._at : end]))
            return value, end

    def _read_more(self) -> bool:
        """At least doubles what is left to parse, so that a long value is parsed few times."""
        pieces = [self._text[self._at :]]
        left = size = len(pieces[0])
        if left > MAX_RECORD_BYTES:
            raise record_too_large(f"{self._name}, line {self._line}")
        while size <= min(2 * left, MAX_RECORD_BYTES) and (chunk := next(self._chunks, "")):
            pieces.append(chunk)
            size += len(chunk)
        if size > left:
            self._text, self._at = "".join(pieces), 0
        return size > left

    def _move_to(self, at: int) -> None:
        self._line += self._text.count("\n", self._at, at)
        self._at = at

    def _too_deep(self) -> YanswersError:
        return self._unreadable(f"it is nested past the limit of {MAX_DEPTH} levels")

    def _unreadable(self, cause: str) -> YanswersError:
        return YanswersError(f"{self._name}, line {self._line}: the JSON cannot be read: {cause}.")
