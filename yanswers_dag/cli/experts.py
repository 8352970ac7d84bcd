"""`yanswers experts`"""

import click

from yanswers_dag.cli.options import home_option, json_option
from yanswers_dag.cli.printing import name_and_id, print_json, print_lines, thread_line
from yanswers_dag.home import Home
from yanswers_dag.plurals import count
from yanswers_dag.router import Router


@click.command()
@click.argument("topic", nargs=-1, required=True)
@click.option("-k", type=click.IntRange(min=1), default=5, show_default=True, help="How many.")
@json_option
@home_option
def experts(topic: tuple[str, ...], k: int, as_json: bool, home: Home) -> None:
    """Name those who know a TOPIC, given as words or a tag."""
    router = Router.load(home)
    print_lines(*router.notes(None), err=True)
    found = router.experts(" ".join(topic), k)
    if as_json:
        print_json(found)
        return
    if not found:
        print_lines("Nobody has answered a question on that. Try fewer words, or other ones.")
    for place, each in enumerate(found, 1):
        accepted = f", {each.accepted:,} accepted" if each.accepted else ""
        print_lines(
            f"{place:>2}. {name_and_id(each.name, each.user_id)}: "
            f"{count(each.answers, 'answer')} on it{accepted}, "
            f"last seen {each.last_seen_at:%Y-%m-%d}",
            *(f"      {thread_line(thread)}" for thread in each.threads),
        )
