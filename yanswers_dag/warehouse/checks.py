"""What must hold of the warehouse's ids, references and times. The queries are in `sql`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from yanswers_dag.warehouse.queries import query

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

CHECKS = ("ids", "references", "times")


@dataclass(frozen=True)
class Finding:
    # How many there are of each kind of fault that was looked for.
    faults: dict[str, int]

    @property
    def passed(self) -> bool:
        return not any(self.faults.values())

    @property
    def description(self) -> str:
        found = [f"{fault}: {count:,}" for fault, count in self.faults.items() if count]
        return f"Found {'; '.join(found) or 'no fault'}."


def run_check(database: "DuckDBPyConnection", name: str) -> Finding:
    result = database.sql(query(f"check_{name}"))
    return Finding(dict(zip(result.columns, result.fetchall()[0], strict=True)))
