"""What the commands share."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from yanswers_dag.home import Home
from yanswers_dag.moments import parse_moment
from yanswers_dag.store.demo import demo_notes

# Every control character but tab and newline, and the marks that reverse the direction of text.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _community(_context: click.Context, _option: click.Option, path: Path | None) -> Home:
    home = Home.find(path)
    for note in demo_notes(home):
        click.echo(note, err=True)
    return home


_home_option = partial(
    click.option,
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder that holds the community.  [default: $YANSWERS_HOME, else ./data]",
)
home_option = _home_option(callback=lambda _context, _option, path: Home.find(path))
# For a command that shows people or posts, and has no router's notes to say if they are made up.
community_option = _home_option(callback=_community)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")


def time_option(*names: str, help: str) -> Callable:
    return click.option(
        *names,
        metavar="TIME",
        callback=lambda _context, _option, text: None if text is None else parse_moment(text),
        help=f"{help}. Write it as 2027-03-25T14:30, in UTC unless it has an offset.",
    )


def printable(text: str) -> str:
    """The text without the characters that a terminal would obey."""
    return _CONTROL_CHARACTERS.sub("", text)
