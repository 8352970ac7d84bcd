"""The files in a zip, read where they lie. No name in it ever becomes a path on disk."""

import zipfile
from contextlib import ExitStack
from pathlib import Path

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.limits import check_expansion
from yanswers_dag.sources.files.parsers.lookalikes import NotPosts
from yanswers_dag.sources.files.parsers.streams import InputFile, ZipMember
from yanswers_dag.sources.files.path import is_data_file

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def zip_members(path: Path, encoding: str, stack: ExitStack) -> list[InputFile]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise YanswersError(f"{path}: it is damaged or cut short ({error}).") from None
    if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
        raise NotPosts(f"{path}: it is an Excel workbook or a document. Save it as CSV.")
    members = {}
    for info in archive.infolist():
        names = [name for name in _name_of(info).split("/") if name not in ("", ".")]
        if ".." in names:
            raise YanswersError(f"{path}: the path {info.filename!r} leads out of the archive.")
        if names and not info.is_dir() and is_data_file(names):
            members["/".join(names)] = info
            if info.flag_bits & _ENCRYPTED:
                raise YanswersError(f"{path}: it needs a password. Unpack it yourself.")
            # With other methods, the standard library expands a block without any bound.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise YanswersError(f"{path}: it is packed in an unusual way. Unpack it yourself.")
    if not members:
        raise NotPosts(f"{path}: it holds no CSV, JSON, Parquet, XML or mbox file.")
    check_expansion(str(path), path.stat().st_size, sum(i.file_size for i in members.values()))
    return [
        InputFile(f"{path}/{name}", (ZipMember(archive, members[name]),), encoding)
        for name in sorted(members)
    ]


def _name_of(info: zipfile.ZipInfo) -> str:
    """Slack and macOS write names in UTF-8 without saying so."""
    name = info.filename.replace("\\", "/")
    if info.flag_bits & _UTF8_NAME:
        return name
    return name.encode("cp437", "replace").decode("utf-8", "backslashreplace")
