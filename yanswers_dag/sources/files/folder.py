"""Opens each file of a source, and decides which may be passed over."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning.columns import POSTS
from yanswers_dag.sources.files.formats import slack
from yanswers_dag.sources.files.formats.mail.mbox import is_mbox
from yanswers_dag.sources.files.parsers.json_table import JsonTable
from yanswers_dag.sources.files.parsers.lookalikes import NotPosts, refuse_other_formats
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.xml_records import XmlTable
from yanswers_dag.sources.files.parsers.zips import zip_members
from yanswers_dag.sources.files.path import lookup_tables, other_half, parts_of, source_files
from yanswers_dag.sources.files.recognise import Kind, Recognised, recognise

log = logging.getLogger(__name__)

SEVEN_ZIP, ZIP = b"7z\xbc\xaf\x27\x1c", (b"PK\x03\x04", b"PK\x05\x06")
_NOTES = 5


def find_files(path: Path, settings: FileSettings, stack: ExitStack) -> list[Recognised]:
    """`stack` keeps the archives open, and whatever had to be unpacked."""
    if not path.is_dir() and not path.is_file():
        why = "it is not an ordinary file" if path.exists() else "there is no such file or folder"
        raise YanswersError(f"{path}: {why}.")
    source = _Source(path, settings, stack)
    lookups = [] if path.is_dir() else lookup_tables(path)
    for half in [] if path.is_dir() else other_half(path):
        log.info("Reading %s too", half)
    files = source.files_in(each for each in source_files(path) if each not in lookups)
    of_slack = slack.files_of_exports(files)
    found = [Recognised(Kind.SLACK, file) for file in files if file in of_slack]
    found += [item for file in files if file not in of_slack for item in source.recognised(file)]
    if any(item.kind is Kind.STACK_EXCHANGE for item in found):
        beside = [item for file in source.files_in(lookups) for item in source.recognised(file)]
        found += [item for item in beside if not item.kind.has_posts]

    for each in source.promised:
        inside = [item for item in found if each in item.file.path.parents]
        _check_has_posts(each, inside, [e for e in source.passed_over if str(each) in str(e)])
    _check_has_posts(path, found, source.passed_over)
    _check_one_dump(found)
    _check_partitions(path, found)
    _check_topics(found, source.passed_over)
    for section in ("questions", "answers", "posts"):
        if any(getattr(settings, section).values()):
            _check_mapping(section, found, source.passed_over)
    for passed in source.passed_over[:_NOTES]:
        log.info("Passed over %s", passed)
    if len(source.passed_over) > _NOTES:
        log.info("Passed over %s more files", f"{len(source.passed_over) - _NOTES:,}")
    return found


class _Source:
    def __init__(self, path: Path, settings: FileSettings, stack: ExitStack) -> None:
        self._path, self._settings, self._stack = path, settings, stack
        self._dumps: list[InputFile] = []
        self.passed_over: list[NotPosts] = []
        # Zips whose names, such as `answers.zip`, say that they must hold posts.
        self.promised: list[Path] = []

    def files_in(self, paths: Iterable[Path]) -> list[InputFile]:
        """Each file, or those that it is an archive of. A cut-up file goes by its first part."""
        files = []
        for path in paths:
            if (parts := parts_of(path))[0] == path:
                file = InputFile(str(path), parts, self._settings.encoding)
                try:
                    files += self._unpacked(file, path)
                except NotPosts as error:
                    self._pass_over(file, error)
        return files

    def _unpacked(self, file: InputFile, path: Path) -> list[InputFile]:
        if file.name.endswith(".json"):  # It may be a private channel's, which is never opened.
            return [file]
        if file.head().startswith(ZIP):
            members = zip_members(path, file.encoding, self._stack)
            self.promised += [path] if self._is_expected(file) else []
            return members
        if not file.head().startswith(SEVEN_ZIP):
            return [file]
        # py7zr would slow every cold `route --file`.
        from yanswers_dag.sources.files.parsers.seven_zip import unpacked

        members = self._stack.enter_context(unpacked(path, file.encoding))
        self._dumps += [member for member in members if member.name.lower().endswith("posts.xml")]
        if len(self._dumps) > 1:  # Before yet another is unpacked.
            raise _two_sites(self._dumps)
        return members

    def recognised(self, file: InputFile) -> Iterator[Recognised]:
        try:
            is_text = file.name.lower().endswith(".txt") and not self._is_expected(file)
            if is_text and not is_mbox(file.opening()) and not file.is_named("categories"):
                refuse_other_formats(file)
                raise NotPosts(f"{file.name}: it is text that does not start as an mbox does.")
            yield recognise(file, self._settings, self._stack)
        except NotPosts as error:
            self._pass_over(file, error)

    def _is_expected(self, file: InputFile) -> bool:
        """Whether it must hold posts: it is the source itself, or is named like a table of them."""
        is_the_source = self._path.is_file() and file.parts == parts_of(self._path)
        return is_the_source or file.is_named("questions", "answers", "posts")

    def _pass_over(self, file: InputFile, error: NotPosts) -> None:
        # JSON has no header, so a table without rows is an empty file or an empty array.
        has_no_rows = ".json" in file.path.name.lower() and not file.opening().strip("[] \t\r\n")
        is_empty_table = has_no_rows and file.path != self._path
        if error.is_data or (self._is_expected(file) and not is_empty_table):
            raise error
        if not has_no_rows or not file.opening():
            self.passed_over.append(error)


def _check_has_posts(path: Path, found: list[Recognised], passed_over: list[NotPosts]) -> None:
    if any(item.kind.has_posts for item in found):
        return
    causes = [f"\n{error}" for error in passed_over]
    if found and not causes:
        raise YanswersError(f"{path}: it holds no posts. It is read with the posts beside it.")
    raise YanswersError(
        f"{path}: no file in it holds questions or answers.{''.join(causes[:_NOTES])}"
    )


def _check_partitions(source: Path, found: list[Recognised]) -> None:
    """In `answers/year=2021/0.csv`, a column is in the path, and might be `restricted`."""
    for item in found:
        if (
            item.table
            and "=" in (folder := item.file.path.parent).name
            and source in folder.parents
        ):
            raise YanswersError(f"{folder.parent}: it is partitioned. Write it without that.")


def _check_topics(found: list[Recognised], passed_over: list[NotPosts]) -> None:
    """Beside a table of posts, only the table of topics may say which threads are private."""
    of_posts = [item.file for item in found if item.matches and item.matches[0].shape is POSTS]
    tables = of_posts + [error.table.file for error in passed_over if error.table]
    topics = [file for file in tables if file.is_named("topics", "threads")]
    if topics and any(file.is_named("posts") for file in of_posts):
        raise YanswersError(
            f"{topics[0].name}: it seems to be the forum's table of topics. Map its question_id, "
            "asked_at and title under [files.questions] in yanswers.toml."
        )


def _check_mapping(section: str, found: list[Recognised], passed_over: list[NotPosts]) -> None:
    """Refuses a mapping that fits two different tables, or one that a typo makes fit none."""
    by_columns = {
        # JSON leaves out the fields that are empty, so two files of one table may differ.
        frozenset(() if isinstance(item.table, JsonTable) else item.table.header): item.file.name
        for item in found
        for columns in item.matches
        if item.table and columns.shape.name == section and columns.mapped
    }
    if len(by_columns) > 1:
        raise YanswersError(
            f"{' and '.join(by_columns.values())} differ in their columns, yet each fits "
            f"[files.{section}]. Map a column that only the right one has."
        )
    is_read = any(c.shape.name in (section, "posts") for item in found for c in item.matches)
    for error in () if is_read else passed_over:
        if error.closest == section and any(item.matches for item in found):
            raise error


def _check_one_dump(found: list[Recognised]) -> None:
    posts = [item for item in found if item.kind is Kind.STACK_EXCHANGE]
    if len(posts) > 1 and any(isinstance(item.table, XmlTable) for item in posts):
        raise _two_sites([item.file for item in posts])


def _two_sites(files: list[InputFile]) -> YanswersError:
    """Every site numbers its posts from 1, so two dumps would be read as edits of each other."""
    names = " and ".join(file.name for file in files[:2])
    return YanswersError(f"{names} may be of two sites. Name one of them, not their folder.")
