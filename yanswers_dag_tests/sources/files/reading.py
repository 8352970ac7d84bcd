"""What the tests of the file readers share."""

import io
import json
import zipfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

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


def write_json(path, value):
    return write(path, json.dumps(value, indent=1))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def zip_of(folder):
    """Beside it, with the folder itself inside, as file managers pack one."""
    paths = filter(Path.is_file, folder.rglob("*"))
    files = {str(path.relative_to(folder.parent)): path.read_bytes() for path in paths}
    return write(folder.with_suffix(".zip"), zipped(files))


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
