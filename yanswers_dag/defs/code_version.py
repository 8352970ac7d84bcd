"""An asset's code version: a hash of its function and of all the code of ours that it reaches."""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"from yanswers_dag\.([\w.]+) import (\([^)]*\)|.*)")
# A class that is named as "MODULE:NAME" to be imported later, as the scorers are.
_NAMED = re.compile(r'"yanswers_dag\.([\w.]+):(\w+)"')
_DATA_FILES = {".sql", ".html", ".css", ".mplstyle", ".txt"}


def code_version(function: Callable) -> str:
    """The source is read, not imported, so that a run with nothing new loads no library."""
    source = inspect.getsource(function)
    reached, waiting = set(), list(_imported_by(source))
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += _read(path)[1]
    hashes = [_read(path)[0] for path in sorted(reached)]
    return hashlib.sha256("".join([source, *hashes]).encode()).hexdigest()[:12]


def _imported_by(source: str) -> Iterator[Path]:
    for module, names in _IMPORT.findall(source) + _NAMED.findall(source):
        place = PACKAGE.joinpath(*module.split("."))
        if place.is_dir():
            paths = [place / f"{name}.py" for name in ("__init__", *re.findall(r"\w+", names))]
            yield from filter(Path.exists, paths)
        else:
            yield place.with_suffix(".py")


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    """A file's hash, and the files that it uses: its imports, and the queries and templates."""
    source = path.read_text(encoding="utf-8")
    used = [*_imported_by(source), *_data_files(path.parent)] if path.suffix == ".py" else []
    return hashlib.sha256(source.encode()).hexdigest(), used


@cache
def _data_files(folder: Path) -> list[Path]:
    return [] if folder == PACKAGE else [p for p in folder.rglob("*") if p.suffix in _DATA_FILES]
