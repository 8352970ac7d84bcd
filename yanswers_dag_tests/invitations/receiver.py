"""A real HTTP server on loopback that stands where a webhook or a forum would."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

HANG_UP = "hang up"


@dataclass
class Received:
    path: str
    headers: dict
    fields: dict


class Receiver(ThreadingHTTPServer):
    """Each entry of `script` shapes one reply; after the last, every reply is a 200.

    An entry is a status, a (status, headers) pair, the JSON of a 200, `HANG_UP`, or a function
    that returns one.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received = []
        self.script = deque()
        self.address = f"127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = json.loads(body) if body.startswith("{") else dict(parse_qsl(body))
        self.server.received.append(Received(self.path, dict(self.headers), fields))
        reply = self.server.script.popleft() if self.server.script else 200
        reply = reply() if callable(reply) else reply
        if reply == HANG_UP:
            return
        # Like some real servers, it repeats the path, which is a webhook's secret.
        content = {"id": len(self.server.received), "path": self.path}
        if isinstance(reply, dict):
            content, reply = reply, 200
        content = json.dumps(content).encode()
        status, headers = reply if isinstance(reply, tuple) else (reply, {})
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass
