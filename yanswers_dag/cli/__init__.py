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

# With these lines at hand, `yanswers --help` imports no command, and so no large library.
COMMANDS = {
    "run": "Read or crawl a community, and build its tables and models.",
    "check": "Show what a source holds, and write nothing.",
    "serve": "Open the desk in a browser, and route questions over HTTP.",
    "route": "Name the people to ask about a question.",
    "similar": "Find the earlier threads most likely to answer a question.",
    "experts": "Name those who know a topic.",
    "person": "Show what someone knows, and how much they do.",
    "waiting": "List the questions that are waiting or have stalled.",
    "invite": "Invite people to the questions that are waiting.",
    "rehearse": "Show what your settings would have sent over a past period.",
    "evaluate": "Score every routing method, and your own.",
    "ui": "Open Dagster's web UI, with the sensors and schedules on.",
    "forget": "Erase a person from the home, for good.",
}


class Commands(click.Group):
    """Imports only the command that was asked for, and shows a user's fault as one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # Libraries make a great many objects that live to the end. Searching them for garbage, as
        # they are imported and again at exit, would be a quarter of a short command.
        gc.disable()
        module = importlib.import_module(f"{__name__}.{cmd_name}")
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()
        atexit.register(gc.freeze)
        return getattr(module, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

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
    logger = logging.getLogger("yanswers_dag")
    logger.setLevel(logging.INFO)
    logger.addHandler(PROGRESS)
