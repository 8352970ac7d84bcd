"""`yanswers serve`"""

from contextlib import suppress

import click

from yanswers_dag.cli.options import home_option
from yanswers_dag.home import Home
from yanswers_dag.service.server import run_service
from yanswers_dag.settings import load_settings


@click.command()
@home_option
@click.option(
    "--host",
    help="The address to listen on. Any but loopback needs YANSWERS_TOKEN.  [default: 127.0.0.1]",
)
@click.option("--port", type=click.IntRange(0, 65535), help="0 picks a free one.  [default: 8000]")
def serve(home: Home, host: str | None, port: int | None) -> None:
    """Open the desk in a browser, and route questions over HTTP."""
    given = {
        name: value for name, value in {"host": host, "port": port}.items() if value is not None
    }
    with suppress(KeyboardInterrupt):
        run_service(home, load_settings(home).service.model_copy(update=given))
