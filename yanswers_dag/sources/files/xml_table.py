"""A table of a Stack Exchange dump: one `<row>` element a row, with its values as attributes."""

from collections.abc import Iterator, Mapping

import polars as pl

from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.sources.files.table import Table, in_batches, text_frame
from yanswers_dag.sources.files.xml_records import records


class XmlTable(Table):
    unit = "record"

    def __init__(self, file: InputFile) -> None:
        super().__init__(file, [])

    def has(self, column: str) -> bool:
        """A dump has every column, and leaves out the attribute where a value is null."""
        return True

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        names = [name.encode() for name in columns.values()]
        rows = (
            (size, (number, None, *map(row.get, names)))
            for size, number, row in records(self.file, "row")
        )
        for batch in in_batches(rows):
            yield text_frame(columns, batch)
