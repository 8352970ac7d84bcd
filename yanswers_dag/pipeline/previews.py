"""Each table's columns and first rows, kept so that a run with nothing new opens no database."""

from pathlib import Path

from yanswers_dag.home import Home
from yanswers_dag.store.builds import Build, Summary, ensure

ROWS = 5
CELL_CHARACTERS = 80


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4)
    return value if isinstance(value, int | None) else str(value)[:CELL_CHARACTERS]


def previews(home: Home, tables: Build) -> Summary:
    """By table: `columns`, as pairs of name and type, and `rows`."""

    def make(_folder: Path) -> Summary:
        from yanswers_dag.warehouse.database import TABLES, connect

        shown = {}
        with connect(tables) as database:
            for name in TABLES:
                table = database.table(name)
                # Whoever sees Dagster's UI need not be allowed into restricted categories.
                if name == "questions":
                    table = table.filter("NOT restricted")
                elif name == "answers":
                    table = table.filter(
                        "question_id NOT IN (SELECT question_id FROM questions WHERE restricted)"
                    )
                rows = table.limit(ROWS).pl().to_dicts()
                shown[name] = {
                    "columns": list(zip(table.columns, map(str, table.types), strict=True)),
                    "rows": [{column: _cell(row[column]) for column in row} for row in rows],
                }
        return shown

    return ensure(home, "previews", tables.fingerprint, make).summary
