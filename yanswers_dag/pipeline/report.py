"""The `report` stage: `reports/index.html`, from the tables, the evaluation and the invitations."""

import json
import logging
from pathlib import Path

from yanswers_dag.home import Home
from yanswers_dag.invitations.record import record_fingerprint
from yanswers_dag.pipeline.evaluate import evaluate
from yanswers_dag.pipeline.tables import build_tables
from yanswers_dag.store.atomic import publish_text
from yanswers_dag.store.builds import Build, Summary, ensure, fingerprint_of

log = logging.getLogger(__name__)


def write_report(home: Home) -> Build:
    """The build's folder also holds the main charts as pictures, named in `summary["charts"]`."""
    tables, evaluation = build_tables(home), evaluate(home)

    def make(folder: Path) -> Summary:
        # A run with nothing new does not wait for pandas and matplotlib.
        from yanswers_dag.invitations.outcomes import outcomes
        from yanswers_dag.reports.community import measure
        from yanswers_dag.reports.page import write_page
        from yanswers_dag.warehouse.database import connect

        log.info("Writing the report")
        with connect(tables) as warehouse:
            community = measure(warehouse)
        scores = json.loads((evaluation.path / home.evaluation.name).read_bytes())
        page = folder / home.report.name
        pictures = write_page(page, community, scores, outcomes(home))
        return {"kilobytes": page.stat().st_size // 1000, "charts": [p.name for p in pictures]}

    inputs = fingerprint_of(tables.fingerprint, evaluation.fingerprint, record_fingerprint(home))
    build = ensure(home, "report", inputs, make)
    publish_text(build.path / home.report.name, home.report)
    return build
