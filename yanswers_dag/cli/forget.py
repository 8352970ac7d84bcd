"""`yanswers forget`"""

import click

from yanswers_dag.cli.options import home_option, printable
from yanswers_dag.forgetting.erase import erase
from yanswers_dag.forgetting.person import find_subject
from yanswers_dag.home import Home
from yanswers_dag.plurals import count

OUT_OF_REACH = """
This cannot reach:
  backups of the home, and the exports that it was built from
  mentions and quotations in other people's posts
  tables that you made yourself in yanswers.duckdb, and copies of reports
  the history of a Dagster instance outside the home, unless DAGSTER_HOME names it
  the site itself, and messages that were already sent"""


@click.command()
@click.argument("id_or_name")
@click.option("--yes", is_flag=True, help="Do not ask to confirm.")
@home_option
def forget(id_or_name: str, yes: bool, home: Home) -> None:
    """Erase a person's name, id and words from the home, for good.

    Their posts stay, without text, as posts by an unknown user. No later crawl or export brings
    the person back. The tables, models and report are then built again.
    """
    if subject := find_subject(home, id_or_name):
        questions, answers = map(len, subject.post_ids.values())
        click.echo(
            printable(
                f"{', '.join(subject.names) or 'No name'} (id {subject.user_id or 'unknown'}): "
                f"{count(questions, 'question')} and {count(answers, 'answer')}."
            )
        )
    else:
        click.echo("This person is on the list of the forgotten already.")
    click.echo("Dagster's run history, and the crawls in inbox/ that hold them, are deleted too.")
    if not yes:
        click.confirm("Erase them? This cannot be undone", abort=True)
    notes = erase(home, subject)
    click.echo(printable("\n".join([*notes, "Erased.", OUT_OF_REACH])))
