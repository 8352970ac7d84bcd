import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]


def python(*arguments):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=CHECKOUT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows_of(output):
    """The other cells of each row, by its first."""
    lines = [line for line in output.splitlines() if line.startswith("| ")]
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return {first: rest for first, *rest in cells}


def test_the_suite_prints_figures_with_their_ratios_memory_and_origin():
    only = "--only", "build", "route"
    output = python("-m", "benchmarks", "--questions", 200, "--shape", "one-huge", *only)

    assert re.match(r"Hardware: .*, \d+ cores", output)
    assert re.search(r"## Demo community: 200 questions and \d+ answers in 1 category\n", output)
    rows = rows_of(output)
    assert rows.pop("What") == ["Figure", "Ratio", "Peak memory", "Data"]
    for figure, _, _, data in rows.values():
        assert re.fullmatch(r"[\d,.]+ m?s", figure) and data == "made up"
    for what in ("`yanswers run` from nothing", "`Router.route`, median"):
        _, ratio, memory, _ = rows[what]
        assert re.fullmatch(r"[\d.]+× the peer", ratio) and re.fullmatch(r"[\d,]+ MB", memory)
    assert "… Fitting the ranker" in rows
    assert "`yanswers --help`" not in rows
