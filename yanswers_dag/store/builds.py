"""Everything that can be rebuilt: one folder for each stage's output, switched by one rename."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yanswers_dag import __version__
from yanswers_dag.home import Home
from yanswers_dag.store.atomic import flush_to_disk, write_text

Summary = dict[str, Any]


@dataclass(frozen=True)
class Build:
    path: Path
    fingerprint: str
    summary: Summary
    reused: bool = True


def fingerprint_of(*inputs: object) -> str:
    text = json.dumps([__version__, *inputs], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def current(home: Home, stage: str) -> Build | None:
    """The stage's last good build. One that has lost a file, or part of one, counts as none."""
    try:
        pointer = json.loads((home.builds / stage / "current.json").read_bytes())
        folder = home.builds / stage / pointer["folder"]
        is_whole = all((folder / name).stat().st_size == n for name, n in pointer["sizes"].items())
    except (FileNotFoundError, ValueError, KeyError):
        return None
    return Build(folder, pointer["fingerprint"], pointer["summary"]) if is_whole else None


def ensure(home: Home, stage: str, fingerprint: str, make: Callable[[Path], Summary]) -> Build:
    """The stage's build for this input. Calls `make` on an empty folder if there is none yet."""
    from filelock import FileLock  # Readers of builds take no lock, and start sooner without it.

    root = home.builds / stage
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(home.builds / f"{stage}.lock"):
        last = current(home, stage)
        if last and last.fingerprint == fingerprint:
            return last
        # The last build outlives this one's start, for readers that have only just found it.
        for old in root.iterdir():
            if old.is_dir() and not (last and old == last.path):
                shutil.rmtree(old, ignore_errors=True)
        folder = root / uuid.uuid4().hex[:12]
        folder.mkdir()
        try:
            summary = make(folder)
            paths = [*folder.rglob("*"), folder]
            for path in paths:
                flush_to_disk(path)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        pointer = {
            "folder": folder.name,
            "fingerprint": fingerprint,
            "summary": summary,
            "sizes": {str(p.relative_to(folder)): p.stat().st_size for p in paths if p.is_file()},
        }
        write_text(root / "current.json", json.dumps(pointer))
        return Build(folder, fingerprint, summary, reused=False)
