"""Puts the sections together as one HTML file that needs no network."""

from datetime import datetime
from pathlib import Path
from typing import Any

from yanswers_dag.community.answers import CORE_DAYS
from yanswers_dag.desk.topics import ENOUGH_ANSWERS, MANY_UNANSWERED
from yanswers_dag.invitations.outcomes import Outcomes
from yanswers_dag.reports.community import Community
from yanswers_dag.reports.drawing import report_style, save_png, to_svg
from yanswers_dag.reports.figures import Chart
from yanswers_dag.reports.sections import (
    answering,
    cascade,
    free_riders,
    invitations,
    routing,
    signatures,
    waiting,
)
from yanswers_dag.reports.sections.headlines import headlines
from yanswers_dag.reports.templating import templates_of

# These hold no names, which a picture could not show in every script.
MAIN_CHARTS = ("thread-lengths", "waiting", "recall-by-pool", "cascade-recall")

_TEMPLATES = templates_of(__package__)
_TEMPLATES.globals.update(
    routing=routing,
    active_days=CORE_DAYS,
    many_unanswered=MANY_UNANSWERED,
    enough_answers=ENOUGH_ANSWERS,
)
_TEMPLATES.filters.update(svg=to_svg, moment=datetime.fromisoformat)
_TEMPLATES.tests.update(chart=lambda figure: isinstance(figure, Chart))


def write_page(
    page: Path, community: Community, evaluation: dict[str, Any], outcomes: Outcomes | None
) -> list[Path]:
    """Writes the page, and its main charts as pictures beside it. Returns the pictures."""
    ranking, made_up = evaluation["ranking"], evaluation["made_up"]
    trials = cascade.trials(evaluation["cascade"])
    with report_style():
        figures = {
            "answering": answering.figures(community),
            "waiting": waiting.figures(community),
            "signatures": signatures.figures(community.categories),
            "free_riders": free_riders.figures(community),
            "routing": routing.figures(ranking),
            "cascade": cascade.figures(trials),
            "invitations": invitations.figures(outcomes) if outcomes else [],
        }
        html = _TEMPLATES.get_template("report.html").render(
            headlines=headlines(community, ranking),
            figures=figures,
            totals=community.totals,
            categories=community.categories,
            topics=community.topics,
            ranking=ranking,
            trials=trials,
            outcomes=outcomes,
            made_up=made_up,
        )
        pictures = []
        for chart in (figure for section in figures.values() for figure in section):
            if isinstance(chart, Chart) and chart.key in MAIN_CHARTS:
                pictures.append(page.with_name(f"{chart.key}.png"))
                save_png(chart, pictures[-1], chart.title + " (made-up data)" * made_up)
    page.write_text(html, encoding="utf-8")
    return pictures
