"""`yanswers similar`"""

import click

from yanswers_dag.cli.options import home_option, json_option
from yanswers_dag.cli.printing import print_json, print_lines, thread_line
from yanswers_dag.desk.asking import typed_question
from yanswers_dag.home import Home
from yanswers_dag.router import Router


@click.command()
@click.option("--title", required=True, help="The question.")
@click.option("--body", help="Its details.")
@click.option("--category", help="Its category.")
@click.option("--tag", "tags", multiple=True, help="One of its tags; repeat for more.")
@click.option("-k", type=click.IntRange(min=1), default=5, show_default=True, help="How many.")
@json_option
@home_option
def similar(
    title: str,
    body: str | None,
    category: str | None,
    tags: tuple[str, ...],
    k: int,
    as_json: bool,
    home: Home,
) -> None:
    """Find the earlier threads most likely to answer a question."""
    router = Router.load(home)
    question, notes = typed_question(router, title, body, category, tags)
    print_lines(*router.notes(None), *notes, err=True)
    threads = router.similar(question, k)
    if as_json:
        print_json(threads)
        return
    if not threads:
        print_lines("No earlier thread is like this one.")
    for place, thread in enumerate(threads, 1):
        names = ", ".join(person.name for person in thread.answered_by)
        states = ["solved"] * thread.solved + ["answered"] * bool(thread.answers)
        state = ", ".join(states) or "no answer"
        print_lines(f"{place:>2}. {thread_line(thread)}", f"    {state}{names and ' by '}{names}")
