"""The `[files]` section of the settings."""

from dataclasses import fields
from typing import Literal

from pydantic import ValidationInfo, field_validator

from yanswers_dag.posts import Answer, Question
from yanswers_dag.settings.section import Section

DateOrder = Literal["day-first", "month-first"]


class FileSettings(Section):
    # Of files that do not state theirs by a byte-order mark or an XML declaration.
    encoding: str = "utf-8"
    # How to read 03/04/2021. Unset, a date such as 25/04/2021 in the same file decides.
    date_order: DateOrder | None = None
    # Whether `body` is HTML in the questions and answers tables.
    html_bodies: bool = False
    # An export's own name for each column that it names otherwise.
    questions: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    answers: dict[str, str] = {}  # noqa: RUF012

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding; try utf-8 or cp1252") from None
        return encoding

    @field_validator("questions", "answers")
    @classmethod
    def _are_columns(cls, names: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        columns = [f.name for f in fields(Question if info.field_name == "questions" else Answer)]
        for name in names:
            if name not in columns:
                raise ValueError(f"{name!r} is not one of the columns: {', '.join(columns)}")
        return names
