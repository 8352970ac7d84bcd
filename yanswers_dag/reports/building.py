"""Writes the report, and its main charts as pictures, into its build."""

import json
import logging
from dataclasses import replace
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

UNNAMED = "Someone not to be asked"


def build_report(
    folder: Path, home: Home, tables: Build, topics: Build, evaluation: Build
) -> Summary:
    log.info("Writing the report")
    barred, invited = barred_ids(home), outcomes(home)
    if invited:
        load = [
            replace(one, name=UNNAMED) if one.user_id in barred else one for one in invited.load
        ]
        invited = replace(invited, load=load)
    with connect(tables) as warehouse:
        community = measure(warehouse, read_topics(topics.path, barred))
    scores = json.loads((evaluation.path / home.evaluation.name).read_bytes())
    page = folder / home.report.name
    pictures = write_page(page, community, scores, invited)
    return {"kilobytes": page.stat().st_size // 1000, "charts": len(pictures)}
