"""A community's numbers: DuckDB computes them from the warehouse, and pandas carries them."""

from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files

import pandas as pd
from duckdb import DuckDBPyConnection

from yanswers_dag.desk.topics import Topic

LONGEST_THREAD = 10
MOST_PERIODS = 48
DAYS_IN = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}


@dataclass(frozen=True)
class Totals:
    threads: int
    questions: int  # The threads that are no announcements or the like.
    answers: int
    unanswered: int
    closed_unanswered: int
    first_asked_at: datetime
    last_asked_at: datetime
    whole_days: bool
    askers: int
    answerers: int
    only_ask: int
    ask_and_answer: int
    only_answer: int
    categories: int
    all_restricted: bool
    site: str | None


@dataclass(frozen=True)
class Community:
    """Each table is the result of the query of the same name in `sql/`."""

    totals: Totals
    thread_lengths: pd.DataFrame
    period_unit: str
    periods: pd.DataFrame
    delays: pd.DataFrame
    workloads: pd.DataFrame
    categories: pd.DataFrame
    topics: list[Topic]


def measure(warehouse: DuckDBPyConnection, topics: list[Topic]) -> Community:
    def run(query: str, **parameters: object) -> DuckDBPyConnection:
        text = (files(__package__) / "sql" / f"{query}.sql").read_text(encoding="utf-8")
        return warehouse.execute(text, parameters)

    run("asked")
    totals = Totals(**run("totals").df().to_dict("records")[0])
    days = (totals.last_asked_at - totals.first_asked_at).days
    unit = next((unit for unit, span in DAYS_IN.items() if days <= span * MOST_PERIODS), "year")
    return Community(
        totals=totals,
        thread_lengths=run("thread_lengths", longest=LONGEST_THREAD).df(),
        period_unit=unit,
        periods=run("periods", unit=unit).df(),
        delays=run("delays").df(),
        workloads=run("workloads").df(),
        categories=run("categories").df(),
        topics=topics,
    )
