"""Opens the port and runs the service on it."""

import logging
import os
import re
import socket

import uvicorn

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.service.app import create_app
from yanswers_dag.service.guard import TOKEN_VARIABLE, is_loopback
from yanswers_dag.service.live import LiveRouter
from yanswers_dag.settings.service import ServiceSettings

logger = logging.getLogger(__name__)

MIN_TOKEN_LENGTH = 16
SECONDS_TO_FINISH_REQUESTS = 10


def run_service(home: Home, settings: ServiceSettings) -> None:
    """Serves until the process is interrupted."""
    token = _token_for(settings.host)
    app = create_app(home, LiveRouter(home), token, settings.reload_seconds)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        ws="none",
        timeout_graceful_shutdown=SECONDS_TO_FINISH_REQUESTS,
    )
    with _listen(settings.host, settings.port) as listener:
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        url = f"http://{host}:{listener.getsockname()[1]}"
        logger.info("Serving on %s (the desk; API docs at /docs). Press Ctrl+C to stop.", url)
        uvicorn.Server(config).run([listener])


def _token_for(host: str) -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if token is None and not is_loopback(host):
        raise YanswersError(
            f"Other machines could reach {host}, so it needs a token. Set {TOKEN_VARIABLE} to a "
            "long random text, such as the output of `openssl rand -hex 24`."
        )
    if token and not re.fullmatch(rf"[!-~]{{{MIN_TOKEN_LENGTH},}}", token):
        raise YanswersError(
            f"{TOKEN_VARIABLE} needs at least {MIN_TOKEN_LENGTH} ASCII characters, with no spaces."
        )
    return token


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise YanswersError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --host "
            "or --port."
        ) from None
