"""`yanswers run`"""

from collections import Counter
from typing import TYPE_CHECKING

import click

from yanswers_dag.cli.options import home_option, printable
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.plurals import count

if TYPE_CHECKING:
    from yanswers_dag.defs.launch import Refreshed
    from yanswers_dag.store.builds import Summary


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option("--category", "categories", metavar="NAME", multiple=True, help="Only this category.")
@home_option
def run(sources: tuple[str, ...], categories: tuple[str, ...], home: Home) -> None:
    """Read or crawl a community, and build its tables, models and report.

    A SOURCE is a file, a folder, demo, discourse:URL, stackexchange:SITE or github:OWNER/REPO.
    With none, the run reads the home's inbox and recrawls its site. It sends no invitations.
    """
    from yanswers_dag.ingest.sources import ingest
    from yanswers_dag.pipeline.intake import account_of
    from yanswers_dag.settings import load_settings
    from yanswers_dag.sources.sites.sites import is_live

    what_next = _what_next(home)  # Before Dagster is told the home, through the environment.
    on_workers = bool(load_settings(home).pipeline.celery_broker)
    # Named sources are read before Dagster starts: bad input leaves not even a failed run behind.
    here = [source for source in sources if not (on_workers and is_live(source))]
    accounts = [account_of(ingest(home, here, categories))] if here else []

    from yanswers_dag.defs.launch import Intake, refresh

    intake = Intake(
        sources=[source for source in sources if source not in here],
        categories=list(categories),
        recrawl=not sources,
        inbox=not sources,
    )
    refreshed = refresh(home, intake)
    if "raw_crawl" not in refreshed.assets:
        causes = [account[c] for account in accounts for c in ("stopped", "failed") if c in account]
        raise YanswersError(" ".join(["No posts were found, so nothing was built.", *causes]))
    accounts.append(refreshed.assets["raw_crawl"])

    click.echo(printable("\n".join(_summary(home, accounts, refreshed) + what_next)))
    if failures := [account["failed"] for account in accounts if "failed" in account]:
        raise YanswersError(" ".join(failures))


def _changes(accounts: "list[Summary]") -> str:
    total: Counter[str] = Counter()
    for account in accounts:
        total.update({name: value for name, value in account.items() if isinstance(value, int)})
    changes = [
        f"{count(total[f'{change}_questions'], 'question')} and "
        f"{count(total[f'{change}_answers'], 'answer')} {verb}"
        for change, verb in [("new", "added"), ("updated", "updated"), ("deleted", "deleted")]
        if total[f"{change}_questions"] or total[f"{change}_answers"]
    ]
    if not changes:
        return "Nothing new."
    where = count(total["changed_categories"], "category", "categories")
    return f"{', '.join(changes)}, in {where}."


def _summary(home: Home, accounts: "list[Summary]", refreshed: "Refreshed") -> list[str]:
    assets = refreshed.assets
    questions, answers, categories = (
        assets[table]["dagster/row_count"] for table in ("questions", "answers", "category_stats")
    )
    refitted = not (assets["cascade"]["reused"] and assets["ranker"]["reused"])
    lines = [
        f"{_changes(accounts)} {'The models were fitted.' if refitted else 'Nothing to refit.'}"
    ]
    lines += [account[c] for account in accounts for c in ("skipped", "stopped") if c in account]
    lines.append(
        f"The home holds {count(questions, 'question')} and {count(answers, 'answer')} "
        f"in {count(categories, 'category', 'categories')}."
    )
    if assets["raw_crawl"]["made_up"]:
        lines.append("This community is made up. The first real source replaces it.")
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
    commands = ['route --title "Your question"', "invite", "ui"]
    return ["", "Next:", *(f"  {home.command(command)}" for command in commands)]
