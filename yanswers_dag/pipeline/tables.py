"""The `tables` stage: all six DuckDB tables, written as one file and published by one rename."""

import logging
from pathlib import Path

from yanswers_dag.home import Home
from yanswers_dag.store.builds import Build, Summary, ensure, fingerprint_of
from yanswers_dag.store.publish import STAGE, publish_warehouse
from yanswers_dag.store.raw import RawCrawl

log = logging.getLogger(__name__)


def build_tables(home: Home) -> Build:
    """The build's summary has each table's number of rows, and `made_up`."""
    raw = RawCrawl(home)

    def make(folder: Path) -> Summary:
        # A run with nothing new does not wait for Polars and DuckDB.
        from yanswers_dag.pipeline.learn import question_features
        from yanswers_dag.store.warehouse import write_warehouse

        features = question_features(home, raw)
        log.info("Writing the tables and their statistics")
        return {**write_warehouse(folder, raw, features), "made_up": raw.made_up}

    build = ensure(home, STAGE, fingerprint_of(raw.fingerprint), make)
    publish_warehouse(home)
    return build
