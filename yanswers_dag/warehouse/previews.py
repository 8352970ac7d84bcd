"""What Dagster's UI shows of a table. It is kept with the build, so showing it opens nothing."""

import glob
from pathlib import Path

import duckdb

from yanswers_dag.store.builds import Summary

ROWS = 5
CELL_CHARACTERS = 80


def preview(table: duckdb.DuckDBPyRelation, public: str = "true") -> Summary:
    """`public` leaves out rows that whoever sees the UI may not be allowed to read."""
    rows = table.filter(public).limit(ROWS).pl().to_dicts()
    return {
        "row_count": len(table),
        "columns": list(zip(table.columns, map(str, table.types), strict=True)),
        "rows": [{column: _cell(value) for column, value in row.items()} for row in rows],
    }


def preview_of_file(parquet: Path) -> Summary:
    with duckdb.connect() as database:
        return preview(database.read_parquet(glob.escape(str(parquet)), hive_partitioning=False))


def _cell(value: object) -> object:
    return value if isinstance(value, int | float | None) else str(value)[:CELL_CHARACTERS]
