"""How the commands print people and threads."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from yanswers_dag.cli.options import printable

if TYPE_CHECKING:
    from yanswers_dag.retrieval.threads import Thread


def print_lines(*lines: str, err: bool = False) -> None:
    """Each stays one line, whatever a user's text in it holds."""
    for line in lines:
        click.echo(printable(line).replace("\n", " "), err=err)


def print_json(value: Any) -> None:
    def plain(part: Any) -> Any:
        return part.isoformat() if isinstance(part, datetime) else asdict(part)

    click.echo(json.dumps(value, default=plain))


def name_and_id(name: str, user_id: str) -> str:
    return name if name == user_id else f"{name} ({user_id})"


def thread_line(thread: "Thread") -> str:
    where = thread.url or f"[{thread.question_id}]"
    return f"{thread.asked_at:%Y-%m-%d}  {thread.title or '(no title)'}  {where}"
