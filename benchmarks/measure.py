"""Times a command or a function in a process of its own.

A child's peak memory starts from its parent's. So the suite's own process imports no heavy library
and holds no table: `inputs`, `formats`, `library` and `crawls` are reached only by `in_child`.
"""

import os
import pkgutil
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    what: str
    figure: str
    ratio: str = ""
    peak_mb: float | None = None


@dataclass(frozen=True)
class Ran:
    seconds: float
    peak_mb: float
    cpu_seconds: float
    output: str
    # Each line of stderr, after the seconds at which it came.
    progress: list[tuple[float, str]]

    def row(self, what: str, ratio: str = "") -> Row:
        return Row(what, duration(self.seconds), ratio, self.peak_mb)


def duration(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.2f} ms"


def require(holds: object, fault: str) -> None:
    """A figure for work that was not done would be worse than none."""
    if not holds:
        raise SystemExit(fault)


def command_line(program: str, *arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def _peak_mb(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _wait(process: subprocess.Popen) -> resource.struct_rusage:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage


def wait_for_peak_mb(process: subprocess.Popen) -> float:
    return _peak_mb(_wait(process))


def run(program: str, *arguments: object, **environment: str) -> Ran:
    command = command_line(program, *arguments)
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=output, stderr=subprocess.PIPE, text=True, env=os.environ | environment
        ) as process:
            progress = [
                (time.perf_counter() - start, line.strip()) for line in process.stderr or ()
            ]
            usage = _wait(process)
        seconds = time.perf_counter() - start
        said = "\n".join(line for _, line in progress)
        require(process.returncode == 0, f"{' '.join(command)} failed:\n{said}")
        output.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Ran(seconds, _peak_mb(usage), cpu_seconds, output.read(), progress)


def median_of_three(once: Callable[[], Ran]) -> Ran:
    return sorted((once() for _ in range(3)), key=lambda ran: ran.seconds)[1]


def _call(function: str, arguments: tuple) -> tuple[Any, float]:
    result = pkgutil.resolve_name(f"benchmarks.{function}")(*arguments)
    return result, _peak_mb(resource.getrusage(resource.RUSAGE_SELF))


def in_child(function: str, *arguments: object) -> tuple[Any, float]:
    """The result of this package's `module:function`, and its process's peak memory in MB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(_call, function, arguments).result()
