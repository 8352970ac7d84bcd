"""A table of questions that are yet to be asked, and so may have no ids and no times."""

from datetime import datetime
from pathlib import Path

import polars as pl

from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning.cleaner import Cleaner, with_some_posts
from yanswers_dag.sources.files.cleaning.columns import QUESTIONS, match, unused_columns
from yanswers_dag.sources.files.cleaning.rows import note_columns, rows_of
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.parsers.lookalikes import NotPosts
from yanswers_dag.sources.files.parsers.table import LINE
from yanswers_dag.sources.files.read import read_files
from yanswers_dag.tables import Batch


def read_new_questions(path: Path, settings: FileSettings, now: datetime) -> list[Batch]:
    """As `read_files`. In a table without them, the time is `now` and the id is `line-2`."""
    try:
        return list(read_files(path, settings))
    except NotPosts as error:
        columns = (table := error.table) and match(table, QUESTIONS, settings.questions)
        if not table or not columns or not {"title", "body", "tags"} & columns.found.keys():
            raise
    note_columns(table, columns, unused_columns(table, columns))
    parse = ValueParser(table.file.name, settings.date_order, table.unit)
    cleaner = Cleaner(parse, html=settings.html_bodies, lacks=frozenset())
    defaults = {"question_id": pl.format(f"{table.unit}-{{}}", LINE), "asked_at": pl.lit(now)}
    absent = {name: value for name, value in defaults.items() if name not in columns.found}
    frames = (frame.with_columns(**absent) for frame in rows_of([table], columns, parse))
    return list(with_some_posts(map(cleaner.batch, frames), table.file.name, allow_empty=False))
