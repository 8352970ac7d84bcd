"""Serves the report beside Dagster's UI, which can link to an address but not to a file."""

import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

URL_VARIABLE = "YANSWERS_REPORT_URL"


def serve_in_background(report: Path, host: str, port: int) -> str:
    """Starts a process that ends with this one, and returns the report's address."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 2

        def do_GET(self) -> None:
            # Another name for this host is a web page's way in.
            if self.headers["Host"] not in (address, f"localhost:{server.server_port}"):
                return self.send_error(403)
            if not report.exists():
                return self.send_error(404, "There is no report yet")
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(report.read_bytes())
            return None

        def log_message(self, *_: object) -> None:
            pass

    try:
        server = HTTPServer((host, port), Handler)
    except (OSError, OverflowError):
        server = HTTPServer((host, 0), Handler)
    address, parent = f"{host}:{server.server_port}", os.getpid()
    if not os.fork():
        try:
            server.timeout = 0.5
            while os.getppid() == parent:
                server.handle_request()
        finally:
            os._exit(0)
    server.server_close()
    return f"http://{address}/"
