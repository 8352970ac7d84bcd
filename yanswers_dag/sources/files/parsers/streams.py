"""A file's bytes and text, whether it is plain, gzipped, in a zip or cut into parts."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path, PurePath
from typing import IO, Any

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import (
    FREE_ARCHIVE_BYTES,
    MAX_POST_BYTES,
    check_expansion,
    post_too_large,
)

BLOCK_BYTES = 1 << 18
HEAD_BYTES = 1 << 14
GZIP = b"\x1f\x8b"
# As Spark, DuckDB and BigQuery name the files of one table.
_SHARD = re.compile(r"(part|data)?[\W_]*\d")
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""")


@dataclass(frozen=True)
class ZipMember:
    archive: zipfile.ZipFile
    info: zipfile.ZipInfo


@dataclass(frozen=True, eq=False)
class InputFile:
    # What messages call it.
    name: str
    # One file, or the pieces that it was cut into, in order. An unpacked one has no path.
    parts: tuple[Path | ZipMember | IO[bytes], ...]
    # Used unless the file states its own.
    encoding: str = "utf-8"

    @classmethod
    def at(cls, path: Path, encoding: str = "utf-8") -> "InputFile":
        return cls(str(path), (path,), encoding)

    @cached_property
    def path(self) -> PurePath:
        """For a member of a zip, as if the zip were a folder."""
        return self.parts[0] if isinstance(self.parts[0], Path) else PurePath(self.name)

    def is_named(self, *words: str) -> bool:
        """As `answers.csv`, `Answers (1).csv` and `answers/part-0.csv` are named `answers`."""
        pattern = rf"(?i)({'|'.join(words)})[\W\d_]*\."
        names = self.path.parts[-2 if _SHARD.match(self.path.name) else -1 :]
        return any(re.match(pattern, f"{name}.") for name in names)

    @lru_cache(maxsize=1)  # noqa: B019 (several readers in turn ask for the same file's)
    def head(self) -> bytes:
        with closing(self.blocks()) as blocks:
            return next(blocks, b"")[:HEAD_BYTES]

    def is_short(self) -> bool:
        """Whether `head` is all of it. An archive may hold 100,000 such files."""
        return len(self.parts) == 1 and len(self.head()) < HEAD_BYTES

    @lru_cache(maxsize=1)  # noqa: B019
    def opening(self) -> str:
        """The first of its text, good enough to tell the format by."""
        return self.head().decode(self._stated_encoding() or "latin-1", "replace").lstrip()

    def lines(self, errors: str = "strict") -> Generator[str, None, None]:
        """With every kind of line end turned into a newline, and no NUL padding."""
        number = 0
        with self._text(errors) as text:
            try:
                while line := text.readline(MAX_POST_BYTES + 1):
                    number += 1
                    if len(line) > MAX_POST_BYTES:
                        raise post_too_large(f"{self.name}, line {number}")
                    yield line.replace("\0", "") or "\n"
            except UnicodeError as error:
                raise self._undecodable(error, number) from None

    def chunks(self) -> Iterator[str]:
        """The text in pieces of a bounded size, cut anywhere."""
        with self._text() as text:
            try:
                while chunk := text.read(BLOCK_BYTES):
                    yield chunk
            except UnicodeError as error:
                for _ in self.lines():  # Meets the same fault, and knows its line.
                    pass
                raise self._undecodable(error, 0) from None

    def blocks(self) -> Generator[bytes, None, None]:
        for part in self.parts:
            try:
                with _opened(part) as file:
                    stream = gzip.open(file) if file.peek(2)[:2] == GZIP else file  # noqa: SIM115
                    while block := stream.read(BLOCK_BYTES):
                        if stream is not file:
                            self._check_expansion(part, file.tell(), stream.tell())
                        yield block
            except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
                raise YanswersError(f"{self.name}: it is damaged or cut short ({error}).") from None
            except OSError as error:
                raise YanswersError(f"{self.name}: {error.strerror}.") from None

    def _check_expansion(self, part: object, packed: int, unpacked: int) -> None:
        free = FREE_ARCHIVE_BYTES
        if isinstance(part, ZipMember):  # Gzip inside a zip gets no second allowance.
            free //= len(part.archive.filelist)
            packed = part.info.compress_size if unpacked > packed else packed
        check_expansion(self.name, packed, unpacked, free)

    def _stated_encoding(self) -> str | None:
        head = self.head()
        by_first_bytes = json.detect_encoding(head)
        if by_first_bytes != "utf-8":
            return by_first_bytes
        declared = _XML_DECLARATION.match(head)
        # Bytes that spell the declaration in ASCII are not UTF-16, whatever it says.
        if not declared or declared[1].lower().startswith(b"utf-16"):
            return None
        try:
            "a".encode(encoding := declared[1].decode())
        except (LookupError, UnicodeError):
            raise YanswersError(f"{self.name}, line 1: {encoding} is not an encoding.") from None
        return encoding

    @contextmanager
    def _text(self, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
        encoding = self._stated_encoding() or self.encoding
        with closing(self.blocks()) as blocks:
            if self.is_short():
                stream: IO[bytes] = io.BytesIO(self.head())
            else:
                stream = io.BufferedReader(_Joined(blocks), BLOCK_BYTES)
            yield io.TextIOWrapper(stream, encoding, errors)

    def _undecodable(self, error: UnicodeError, lines_read: int) -> YanswersError:
        if isinstance(error, UnicodeDecodeError):
            lines_read += error.object[: error.start].count(b"\n")
        stated = self._stated_encoding()
        remedy = (
            "That is the encoding that the file itself states: correct that, or export it again."
            if stated
            else "Save it as UTF-8, or name its encoding under [files] in yanswers.toml, such as "
            'encoding = "cp1252" (Excel on Windows) or "latin-1" (StackSample).'
        )
        return YanswersError(
            f"{self.name}, line {lines_read + 1}: the text is not {stated or self.encoding}. "
            + remedy
        )


def _opened(part: Path | ZipMember | IO[bytes]) -> Any:
    if isinstance(part, ZipMember):
        return part.archive.open(part.info)
    if isinstance(part, Path):
        return part.open("rb")
    part.flush()
    file = open(part.fileno(), "rb", closefd=False)  # noqa: SIM115
    file.seek(0)
    return file


class _Joined(io.RawIOBase):
    """Blocks of bytes as one readable stream."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
