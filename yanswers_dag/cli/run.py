"""`yanswers run`"""

from typing import Any

import click

from yanswers_dag.cli.options import home_option, printable
from yanswers_dag.defs.launch import Refreshed, refresh
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.models.registry import MODELS
from yanswers_dag.plurals import count
from yanswers_dag.sources.files.path import existing_path
from yanswers_dag.sources.sites.sites import is_live
from yanswers_dag.store.demo import demo_notes


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option("--category", "categories", metavar="NAME", multiple=True, help="Only this category.")
@click.option(
    "--correction",
    "corrections",
    metavar="FILE",
    multiple=True,
    help="A file whose changes to stored posts count, though it has no newer post.",
)
@home_option
def run(
    sources: tuple[str, ...], categories: tuple[str, ...], corrections: tuple[str, ...], home: Home
) -> None:
    """Read or crawl a community, and build its tables, models and report.

    A SOURCE is a file, a folder, demo, discourse:URL, stackexchange:SITE, github:OWNER/REPO or
    issues:URL. With none, the run reads the home's inbox and recrawls its site. It sends no
    invitations.
    """
    config = {
        "sources": [_resolved(source) for source in sources],
        "categories": list(categories),
        "corrections": [_resolved(source) for source in corrections],
        "recrawl": not sources and not corrections,
        "inbox": not sources and not corrections,
    }
    refreshed = refresh(home, {"raw_crawl": config})
    if "raw_crawl" not in refreshed.assets:
        raise YanswersError(
            " ".join(["No posts were found, so nothing was built.", *refreshed.warnings])
        )
    click.echo(printable("\n".join(_summary(home, refreshed) + _what_next(home))))
    if failed := refreshed.assets["raw_crawl"].get("failed"):
        raise YanswersError(failed)


def _resolved(source: str) -> str:
    """A path is made absolute, for workers elsewhere. One that is not there starts no run."""
    is_named = source == "demo" or is_live(source)
    return source if is_named else str(existing_path(source).absolute())


def _changes(account: dict[str, Any]) -> str:
    changes = [
        f"{count(account[f'{change}_questions'], 'question')} and "
        f"{count(account[f'{change}_answers'], 'answer')} {verb}"
        for change, verb in [("new", "added"), ("updated", "updated"), ("deleted", "deleted")]
        if account[f"{change}_questions"] or account[f"{change}_answers"]
    ]
    if not changes:
        return "Nothing new."
    where = count(account["changed_categories"], "category", "categories")
    return f"{', '.join(changes)}, in {where}."


def _summary(home: Home, refreshed: Refreshed) -> list[str]:
    assets, account = refreshed.assets, refreshed.assets["raw_crawl"]
    questions, answers, categories = (
        assets[table]["dagster/row_count"] for table in ("questions", "answers", "category_stats")
    )
    if not answers:
        fitting = "There are no answers to learn from yet."
    elif all(assets[model]["reused"] for model in MODELS):
        fitting = "Nothing to refit."
    else:
        fitting = "The models were fitted."
    lines = [f"{_changes(account)} {fitting}"]
    lines += [account[cause] for cause in ("skipped", "stopped") if cause in account]
    lines.append(
        f"The home holds {count(questions, 'question')} and {count(answers, 'answer')} "
        f"in {count(categories, 'category', 'categories')}."
    )
    lines += [f"{note} The first real source replaces it." for note in demo_notes(home)]
    if not assets["ranker"]["learned"]:
        lines.append(
            "There is too little history to learn from, so people are ranked by recent activity."
        )
    if "hit_at_5" in (scores := assets["evaluation"]):
        lines.append(
            f"On {count(scores['scored_questions'], 'later question')}, the five people named "
            f"included an answerer {scores['hit_at_5']:.0%} of the time "
            f"(MRR {scores['ranker_mrr']:.3f}; best baseline {scores['best_baseline_mrr']:.3f})."
        )
    lines += [f"Warning from the check {warning}" for warning in refreshed.warnings]
    return [*lines, f"Report: {home.report}"]


def _what_next(home: Home) -> list[str]:
    commands = ["serve", 'route --title "Your question"', "invite", "ui"]
    return ["", "Next:", *(f"  {home.command(command)}" for command in commands)]
