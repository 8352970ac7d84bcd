"""The `[files]` section of the settings."""

from typing import Literal

from pydantic import ValidationInfo, field_validator

from yanswers_dag.settings.section import Section

DateOrder = Literal["day-first", "month-first"]
# An export's own name for each of our columns. Several names make one id, and "" reads none.
ColumnMapping = dict[str, str | list[str]]

_OF_THREADS = "category tags title url closed restricted pinned accepted_answer_id"
_OF_REPLIES = "accepted accepted_at links bot"
COLUMNS = {
    "questions": f"question_id asked_at asker_id asker_name body {_OF_THREADS} deleted state",
    "answers": "answer_id question_id user_id user_name answered_at body "
    f"{_OF_REPLIES} restricted deleted state",
    "posts": "thread_id post_id posted_at user_id user_name body post_number type "
    f"{_OF_THREADS} {_OF_REPLIES} deleted state",
}


class FileSettings(Section):
    # Of files that do not state theirs by a byte-order mark or an XML declaration.
    encoding: str = "utf-8"
    # How to read 03/04/2021. Unset, a date such as 25/04/2021 in the same file decides.
    date_order: DateOrder | None = None
    # Whether `body` is HTML in tables.
    html_bodies: bool = False
    questions: ColumnMapping = {}  # noqa: RUF012 (pydantic copies defaults)
    answers: ColumnMapping = {}  # noqa: RUF012
    # For one table that holds both.
    posts: ColumnMapping = {}  # noqa: RUF012

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding; try utf-8 or cp1252") from None
        return encoding

    @field_validator(*COLUMNS)
    @classmethod
    def _are_columns(cls, names: ColumnMapping, info: ValidationInfo) -> ColumnMapping:
        columns = COLUMNS[str(info.field_name)].split()
        for name in names:
            if name not in columns:
                raise ValueError(f"{name!r} is not one of the columns: {', '.join(columns)}")
        return names
