"""Reads a file or a folder, whatever its format."""

from collections.abc import Iterator
from pathlib import Path

from yanswers_dag.sources.files.parquet import ParquetTable
from yanswers_dag.sources.files.plain_tables import layouts, read_plain_table
from yanswers_dag.sources.files.settings import FileSettings
from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.tables import Batch


def read_files(path: Path, settings: FileSettings) -> Iterator[Batch]:
    for layout in reversed(layouts(settings)):
        table = ParquetTable(InputFile.at(path / f"{layout.name}.parquet"))
        yield from read_plain_table(table, layout, settings)
