"""Times yanswers and its peers, and prints one Markdown table for each input.

Each figure is wall time from a process of its own, and the peak memory is that whole process's.
Short commands give the median of three runs. Kernels are compiled before anything is timed.
"""

import argparse
import os
import platform
import re
import tempfile
from collections.abc import Iterable
from itertools import chain, product
from pathlib import Path

from benchmarks import general, suite
from benchmarks.measure import Row, in_child

SMALL, LARGE = 3_000, 318_690
SHAPES = {"as-is": None, "one-huge": 1, "many-small": 5_000}
NAMES = [*general.BENCHMARKS, *suite.BENCHMARKS]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("sources", metavar="SOURCE", nargs="*", type=Path, help="a file or a folder")
    add("--only", metavar="NAME", nargs="+", choices=NAMES, default=NAMES, help=", ".join(NAMES))
    add(
        "--questions",
        metavar="N",
        nargs="+",
        type=int,
        help=f"sizes of made-up communities (with no SOURCE: {SMALL} {LARGE})",
    )
    add(
        "--shape",
        nargs="+",
        choices=SHAPES,
        default=["as-is"],
        help="keep each input's categories, or move its questions into one, or into 5,000",
    )
    add("--made-up", action="store_true", help="label the SOURCEs as made up")
    options = parser.parse_args()
    options.questions = options.questions or ([] if options.sources else [SMALL, LARGE])
    if any(count < 100 for count in options.questions):
        parser.error("--questions must be at least 100")
    if missing := [source for source in options.sources if not source.exists()]:
        parser.error(f"{missing[0]} does not exist")
    return options


def hardware() -> str:
    linux = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", linux.read_text()) if linux.exists() else None
    cores = len(os.sched_getaffinity(0)) if linux.exists() else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"Hardware: {model[1] if model else platform.machine()}, {cores} cores, "
        f"{memory / 1e9:.0f} GB, {platform.system()}, Python {platform.python_version()}. "
        f"Load before the start: {os.getloadavg()[0]:.1f}."
    )


def print_table(title: str, data: str, rows: Iterable[Row]) -> None:
    """Row by row, so that a long run shows how far it is."""
    print(f"\n## {title}\n\n| What | Figure | Ratio | Peak memory | Data |\n|---|--:|---|--:|---|")
    for row in rows:
        peak = f"{row.peak_mb:,.0f} MB" if row.peak_mb else ""
        print(f"| {row.what} | {row.figure} | {row.ratio} | {peak} | {data} |", flush=True)


def time_input(given: Path | int, shape: str, made_up: bool, names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if isinstance(given, int):
            title, data, source = "Demo community", "made up", folder / "demo"
            in_child("inputs:write_demo", source, given)
        else:
            source = given.resolve()
            title, data = source.name, "made up" if made_up else "as given"
        if categories := SHAPES[shape]:
            source, _ = in_child("inputs:recategorise", source, categories, folder)
            data = data.replace("as given", "as given, in made-up categories")
        bench = suite.Bench(source, folder)
        rows = chain.from_iterable(suite.BENCHMARKS[name](bench) for name in names)
        print_table(f"{title}: {bench.contents}", data, rows)


def main() -> None:
    options = parse_options()
    # A user's Python keeps its bytecode, and a user's own home and keys must stay out of this.
    for name in list(os.environ):
        if name.startswith(("PYTHONDONTWRITEBYTECODE", "YANSWERS_", "DAGSTER_")):
            del os.environ[name]
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"

    print(hardware(), flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if chosen := [run for name, run in general.BENCHMARKS.items() if name in options.only]:
            rows = chain.from_iterable(run(folder) for run in chosen)
            print_table("Whatever the input", "made up", rows)
        if names := [name for name in suite.BENCHMARKS if name in options.only]:
            if "compile" not in options.only:
                general.warm_up(folder / "warm")
            for given, shape in product([*options.questions, *options.sources], options.shape):
                time_input(given, shape, options.made_up, names)


if __name__ == "__main__":
    main()
