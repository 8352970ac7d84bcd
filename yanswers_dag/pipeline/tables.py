"""The `tables` stage: all six DuckDB tables, written as one file and published by one rename."""

import logging
from functools import partial
from pathlib import Path

from filelock import FileLock

from yanswers_dag.home import Home
from yanswers_dag.pipeline.learn import crawl_to_learn_from, question_features
from yanswers_dag.settings import load_settings
from yanswers_dag.store.builds import Build, Summary, ensure, fingerprint_of
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.warehouse.publish import publish_warehouse

log = logging.getLogger(__name__)


def build_tables(home: Home) -> Build:
    """The build's summary has each table's number of rows, and `made_up`."""
    crawl_to_learn_from(home)
    # The snapshot is taken under the lock, so a run that had to wait cannot publish older posts.
    with FileLock(home.builds / "publish.lock"):
        raw = RawCrawl(home)
        build = ensure(
            home,
            "tables",
            fingerprint_of(raw.fingerprint, load_settings(home).threads.model_dump()),
            partial(_make, home, raw),
        )
        publish_warehouse(home, build)
    return build


def _make(home: Home, raw: RawCrawl, folder: Path) -> Summary:
    # A run with nothing new does not wait for Polars and DuckDB.
    from yanswers_dag.warehouse.database import write_warehouse

    features = question_features(home, raw)
    log.info("Writing the tables and their statistics")
    return {
        **write_warehouse(folder, raw, features, load_settings(home).threads),
        "made_up": raw.made_up,
    }
