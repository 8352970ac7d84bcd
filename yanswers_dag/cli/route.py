"""`yanswers route`"""

from pathlib import Path
from typing import Any

import click

from yanswers_dag.cli.options import home_option, json_option
from yanswers_dag.cli.printing import name_and_id, print_json, print_lines
from yanswers_dag.desk.asking import typed_question
from yanswers_dag.home import Home
from yanswers_dag.models.registry import DEFAULT, METHODS
from yanswers_dag.router import Router


@click.command()
@click.option("--title", help="The question.")
@click.option("--body", help="Its details.")
@click.option("--category", help="Its category.  [default: the first tag]")
@click.option("--tag", "tags", multiple=True, help="One of its tags; repeat for more.")
@click.option("--asker", help="The asker's user id. They are never named.")
@click.option(
    "--file",
    "path",
    metavar="QUESTIONS",
    type=click.Path(exists=True, path_type=Path),
    help="Route every question in this file instead, and print a CSV table.",
)
@click.option("--reasons", is_flag=True, help="With --file, add a column of reasons.")
@click.option("-k", type=click.IntRange(min=1), help="How many people to name.  [default: 5]")
@click.option(
    "--chance",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Name the fewest people who have this chance of including an answerer, such as 0.8.",
)
@click.option(
    "--method",
    default=DEFAULT,
    show_default=True,
    help=f"One of: {', '.join(METHODS)}. Or your own, as MODULE:NAME.",
)
@click.option(
    "--spare-core",
    is_flag=True,
    help="Leave out the few who gave half of the last 90 days' answers.",
)
@json_option
@home_option
def route(
    title: str | None,
    body: str | None,
    category: str | None,
    tags: tuple[str, ...],
    asker: str | None,
    path: Path | None,
    reasons: bool,
    k: int | None,
    as_json: bool,
    home: Home,
    **options: Any,
) -> None:
    """Name the people to ask about a question, or about each one in a file."""
    if k is not None and options["chance"] is not None:
        raise click.UsageError("Give -k or --chance, not both.")
    if path and (title or body or category or tags or asker):
        raise click.UsageError("With --file, the questions come from the file alone.")
    if not path and title is None:
        raise click.UsageError("Give a question with --title, or a table of them with --file.")

    router = Router.load(home)
    if path:
        from yanswers_dag.cli.route_file import route_file  # One route needs no file readers.

        route_file(router, home, path, as_json, k=k or 5, explain=reasons, **options)
        return
    question, notes = typed_question(router, title or "", body, category, tags, asker)
    print_lines(*router.notes(options["method"]), *notes, err=True)
    suggestions = router.route(question, k or 5, **options)
    if as_json:
        print_json(suggestions)
        return
    if not suggestions:
        click.echo("There is nobody to name: no one else has answered such questions yet.")
    for place, each in enumerate(suggestions, 1):
        print_lines(
            f"{place:>2}. {each.probability:>4.0%}  {name_and_id(each.name, each.user_id)}",
            *(f"{'':10}{why}" for why in each.reasons),
        )
