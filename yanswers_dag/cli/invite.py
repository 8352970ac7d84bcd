"""`yanswers invite`"""

from datetime import datetime
from itertools import groupby

import click

from yanswers_dag.cli.options import community_option, json_option, time_option
from yanswers_dag.cli.printing import print_json, print_lines
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.invitations.invite import invite as run_invitations
from yanswers_dag.invitations.planning import Invited


@click.command()
@community_option
@click.option("--send", is_flag=True, help="Send the invitations, and record them.")
@time_option("--as-of", help="Show the plan at this time")
@json_option
def invite(home: Home, send: bool, as_of: datetime | None, as_json: bool) -> None:
    """Invite people to the questions that are waiting.

    Without --send, this only shows the plan.
    """
    result = run_invitations(home, send=send, as_of=as_of)
    if as_json:
        print_json(result.invitations)
    else:
        _show_invitations(result)
    print_lines(_totals(result, send), *result.notes, err=as_json)
    if result.fault:
        raise YanswersError(result.fault)


def _show_invitations(result: Invited) -> None:
    by_question = groupby(result.invitations, lambda line: (line.question_id, line.title))
    for (question_id, title), lines in by_question:
        print_lines(f"{title or 'Untitled'} (question {question_id})")
        for line in lines:
            who = f"{line.name} (user {line.user_id})" if line.name else f"user {line.user_id}"
            status = "" if line.status == "planned" else f" [{line.status}]"
            print_lines(f"  {line.probability:5.1%}  {who}{status}: {'; '.join(line.reasons)}")
        click.echo()


def _totals(result: Invited, send: bool) -> str:
    held_back = f" ({result.held_back} held back)" if result.held_back else ""
    waiting = (
        f"Questions waiting at {result.as_of:%Y-%m-%d %H:%M} UTC: {result.waiting}{held_back}."
    )
    if not result.invitations:
        return f"{waiting} There is nothing to send."
    status = "sent" if send else "planned"
    people = [line.user_id for line in result.invitations if line.status == status]
    totals = f"{waiting} Invitations {status}: {len(people)}. Messages: {len(set(people))}."
    return totals if send else f"{totals} Nothing was sent: that takes --send."
