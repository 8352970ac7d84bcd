"""Loads `yanswers serve` on loopback from one thread, which leaves the server a core."""

import json
import re
import subprocess
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from datetime import datetime
from http.client import HTTPConnection
from itertools import count, cycle, islice
from pathlib import Path

from benchmarks.library import WARM_UP_CALLS, answer_to
from benchmarks.measure import Row, command_line, require, wait_for_peak_mb
from yanswers_dag import Question

CONNECTIONS = 4
SECONDS = {"/route": 5, "/posts": 2}


def _routes(questions: list[Question]) -> Iterator[dict]:
    for q in cycle(questions):
        fields = {"title": q.title, "body": q.body, "category": q.category, "tags": q.tags}
        yield fields | {"asker": q.asker_id}


def _threads(questions: list[Question]) -> Iterator[dict]:
    for number, question in zip(count(), cycle(questions)):
        new = replace(question, question_id=f"posted-{number}")
        answerer = questions[(number + 1) % len(questions)].asker_id
        yield {"questions": [asdict(new)], "answers": [asdict(answer_to(new, answerer))]}


def _rate(port: int, path: str, bodies: Iterable[dict], seconds: float) -> tuple[float, float]:
    """Requests a second, and the share of a core that sending them took.

    Each connection is kept alive, and has one request under way.
    """

    def finish(connection: HTTPConnection) -> None:
        response = connection.getresponse()
        reply = response.read()
        require(response.status == 200, f"POST {path} gave {response.status}: {reply!r}")

    with ExitStack() as stack:
        connections = [
            stack.enter_context(closing(HTTPConnection("127.0.0.1", port, timeout=120)))
            for _ in range(CONNECTIONS)
        ]
        under_way: deque[HTTPConnection] = deque()
        start, cpu_start, sent = time.perf_counter(), time.process_time(), 0
        for connection, body in zip(cycle(connections), bodies):
            if len(under_way) == CONNECTIONS:
                finish(under_way.popleft())
            content = json.dumps(body, default=datetime.isoformat).encode()
            connection.request("POST", path, content, {"Content-Type": "application/json"})
            under_way.append(connection)
            sent += 1
            if time.perf_counter() > start + seconds:
                break
        for connection in under_way:
            finish(connection)
        took = time.perf_counter() - start
        return sent / took, (time.process_time() - cpu_start) / took


def _port_of(server: subprocess.Popen) -> int:
    said = ""
    for line in server.stderr or ():
        if serving := re.search(r"http://127\.0\.0\.1:(\d+)", line):
            return int(serving[1])
        said += line
    raise SystemExit(f"yanswers serve failed:\n{said}")


def load_service(home: Path, questions: list[Question]) -> list[Row]:
    command = command_line("yanswers", "serve", "--home", home, "--host", "127.0.0.1", "--port", 0)
    loads = {"/route": _routes(questions), "/posts": _threads(questions)}
    rates = {}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = _port_of(server)
            for path, bodies in loads.items():
                _rate(port, path, islice(bodies, WARM_UP_CALLS), SECONDS[path])
                rates[path] = _rate(port, path, bodies, SECONDS[path])
        finally:
            server.terminate()
        peak_mb = wait_for_peak_mb(server)
    return [
        Row(
            f"`POST {path}`, {CONNECTIONS} connections for {SECONDS[path]} s",
            f"{rate:,.0f} a second",
            f"the client used {busy:.0%} of a core",
            peak_mb,
        )
        for path, (rate, busy) in rates.items()
    ]
