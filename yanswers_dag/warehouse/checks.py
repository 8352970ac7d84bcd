"""What must hold of the warehouse's ids, references and times. The queries are in `sql`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from yanswers_dag.store.builds import Build
from yanswers_dag.warehouse.queries import query

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

CHECKS = ("ids", "references", "times")
_FILE_NAME = "checks.json"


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


def save_findings(database: "DuckDBPyConnection", folder: Path) -> None:
    """A build never changes, so it is checked once."""
    faults = {name: run_check(database, name).faults for name in CHECKS}
    (folder / _FILE_NAME).write_text(json.dumps(faults), encoding="utf-8")


def findings(build: Build) -> dict[str, Finding]:
    """What each check found in this build of the tables."""
    faults = json.loads((build.path / _FILE_NAME).read_bytes())
    return {name: Finding(faults[name]) for name in CHECKS}
