"""`yanswers waiting`"""

from datetime import datetime

import click

from yanswers_dag.cli.options import community_option, json_option, time_option
from yanswers_dag.cli.printing import print_json, print_lines
from yanswers_dag.home import Home
from yanswers_dag.invitations.waiting import LISTED_DAYS, WaitingThread, waiting_list
from yanswers_dag.plurals import count


@click.command()
@community_option
@time_option("--as-of", help="Show what was waiting at this time")
@click.option(
    "--days",
    default=LISTED_DAYS,
    show_default=True,
    type=click.IntRange(1, 36_500),
    help="List the waits that began this many days back.",
)
@json_option
def waiting(home: Home, as_of: datetime | None, days: int, as_json: bool) -> None:
    """List the questions that are waiting or have stalled, the longest wait first."""
    found = waiting_list(home, as_of, days)
    if as_json:
        print_json([each.record(found.as_of) for each in found.threads])
    else:
        for thread in found.threads:
            _show(thread, found.as_of)
    stalled = sum(thread.status == "stalled" for thread in found.threads)
    print_lines(
        f"As of {found.as_of:%Y-%m-%d %H:%M} UTC, from the last {count(days, 'day')}: "
        f"{len(found.threads) - stalled:,} waiting, {stalled:,} stalled.",
        err=as_json,
    )


def _age(hours: float) -> str:
    if hours < 1:
        return f"{hours * 60:.0f} min"
    return f"{hours:.0f} h" if hours < 48 else f"{hours // 24:.0f} d"


def _show(thread: WaitingThread, now: datetime) -> None:
    question, age = thread.question, _age(thread.hours(now))
    marks = " [restricted]" * bool(question.restricted) + " [dismissed]" * thread.dismissed
    where = question.url or f"question {question.question_id}"
    print_lines(f"{age:>6}  {thread.status}  {question.title or 'Untitled'} ({where}){marks}")
    if thread.invited:
        names = ", ".join(one.name or f"user {one.user_id}" for one in thread.invited)
        print_lines(f"{'':17}Asked: {names}")
