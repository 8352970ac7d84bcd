"""A table of a Stack Exchange dump: one `<row>` element a row, with its values as attributes."""

from collections.abc import Iterator, Mapping

import polars as pl

from yanswers_dag.sources.files.table import FileTable, in_batches, text_frame
from yanswers_dag.sources.files.xml_records import records


class XmlTable(FileTable):
    """Its header is given, since a dump leaves out the attribute where a value is null."""

    unit = "record"

    def frames(self, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
        names = [self.header[self.position(name) or 0].encode() for name in columns.values()]
        rows = (
            (size, (number, None, *map(row.get, names)))
            for size, number, row in records(self.file, "row")
        )
        for batch in in_batches(rows):
            yield text_frame(columns, batch)
