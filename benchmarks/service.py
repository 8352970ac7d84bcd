"""Loads `yanswers serve` on loopback from one thread, which leaves the server a core."""

import json
import re
import subprocess
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from http.client import HTTPConnection
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median, mode
from urllib.parse import urlencode

from benchmarks.library import WARM_UP_CALLS, answer_to
from benchmarks.measure import Row, command_line, duration, require, wait_for_peak_mb
from yanswers_dag import Question

CONNECTIONS = 4
SECONDS = {"/route": 5, "/posts": 2}
PAGE_VIEWS = 15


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


@contextmanager
def _served(home: Path) -> Iterator[tuple[int, list[float]]]:
    """The port, and a list that gets the service's peak memory once it has ended."""
    command = command_line("yanswers", "serve", "--home", home, "--host", "127.0.0.1", "--port", 0)
    peak_mb: list[float] = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield _port_of(server), peak_mb
        finally:
            server.terminate()
        peak_mb.append(wait_for_peak_mb(server))


def load_service(home: Path, questions: list[Question]) -> list[Row]:
    loads = {"/route": _routes(questions), "/posts": _threads(questions)}
    rates = {}
    with _served(home) as (port, peak):
        for path, bodies in loads.items():
            _rate(port, path, islice(bodies, WARM_UP_CALLS), SECONDS[path])
            rates[path] = _rate(port, path, bodies, SECONDS[path])
    return [
        Row(
            f"`POST {path}`, {CONNECTIONS} connections for {SECONDS[path]} s",
            f"{rate:,.0f} a second",
            f"the client used {busy:.0%} of a core",
            peak[0],
        )
        for path, (rate, busy) in rates.items()
    ]


def _pages(questions: list[Question]) -> dict[str, list[str]]:
    """What to ask each page for. The searches differ, and the largest category is among them."""
    some = questions[-PAGE_VIEWS:]
    topics = [mode(q.category for q in questions), *(q.category for q in some[1:])]
    return {
        "Waiting": [f"/?page={1 + view % 3}" for view in range(PAGE_VIEWS)],
        "Ask": [
            "/ask?" + urlencode({"title": q.title or "?", "body": (q.body or "")[:4000]})
            for q in some
        ],
        "Topics": ["/topics"] * PAGE_VIEWS,
        "Experts": ["/topics?" + urlencode({"q": topic}) for topic in topics],
        "Person": ["/person?" + urlencode({"id": q.asker_id}) for q in questions if q.asker_id][
            -PAGE_VIEWS:
        ],
        "Load": ["/load"] * PAGE_VIEWS,
    }


def _seconds_for(connection: HTTPConnection, path: str) -> float:
    start = time.perf_counter()
    connection.request("GET", path)
    response = connection.getresponse()
    response.read()
    require(response.status == 200, f"GET {path} gave {response.status}.")
    return time.perf_counter() - start


def time_pages(home: Path, questions: list[Question]) -> list[Row]:
    with (
        _served(home) as (port, peak),
        closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection,
    ):
        times = {
            name: [_seconds_for(connection, path) for path in [paths[-1], *paths]]
            for name, paths in _pages(questions).items()
            if paths
        }
    return [
        Row(
            f"The desk's {name} page, median",
            duration(median(rest)),
            f"slowest {duration(max(rest))}; first after starting {duration(first)}",
            peak[0],
        )
        for name, (first, *rest) in times.items()
    ]
