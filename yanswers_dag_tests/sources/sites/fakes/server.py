"""An HTTP server on loopback, with the faults that every site has."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, parse_qsl, unquote, urlsplit


@dataclass
class Request:
    path: str
    query: dict[str, list[str]]
    headers: dict[str, str]
    body: bytes
    at: float = field(default_factory=time.monotonic)

    def get(self, name, default=None):
        return self.query.get(name, [default])[0]

    @property
    def form(self):
        text = self.body.decode()
        return json.loads(text) if text.startswith("{") else dict(parse_qsl(text))


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict[str, object] = field(default_factory=dict)


HANG_UP = Reply(status=0)


class FakeSite:
    """Subclasses give `respond`, `out_of_quota` and the `source` and `settings` that reach them."""

    page_size = 100

    def __init__(self, community):
        self.community = community
        self.requests = []
        # The requests left before the quota is spent, if there is one.
        self.quota = None
        self.is_down = False
        # Called with each request. It may change the community, or give a reply of its own.
        self.interfere = lambda request: None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.site = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def reply_first(self, *replies):
        waiting = list(replies)
        self.interfere = lambda request: waiting.pop(0) if waiting else None

    def handle(self, request):
        self.requests.append(request)
        if reply := self.interfere(request):
            return reply
        if self.is_down:
            return Reply("<h1>Bad gateway</h1>", 502)
        if self.quota is not None:
            if self.quota == 0:
                return self.out_of_quota()
            self.quota -= 1
        return self.respond(request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(unquote(url.path), parse_qs(url.query), dict(self.headers), body)
        reply = self.server.site.handle(request)
        if reply is HANG_UP:
            self.close_connection = True
            return
        is_text = isinstance(reply.body, str)
        content = (reply.body if is_text else json.dumps(reply.body)).encode()
        headers = {"Content-Type": "text/html" if is_text else "application/json", **reply.headers}
        with suppress(ConnectionError):  # The client may have given up, or been killed.
            self.send_response(reply.status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
