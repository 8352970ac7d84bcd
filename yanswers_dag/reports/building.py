"""Writes the report, and its main charts as pictures, into its build."""

import json
import logging
from pathlib import Path

from yanswers_dag.community.barred import barred_ids
from yanswers_dag.desk.topics import read_topics
from yanswers_dag.home import Home
from yanswers_dag.invitations.outcomes import outcomes
from yanswers_dag.reports.community import measure
from yanswers_dag.reports.page import write_page
from yanswers_dag.store.builds import Build, Summary
from yanswers_dag.warehouse.database import connect

log = logging.getLogger(__name__)


def build_report(
    folder: Path, home: Home, tables: Build, topics: Build, evaluation: Build
) -> Summary:
    log.info("Writing the report")
    with connect(tables) as warehouse:
        community = measure(warehouse, read_topics(topics.path, barred_ids(home)))
    scores = json.loads((evaluation.path / home.evaluation.name).read_bytes())
    page = folder / home.report.name
    pictures = write_page(page, community, scores, outcomes(home))
    return {"kilobytes": page.stat().st_size // 1000, "charts": len(pictures)}
