"""The command line. Each command is the function of its name in the module of its name."""

import atexit
import gc
import importlib
import logging
from typing import Any

import click

from yanswers_dag import __version__
from yanswers_dag.cli.options import printable
from yanswers_dag.errors import YanswersError

COMMANDS = (
    "run",
    "check",
    "route",
    "evaluate",
    "similar",
    "experts",
    "person",
    "waiting",
    "invite",
    "rehearse",
    "ui",
    "serve",
    "forget",
)


class Commands(click.Group):
    """Imports only the command that was asked for, and shows a user's fault as one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the output is piped into `head`.
        except (YanswersError, OSError) as error:
            raise click.ClickException(printable(str(error))) from None


class EchoHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(printable(self.format(record)), err=True)


PROGRESS = EchoHandler()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="yanswers")
def main() -> None:
    """Learns who answers what in a Q&A community, and names the people to ask.

    To try it on a made-up community: yanswers run demo
    """
    # The libraries make a great many objects that live to the end. Searching them for garbage, as
    # they are imported and again at exit, would be a quarter of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("yanswers_dag")
    logger.setLevel(logging.INFO)
    logger.addHandler(PROGRESS)
