"""`yanswers person`"""

import click

from yanswers_dag.cli.options import community_option, json_option
from yanswers_dag.cli.printing import name_and_id, print_json, print_lines
from yanswers_dag.desk.desk import Desk
from yanswers_dag.home import Home
from yanswers_dag.plurals import count

BARS = " ▁▂▃▄▅▆▇█"


@click.command()
@click.argument("id_or_name", nargs=-1, required=True)
@json_option
@community_option
def person(id_or_name: tuple[str, ...], as_json: bool, home: Home) -> None:
    """Show what someone knows, how much they answer, their hours and their invitations."""
    found = Desk(home).person(" ".join(id_or_name))
    if as_json:
        print_json(found)
        return
    marks = {
        found.status: found.status != "active",
        "opted out": found.opted_out,
        f"away until {str(found.away_until)[:10]}": found.away_until,
        "in the core": found.in_core,
    }
    subjects = ", ".join(f"{topic} ({answers:,})" for topic, answers in found.subjects.items())
    hours = "".join(BARS[-(-8 * posts // max(*found.hours, 1))] for posts in found.hours)
    answered = sum(each.answered for each in found.invitations)
    print_lines(
        ", ".join(
            [name_and_id(found.name, found.user_id), *(m for m, holds in marks.items() if holds)]
        ),
        f"Posts        {count(found.answers, 'answer')}, {count(found.questions, 'question')}"
        + (f", the last on {found.last_seen_at:%Y-%m-%d}" if found.last_seen_at else ""),
        f"Last 90 days {count(found.recent_answers, 'answer')}, {found.recent_share:.1%} of all",
        f"Subjects     {subjects or 'none yet'}",
        f"Hours (UTC)  0 |{hours}| 24",
        f"Invitations  {len(found.invitations):,}, of which {answered:,} answered",
    )
    for each in found.latest_answers:
        print_lines(f"Answered     {each.at:%Y-%m-%d}  {each.title or each.question_id}")
