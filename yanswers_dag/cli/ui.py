"""`yanswers ui`"""

import os
import signal
import socket
import sys

import click

from yanswers_dag.cli.options import home_option, printable
from yanswers_dag.defs.assembly import build_definitions
from yanswers_dag.defs.instance import open_instance
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.reports.serving import URL_VARIABLE, serve_in_background

# Dagster's UI has no login, and whoever reaches it can start runs.
HOST = "127.0.0.1"


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@home_option
def ui(port: int, home: Home) -> None:
    """Open Dagster's web UI, with the sensors and schedules on."""
    # Dagster would show these faults only as a stack trace, in a UI with nothing in it.
    build_definitions(home)
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        raise YanswersError(f"Cannot listen on port {port}. Choose another with --port.") from None

    open_instance(home).dispose()
    home.inbox.mkdir(parents=True, exist_ok=True)
    click.echo(f"Starting Dagster at http://{HOST}:{port} (Ctrl+C stops it)")
    click.echo(printable(f"Crawls dropped into {home.inbox} start a run."))
    # Dagster treats SIGTERM as it does SIGINT, which a shell has its background jobs ignore.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ["YANSWERS_HOME"] = str(home.path)
    os.environ[URL_VARIABLE] = serve_in_background(home.report, HOST, port + 1)
    os.execv(
        sys.executable,
        [
            *(sys.executable, "-W", "ignore", "-m", "dagster", "dev"),
            *("--module-name", "yanswers_dag.definitions", "--host", HOST, "--port", str(port)),
            *("--log-level", "warning"),
        ],
    )
