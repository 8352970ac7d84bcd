"""Any site's `questions` and `answers` tables."""

from collections.abc import Iterator
from dataclasses import dataclass

from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning import Cleaner, with_some_posts
from yanswers_dag.sources.files.table import Table
from yanswers_dag.sources.files.values import ValueParser
from yanswers_dag.tables import ANSWERS, QUESTIONS, Batch


@dataclass(frozen=True)
class Layout:
    name: str
    columns: list[str]
    required: list[str]
    # The export's own names, from the settings.
    renamed: dict[str, str]

    def names_in(self, table: Table) -> dict[str, str]:
        """A file with the usual names still reads in a home that maps other ones."""
        own = {column: name for column, name in self.renamed.items() if table.has(name)}
        return {column: own.get(column, column) for column in self.columns}

    def missing_from(self, table: Table) -> list[str]:
        names = self.names_in(table)
        # In the export that the settings describe, a mapped column that is absent is a typo.
        is_mapped = any(names[column] != column for column in self.columns)
        needed = dict.fromkeys([*self.required, *(self.renamed if is_mapped else ())])
        return [self.renamed.get(c, c) for c in needed if not table.has(names[c])]


def layouts(settings: FileSettings) -> tuple[Layout, Layout]:
    """Answers first: their table may repeat columns of the question."""
    of_answers = ["answer_id", "question_id", "user_id", "answered_at"]
    return (
        Layout("answers", ANSWERS.names(), of_answers, settings.answers),
        Layout("questions", QUESTIONS.names(), ["question_id", "asked_at"], settings.questions),
    )


def read_plain_table(table: Table, layout: Layout, settings: FileSettings) -> Iterator[Batch]:
    parser = ValueParser(table.file.name, settings.date_order, table.unit)
    names = layout.names_in(table)
    lacks = frozenset(column for column, name in names.items() if not table.has(name))
    cleaner = Cleaner(parser, html=settings.html_bodies, lacks=lacks)
    batches = (cleaner.batch(**{layout.name: frame}) for frame in table.frames(names))
    return with_some_posts(batches, table.file.name, allow_empty=True)
