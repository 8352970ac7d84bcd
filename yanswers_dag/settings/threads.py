"""The `[threads]` section of the settings."""

from typing import Self

from pydantic import field_validator, model_validator

from yanswers_dag.settings.section import Section


class ThreadSettings(Section):
    # Categories or tags whose threads are all questions, whatever they say.
    questions: tuple[str, ...] = ()
    # Categories or tags whose threads are never questions. This list wins over the other.
    not_questions: tuple[str, ...] = ()

    @field_validator("questions", "not_questions", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator("questions", "not_questions")
    @classmethod
    def _in_any_case(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name.strip().lower() for name in names)

    @model_validator(mode="after")
    def _lists_agree(self) -> Self:
        if set(self.questions) & set(self.not_questions):
            raise ValueError("a category or tag is in both questions and not_questions")
        return self
