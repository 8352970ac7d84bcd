"""The benchmarks that take no input."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Ran, Row, in_child, median_of_three, run

DEMO_ENDS = "2025-01-01"


def warm_up(home: Path) -> dict[str, Ran]:
    """Leaves the kernels compiled, and the modules' bytecode on disk."""
    return {
        "yanswers run demo": run("yanswers", "run", "demo", "--home", home),
        "yanswers route": run("yanswers", "route", "--title", "Which hops?", "--home", home),
        "yanswers invite": run("yanswers", "invite", "--as-of", DEMO_ENDS, "--home", home),
    }


def compiling(folder: Path) -> Iterator[Row]:
    # It stays set, so that all that follows finds the kernels compiled.
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    first, second = warm_up(folder / "first"), warm_up(folder / "second")
    for command, ran in first.items():
        extra = f"{ran.seconds - second[command].seconds:+.1f} s on the second"
        yield ran.row(f"The first `{command}`, with kernels to compile", extra)


def help_text(_folder: Path) -> Iterator[Row]:
    yield median_of_three(lambda: run("yanswers", "--help")).row("`yanswers --help`")


def crawls(folder: Path) -> Iterator[Row]:
    for site in ("Discourse", "Stack Exchange", "GitHub issue tracker"):
        (threads, requests, seconds), peak_mb = in_child("crawls:crawl_fake", site, folder / site)
        what = f"Crawl of a fake {site} on loopback ({threads} threads, {requests} requests)"
        yield Row(what, f"{threads / seconds:,.0f} threads/s", peak_mb=peak_mb)


def month(folder: Path) -> Iterator[Row]:
    days, peak_mb = in_child("month:simulate", folder / "month")
    for day in (1, len(days)):
        files, size, seconds = days[day - 1]
        figure = f"{files} files, {size / 1e6:.2f} MB; {seconds:.2f} CPU s to store a thread"
        yield Row(f"The raw crawl after day {day} of crawls every 15 minutes", figure, "", peak_mb)


BENCHMARKS = {"compile": compiling, "help": help_text, "crawl": crawls, "month": month}
