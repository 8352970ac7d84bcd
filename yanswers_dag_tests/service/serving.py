"""Runs `yanswers serve` as a real process on a free loopback port."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import requests

from yanswers_dag.home import Home

TOKEN = "0123456789abcdef"


@dataclass
class Service:
    home: Home
    url: str
    process: subprocess.Popen

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=60, **options)

    def post(self, path, json=None, **options):
        return requests.post(self.url + path, json=json, timeout=60, **options)

    def people(self, **request):
        response = self.post("/route", request)
        assert response.status_code == 200, response.text
        return [person["user_id"] for person in response.json()["suggestions"]]


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@contextmanager
def serving(home, token="", settings="", **environment):
    home.settings_file.write_text(f"{settings}\n[service]\nreload_seconds = 0.1")
    log = home.path.with_suffix(".log")
    command = [Path(sys.executable).with_name("yanswers"), "serve", "--home", home.path, "--port=0"]
    environment |= os.environ | {"YANSWERS_TOKEN": token}

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"Serving on (\S+)", log.read_text())

    with log.open("w") as file, subprocess.Popen(command, stderr=file, env=environment) as process:
        try:
            yield Service(home, eventually(address)[1], process)
        finally:
            process.kill()
    assert "Traceback" not in log.read_text()


def thread(name, **answer):
    """A new question about `name`, answered by a newcomer of that id."""
    now = datetime.now(UTC).isoformat()
    return {
        "questions": [{"question_id": f"q-{name}", "asked_at": now, "title": name, "tags": [name]}],
        "answers": [
            {
                "answer_id": f"a-{name}",
                "question_id": f"q-{name}",
                "user_id": name,
                "user_name": name.title(),
                "answered_at": now,
                **answer,
            }
        ],
    }
