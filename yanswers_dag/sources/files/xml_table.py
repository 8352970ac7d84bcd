"""A table of a Stack Exchange dump: one `<row>` element a row, with its values as attributes."""

from collections.abc import Iterator, Mapping

import polars as pl

from yanswers_dag.sources.files.streams import InputFile
from yanswers_dag.sources.files.table import Table, in_batches, text_frame
from yanswers_dag.sources.files.xml_records import records


class XmlTable(Table):
    def __init__(self, file: InputFile) -> None:
        # A null is a missing attribute, so no row shows the whole header.
        super().__init__(file, [])

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        names = list(columns.values())
        rows = (
            (size, (line, None, *map(row.attrib.get, names)))
            for size, line, row in records(self.file, "row")
        )
        for batch in in_batches(rows):
            yield text_frame(columns, batch)
