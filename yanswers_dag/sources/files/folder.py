"""Which files make up a source."""

import logging
import re
from contextlib import ExitStack
from pathlib import Path

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.formats import SEVEN_ZIP, Kind, NotPosts, Recognised, recognise
from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.sources.files.xml_table import XmlTable

log = logging.getLogger(__name__)

_DATA_FILE = re.compile(
    r"(?i)[^._~].*\.(csv|tsv|txt|jsonl|ndjson|json|parquet|xml|7z|xlsx?)"
    r"(\.part\d+)?(\.(gz|gzip|zip|bz2|xz|zst))?"
)
# A file so named cannot be passed over as something else.
_NAMED_AS_POSTS = re.compile(r"(?i)(questions|answers|posts)[\W\d_]*\.")
_PART = re.compile(r"(?i)(.*)\.part(\d+)(\.gz)?")


def find_files(path: Path, settings: FileSettings, stack: ExitStack) -> list[Recognised]:
    """`stack` keeps whatever had to be unpacked."""
    if path.is_dir():
        return _in_folder(path, settings, stack)
    if not path.is_file():
        why = "it is not an ordinary file" if path.exists() else "there is no such file or folder"
        raise YanswersError(f"{path}: {why}.")
    found = _open(path, settings, stack)
    kinds = {item.kind for item in found}
    if kinds <= {Kind.USERS, Kind.TAGS}:
        raise YanswersError(
            f"{path}: it holds no posts. It is read along with the posts beside it."
        )
    if kinds == {Kind.POSTS}:
        found += _companions(path, settings, stack)
    return found


def _in_folder(folder: Path, settings: FileSettings, stack: ExitStack) -> list[Recognised]:
    found: list[Recognised] = []
    passed_over: list[NotPosts] = []
    for path, expected in _entries(folder):
        try:
            found += _open(path, settings, stack)
        except NotPosts as error:
            # JSON Lines has no header, so a table without rows is an empty file.
            if expected and (path.stat().st_size or path.suffix.lower() != ".jsonl"):
                raise
            passed_over.append(error)
        if path.suffix.lower() == ".7z":  # Before the next one is unpacked.
            _check_one_dump(found)
    _check_one_dump(found)
    if all(item.kind in (Kind.USERS, Kind.TAGS) for item in found):
        causes = "".join(f"\n{error}" for error in passed_over[:5])
        raise YanswersError(f"{folder}: no file in it holds questions or answers.{causes}")
    for kind, mapped in (Kind.QUESTIONS, settings.questions), (Kind.ANSWERS, settings.answers):
        if mapped:
            _check_mapping(kind, found, passed_over)
    for passed in passed_over:
        log.info("Passed over %s", passed)
    return found


def _entries(folder: Path) -> list[tuple[Path, bool]]:
    """Each data file, and whether its name promises posts. A cut-up file is its first part."""
    entries = []
    for path in sorted(folder.iterdir()):
        expected = bool(_NAMED_AS_POSTS.match(f"{path.name}."))
        # Spark and DuckDB write a table as a folder of files.
        members = sorted(path.iterdir()) if expected and path.is_dir() else [path]
        if expected and any(member.is_dir() and "=" in member.name for member in members):
            raise YanswersError(f"{path}: it is partitioned into subfolders. Write it without.")
        entries += [(member, expected) for member in members]
    return [
        (path, expected)
        for path, expected in entries
        if _DATA_FILE.fullmatch(path.name)
        and (expected or path.suffix.lower() != ".txt")
        and path.is_file()
        and _parts(path)[0] == path
    ]


def _check_mapping(kind: Kind, found: list[Recognised], passed_over: list[NotPosts]) -> None:
    """A mistyped name must not lose a table, nor a common one such as `id` take in a stranger."""
    by_header = {
        frozenset(i.table.header): i.file.name for i in found if i.kind is kind and i.table
    }
    if len(by_header) > 1:
        raise YanswersError(
            f"{' and '.join(by_header.values())} differ in their columns, yet each fits "
            f"[files.{kind.name.lower()}]. Map a column that only the right one has."
        )
    for error in () if by_header else passed_over:
        if error.closest is kind:
            raise error


def _check_one_dump(found: list[Recognised]) -> None:
    """Every site numbers its posts from 1, so two dumps would be read as edits of each other."""
    posts = [item for item in found if item.kind is Kind.POSTS]
    if len(posts) > 1 and any(isinstance(item.table, XmlTable) for item in posts):
        names = " and ".join(item.file.name for item in posts[:2])
        raise YanswersError(f"{names} may be of two sites. Name one of them, not their folder.")


def _companions(posts: Path, settings: FileSettings, stack: ExitStack) -> list[Recognised]:
    """`Users.xml` for `Posts.xml`, `site-Users.7z` for `site-Posts.7z`, `Tags.csv` and the like."""
    named = re.match(r"(?i)(.*)(posts|questions|answers)", posts.name)
    if not named:
        return []
    pattern = re.escape(named[1]) + r"(users|tags)\.(xml|csv|parquet|7z)(\.gz)?"
    found = []
    for path in sorted(posts.parent.iterdir()):
        if re.fullmatch(pattern, path.name, re.IGNORECASE) and path.is_file():
            try:
                found += [
                    i for i in _open(path, settings, stack) if i.kind in (Kind.USERS, Kind.TAGS)
                ]
            except NotPosts:
                continue
    return found


def _open(path: Path, settings: FileSettings, stack: ExitStack) -> list[Recognised]:
    file = InputFile(str(path), _parts(path), settings.encoding)
    if not file.head().startswith(SEVEN_ZIP):
        return [recognise(file, settings)]
    from yanswers_dag.sources.files.archive import unpacked  # py7zr is slow to import.

    members = stack.enter_context(unpacked(path, settings.encoding))
    return [recognise(member, settings) for member in members]


def _parts(path: Path) -> tuple[Path, ...]:
    """All the parts of `name.part1.gz`, given any one of them."""
    if not (named := _PART.fullmatch(path.name)):
        return (path,)
    parts = {
        int(match[2]): sibling
        for sibling in sorted(path.parent.iterdir())
        if (match := _PART.fullmatch(sibling.name)) and match[1] == named[1]
    }
    for number in range(1, max(parts)):
        if number not in parts:
            raise YanswersError(f"{path}: part {number} is missing from the same folder.")
    return tuple(parts[number] for number in sorted(parts))
