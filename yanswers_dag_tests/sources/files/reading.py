"""What the tests of the file readers share."""

from collections import Counter
from datetime import UTC, datetime

import polars as pl

from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.read import read_files
from yanswers_dag.tables import Batch


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, bots=(), **settings):
    """The whole source as one batch, in the order of ids."""
    batches = list(read_files(path, FileSettings(**settings), bots))
    return Batch(
        questions=pl.concat(b.questions for b in batches).sort("question_id"),
        answers=pl.concat(b.answers for b in batches).sort("answer_id"),
        people=pl.concat(b.people for b in batches),
        skipped=sum((b.skipped for b in batches), Counter()),
    )


def rows(batch):
    return batch.questions.rows(), batch.answers.rows(), batch.skipped
