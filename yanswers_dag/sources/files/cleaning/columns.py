"""Which of a file's columns holds what: by the settings, by our names, or by the usual others."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.files import ColumnMapping
from yanswers_dag.sources.files.parsers.table import FileTable, column_key

# Several columns may each set one of these, as `private` and `hidden` do.
FLAGS = ("closed", "restricted", "pinned", "accepted", "deleted", "bot")
STATE = "state"
# To pass over a column so named could publish what is private, or bring back what was deleted.
_MAY_SAY_PRIVATE, _MAY_SAY_DELETED = "privat|restrict|confidential|secret|staffonly", "delet"

_NAME = (
    "user_name author_name author_username author_login user_login owner_name owner_display_name "
    "display_name"
)
_USER = f"user_id author_id owner_user_id owner_id {_NAME} author owner user created_by"
_BODY = "body text content raw message body_markdown body_html cooked description selftext"
OF_ANY_POST = {
    "deleted": "deleted is_deleted deleted_at deletion_date user_deleted removed is_removed spam",
    "state": "state status post_state",
}
PRIVATE = (
    "private is_private hidden is_hidden confidential is_confidential read_restricted "
    "is_restricted public is_public visible visibility archetype"
)
_OF_A_THREAD = {
    **OF_ANY_POST,
    "category": "category_name category forum forum_name channel_name channel category_id",
    "tags": "tags.name tags labels.name labels",
    "title": "title subject question_title topic_title thread_title",
    "url": "url html_url permalink link",
    "closed": "closed is_closed closed_at closed_date locked is_locked archived",
    "restricted": f"restricted {PRIVATE}",
    "pinned": "pinned is_pinned pinned_at sticky stickied",
    "accepted_answer_id": "accepted_answer_id accepted_post_id best_answer_id",
}
_OF_A_REPLY = {
    "accepted": "accepted is_accepted is_solution is_best_answer",
    "accepted_at": "accepted_at",
    "links": "links",
    "bot": "bot is_bot",
}


@dataclass(frozen=True)
class Shape:
    """A kind of table. `name` is its section of the settings."""

    name: str
    required: tuple[str, ...]
    # For each of our columns, the names that it goes by, the likeliest first.
    names: Mapping[str, str]


QUESTIONS = Shape(
    "questions",
    ("question_id", "asked_at"),
    _OF_A_THREAD
    | {
        "question_id": "question_id",
        "asked_at": "asked_at",
        "asker_id": f"asker_id asker {_USER}",
        "asker_name": f"asker_name {_NAME}",
        "body": f"question_body question_text {_BODY}",
        "state": f"{OF_ANY_POST['state']} type post_type",
    },
)
ANSWERS = Shape(
    "answers",
    ("answer_id", "question_id", "user_id", "answered_at"),
    {
        **OF_ANY_POST,
        **_OF_A_REPLY,
        "answer_id": "answer_id",
        "question_id": "question_id",
        "answered_at": "answered_at",
        "user_id": f"user_id answerer_id answerer {_USER}",
        "user_name": f"user_name answerer_name {_NAME}",
        "body": f"answer_body answer_text {_BODY}",
        "restricted": "restricted private is_private hidden is_hidden whisper is_whisper",
    },
)
POSTS = Shape(
    "posts",
    ("thread_id", "posted_at", "user_id"),
    {
        **_OF_A_THREAD,
        **_OF_A_REPLY,
        "thread_id": "thread_id topic_id conversation_id discussion_id",
        "post_id": "post_id message_id id",
        "posted_at": "posted_at created_at created creation_date sent_at timestamp date time",
        "user_id": _USER,
        "user_name": _NAME,
        "body": _BODY,
        "post_number": "post_number",
        "type": "type post_type",
    },
)


@dataclass(frozen=True)
class ColumnMatch:
    """How the columns of one table fit a shape."""

    shape: Shape
    # For each of our columns that the table has, the table's own names for it.
    found: Mapping[str, tuple[str, ...]]
    # The required or mapped names that it lacks.
    missing: tuple[str, ...]
    # Our columns that the settings decided.
    mapped: frozenset[str]

    @property
    def used(self) -> set[str]:
        return {column_key(name) for names in self.found.values() for name in names}

    def is_html(self) -> bool:
        return column_key(self.found.get("body", ("",))[0]) in ("cooked", "bodyhtml")


def names_in(*mappings: ColumnMapping) -> tuple[str, ...]:
    values = (names for mapping in mappings for names in mapping.values() if names)
    return tuple(
        name for names in values for name in ([names] if isinstance(names, str) else names)
    )


def match(
    table: FileTable, shape: Shape, mapping: ColumnMapping, taken: Collection[str] = ()
) -> ColumnMatch:
    """The mapped names where the table has them, else the usual ones that are not `taken`."""
    given = {column: names_in({column: names}) for column, names in mapping.items() if names}
    found = {column: names for column, names in given.items() if all(map(table.has, names))}
    # In the export that the settings describe, a mapped column that is absent is a typo.
    is_described = any(names != (column,) for column, names in found.items())
    missing = [n for names in given.values() for n in names if is_described and not table.has(n)]
    mapped = {*found, *(column for column, names in mapping.items() if not names)}
    taken = {*taken, *(column_key(names[0]) for names in found.values() if len(names) == 1)}
    for column, usual in shape.names.items():
        names = [n for n in usual.split() if table.has(n) and column_key(n) not in taken]
        if names and column not in mapped:
            found[column] = tuple(names if column in (*FLAGS, STATE) else names[:1])
    missing += [given.get(c, (c,))[0] for c in shape.required if c not in found]
    return ColumnMatch(shape, found, tuple(dict.fromkeys(missing)), frozenset(mapped))


def unused_columns(table: FileTable, *matches: ColumnMatch) -> list[str]:
    """Those that are not read. If one may say that a post is private or deleted, it raises."""
    used = {key for columns in matches for key in columns.used}
    read = {name.partition(".")[0] for name in table.header if column_key(name) in used}
    unused = [n.strip() for n in table.header if n.strip() and n not in read and "." not in n]
    unread = [name.strip() for name in table.header if column_key(name) not in used]
    _refuse_unsettled(table, matches[0], "restricted", _MAY_SAY_PRIVATE, unread)
    if "deleted" not in matches[0].found:  # Beside `deleted_at`, `deleted_by` says nothing more.
        _refuse_unsettled(table, matches[0], "deleted", _MAY_SAY_DELETED, unused)
    return unused


def _refuse_unsettled(
    table: FileTable, columns: ColumnMatch, flag: str, pattern: str, unread: list[str]
) -> None:
    name = next((name for name in unread if re.search(pattern, column_key(name))), None)
    if name and flag not in columns.mapped:
        read = list(columns.found.get(flag, ()))
        with_it, without = ([*read, name], read) if read else (name, "")
        raise YanswersError(
            f"{table.file.name}: its column {name} may say which posts are {flag}. Under "
            f"[files.{columns.shape.name}] in yanswers.toml, write {flag} = {json.dumps(with_it)} "
            f"if it does, or {flag} = {json.dumps(without)} if it does not."
        )
