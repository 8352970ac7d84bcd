"""`yanswers rehearse`"""

import textwrap
from datetime import datetime

import click

from yanswers_dag.cli.options import community_option, json_option, printable, time_option
from yanswers_dag.cli.printing import print_json, print_lines
from yanswers_dag.home import Home
from yanswers_dag.invitations.messages import composer
from yanswers_dag.invitations.rehearsal import Rehearsal, Rehearsed
from yanswers_dag.invitations.rehearsal import rehearse as run_rehearsal
from yanswers_dag.plurals import count
from yanswers_dag.settings import load_settings

SAMPLES, NAMED_PEOPLE = 3, 5


@click.command()
@community_option
@time_option("--from", "start", help="The period's start; by default eight weeks before its end")
@time_option("--to", "end", help="The period's end; by default now, or the end of an archive")
@json_option
def rehearse(home: Home, start: datetime | None, end: datetime | None, as_json: bool) -> None:
    """Show what your invitation settings would have done over a past period.

    Nothing is sent or recorded.
    """
    rehearsal = run_rehearsal(home, start, end)
    if as_json:
        print_json([_record(one) for one in rehearsal.sent])
    print_lines(*_summary(rehearsal), *rehearsal.notes, err=as_json)
    if not as_json:
        _show_samples(home, rehearsal)


def _record(one: Rehearsed) -> dict[str, object]:
    question, person = one.invitation.question, one.invitation.person
    return {
        "invited_at": one.at,
        "question_id": question.question_id,
        "title": question.title,
        "user_id": person.user_id,
        "name": one.invitation.name,
        "probability": person.probability,
        "round": one.invitation.round,
        "core": one.to_core,
    }


def _summary(rehearsal: Rehearsal) -> list[str]:
    sent = rehearsal.sent
    period = (
        f"From {rehearsal.start:%Y-%m-%d %H:%M} to {rehearsal.end:%Y-%m-%d %H:%M} UTC: "
        f"{count(rehearsal.threads, 'thread')}, of which {rehearsal.due:,} waited until due."
    )
    if not sent:
        return [period, "Nothing would have been sent."]
    questions = len({one.invitation.question.question_id for one in sent})
    week, in_week = rehearsal.busiest_week()
    most_invited = ", ".join(f"{name} ({n:,})" for name, n in rehearsal.most_invited(NAMED_PEOPLE))
    figures = {
        "Invitations": f"{len(sent):,}, to {count(questions, 'question')}",
        "Messages": f"{len(rehearsal.messages()):,}",
        "People": f"{len({one.invitation.person.user_id for one in sent}):,}",
        "The core's share": f"{sum(one.to_core for one in sent) / len(sent):.0%}",
        "Busiest week": f"{count(in_week, 'invitation')}, from {week:%Y-%m-%d}",
        "Most for one person": f"{rehearsal.most_for_one_person()} in seven days",
        "Most invited": most_invited,
        "Answered unasked": f"{sum(one.answered for one in sent):,}, though nobody was written to",
    }
    rows = [f"  {name:21}{figure}" for name, figure in figures.items()]
    return [period, "", *rows, "", "This was a rehearsal: nothing was sent or recorded."]


def _show_samples(home: Home, rehearsal: Rehearsal) -> None:
    messages, compose = rehearsal.messages(), composer(home, load_settings(home).invitations)
    for sample in messages[:: len(messages) // SAMPLES + 1]:
        message = compose(rehearsal.with_reasons(sample))
        click.secho(
            f"\nA message of {sample[0].at:%Y-%m-%d %H:%M} UTC: {message.subject}", bold=True
        )
        click.echo(textwrap.indent(printable(message.body), "  "))
