"""What a file that cannot be read seems to be, and what can be done about it."""

import re

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.parsers.streams import InputFile
from yanswers_dag.sources.files.parsers.table import FileTable

_SAVE_AS_CSV = "a spreadsheet workbook. Save it as CSV"
_EXPORT_POSTS = "Export its table of posts as CSV"
# These stand in for data that is not there, so a folder that has one would be read in part.
_NOT_YET_DATA = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with `git lfs pull`",
    rb"\x1f\x8b": "gzipped twice. Unpack it once",
}
_BY_FIRST_BYTES = _NOT_YET_DATA | {
    rb"PK\x03\x04": "a zip or a workbook inside another archive. Unpack it first",
    rb"7z\xbc\xaf": "a 7z archive inside another archive. Unpack it first",
    rb"\xd0\xcf\x11\xe0": _SAVE_AS_CSV,
    rb"BZh\d": "compressed with bzip2. Unpack it first",
    rb"\xfd7zXZ": "compressed with xz. Unpack it first",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it first",
    rb"Rar!\x1a": "a RAR archive. Unpack it first",
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Unpack it, and give the folder",
    rb"%PDF-": "a PDF document. Export the posts from their site instead",
    rb"SQLite format 3\0|PGDMP|(?s:.{8})DUCK": f"a database. {_EXPORT_POSTS}",
    rb"(?:--\s*)+\w+ (?:database )?dump|(?i:CREATE TABLE|INSERT INTO) ": "an SQL dump. Load it "
    f"into a database. {_EXPORT_POSTS}",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)": "a web page, perhaps a login page saved "
    "in place of the data. Download the export itself",
    rb"(?i)(?:Return-Path|Received|Delivered-To|MIME-Version|Message-ID|From): .*\r?\n[\w\s-]+:": (
        "a single mail. Export the whole mail folder as one mbox file"
    ),
}
_SEE_DOCS = "docs/sources.md has the lines for yanswers.toml that read it"
_SAVED_ERROR = "an error that the site sent in place of the data. Save it again, or delete it"
_BY_COLUMNS = {
    ("ts", "type"): "one day of a Slack channel. Give the whole export, as a folder or a zip: "
    "its channels.json says which channels are public",
    ("guild.id", "messages"): f"a Discord export. {_SEE_DOCS}",
    ("messages.sender_id", "messages.subject"): f"a list of Zulip messages. {_SEE_DOCS}",
    ("zerver_message",): "part of a Zulip organisation's export, which holds private messages too. "
    "Save the public channels through the API instead, as docs/sources.md shows",
    ("subreddit", "created_utc"): f"a Reddit export. {_SEE_DOCS}",
    ("errors", "error_type"): _SAVED_ERROR,
    ("message", "documentation_url"): _SAVED_ERROR,
    ("topic_list",): "a Discourse list of topics, which has no posts. Save each /t/ID.json, or "
    "crawl the forum as discourse:URL",
    ("number", "title"): "a list of issues that lacks fields. With gh, ask for "
    "--json number,title,body,author,createdAt,state,labels,url,comments",
}


class NotPosts(YanswersError):
    """A sound file, but of something else. A folder may hold such files."""

    def __init__(
        self,
        message: str,
        *,
        table: FileTable | None = None,
        closest: str | None = None,
        is_data: bool = False,
    ) -> None:
        super().__init__(message)
        self.table = table
        # The section of the settings whose table it comes closest to being.
        self.closest = closest
        # If so, it is never passed over.
        self.is_data = is_data


def refuse_other_formats(file: InputFile) -> None:
    head = file.head()
    for pattern, what in _BY_FIRST_BYTES.items():
        if re.match(pattern, head):
            raise NotPosts(f"{file.name}: it is {what}.", is_data=pattern in _NOT_YET_DATA)


def refuse_other_exports(table: FileTable) -> None:
    for columns, what in _BY_COLUMNS.items():
        if all(map(table.has, columns)):
            raise NotPosts(f"{table.file.name}: it seems to be {what}.")
