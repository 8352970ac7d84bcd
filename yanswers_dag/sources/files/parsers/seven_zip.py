"""Takes the posts and users out of a Stack Exchange `.7z` dump."""

import logging
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

import py7zr
from py7zr.io import NullIO, Py7zIO, WriterFactory

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import check_expansion
from yanswers_dag.sources.files.parsers.lookalikes import NotPosts
from yanswers_dag.sources.files.parsers.streams import InputFile

log = logging.getLogger(__name__)

WANTED = ("posts.xml", "users.xml")


@contextmanager
def unpacked(path: Path, encoding: str) -> Iterator[list[InputFile]]:
    """The archive's `Posts.xml` and `Users.xml`. No name in it ever becomes a path on disk."""
    with ExitStack() as stack:
        try:
            with path.open("rb") as file, py7zr.SevenZipFile(file) as archive:
                members = _members(path, archive)
                copies = {name: stack.enter_context(tempfile.TemporaryFile()) for name in members}
                log.info("Unpacking %s", path)
                archive.max_extract_size = sum(member.uncompressed for member in archive.list())
                archive.extract(targets=members, factory=_Copies(copies))
        except (YanswersError, MemoryError):
            raise
        except py7zr.PasswordRequired:
            raise YanswersError(f"{path}: it needs a password. Unpack it yourself.") from None
        except Exception as error:  # Each of py7zr's codecs has its own errors for a bad stream.
            raise YanswersError(f"{path}: it is damaged or cut short ({error!r:.80}).") from None
        yield [InputFile(f"{path}: {name}", (copy,), encoding) for name, copy in copies.items()]


def _members(path: Path, archive: py7zr.SevenZipFile) -> list[str]:
    members = archive.list()
    check_expansion(str(path), path.stat().st_size, sum(member.uncompressed for member in members))
    wanted: dict[str, py7zr.FileInfo] = {}
    for member in members:
        name = PureWindowsPath(member.filename)  # Splits at either kind of slash.
        if name.anchor or ".." in name.parts:
            raise YanswersError(f"{path}: the path {member.filename!r} leads out of the archive.")
        if name.name.lower() in WANTED and wanted.setdefault(name.name.lower(), member) != member:
            raise YanswersError(f"{path}: it has more than one {name.name}. Unpack the one to use.")
    if not wanted:
        raise NotPosts(
            f"{path}: it has no Posts.xml. If it holds other archives or tables, unpack it first."
        )
    needed = sum(member.uncompressed for member in wanted.values())
    if needed > shutil.disk_usage(tempfile.gettempdir()).free:
        raise YanswersError(
            f"{path}: unpacking it takes {needed / 1e9:.1f} GB, more than {tempfile.gettempdir()} "
            "has free. Set TMPDIR to a folder with room."
        )
    return [member.filename for member in wanted.values()]


class _Copies(WriterFactory):
    def __init__(self, copies: Mapping[str, IO[bytes]]) -> None:
        self._copies = {PureWindowsPath(name).name: copy for name, copy in copies.items()}

    def create(self, filename: str) -> Py7zIO:
        return _Copy(self._copies[PureWindowsPath(filename).name])


class _Copy(NullIO):
    """Writes through to a file, and leaves it open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, data: bytes | bytearray) -> int:
        return self._file.write(data)
