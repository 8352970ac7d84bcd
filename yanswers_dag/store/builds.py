"""Everything that can be rebuilt. Each asset's output is a folder, switched to by one rename."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import flush_to_disk, write_text

Summary = dict[str, Any]
POINTER = "current.json"


@dataclass(frozen=True)
class Build:
    path: Path
    # Of all that it was made from: its inputs, its settings and its code.
    fingerprint: str
    summary: Summary
    reused: bool = True

    def share(self, name: str, folder: Path) -> None:
        """Puts one of its files or folders into another build too."""
        if (self.path / name).is_dir():
            shutil.copytree(self.path / name, folder / name, copy_function=_link)
        else:
            _link(self.path / name, folder / name)


def _link(source: str | Path, target: str | Path) -> None:
    """No build's file is ever changed, so two builds can hold the same one."""
    try:
        os.link(source, target)
    except OSError:  # Some file systems have no hard links.
        shutil.copyfile(source, target)


def fingerprint_of(*inputs: object) -> str:
    text = json.dumps(inputs, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def current(home: Home, name: str) -> Build | None:
    """The last good build. One that has lost a file, or part of one, counts as none."""
    try:
        pointer = json.loads((home.builds / name / POINTER).read_bytes())
        folder = home.builds / name / pointer["folder"]
        is_whole = all((folder / file).stat().st_size == n for file, n in pointer["sizes"].items())
    except (FileNotFoundError, ValueError, KeyError):
        return None
    return Build(folder, pointer["fingerprint"], pointer["summary"]) if is_whole else None


@contextmanager
def drafting(
    home: Home, name: str, fingerprint: str, make: Callable[[Path], Summary]
) -> Iterator[Build]:
    """The current build if it has this fingerprint, or else what `make` writes in a new folder.

    Nobody else builds `name` inside the block, and nobody sees a new build until `commit`.
    """
    from filelock import FileLock  # A cold route only reads builds, and starts sooner without it.

    root = home.builds / name
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(home.builds / f"{name}.lock"):
        last = current(home, name)
        if last and last.fingerprint == fingerprint:
            yield last
            return
        # The last build outlives this one's start, for readers that have only just found it.
        for old in root.iterdir():
            if old.is_dir() and not (last and old == last.path):
                shutil.rmtree(old, ignore_errors=True)
        folder = root / uuid.uuid4().hex[:12]
        folder.mkdir()
        try:
            summary = make(folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        yield Build(folder, fingerprint, summary, reused=False)


def commit(build: Build) -> None:
    """Makes a draft the current build."""
    if build.reused:
        return
    paths = [*build.path.rglob("*"), build.path]
    for path in paths:
        flush_to_disk(path)
    pointer = {
        "folder": build.path.name,
        "fingerprint": build.fingerprint,
        "summary": build.summary,
        "sizes": {str(p.relative_to(build.path)): p.stat().st_size for p in paths if p.is_file()},
    }
    write_text(build.path.with_name(POINTER), json.dumps(pointer))
