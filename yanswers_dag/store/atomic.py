"""Writes that a reader sees whole or not at all."""

import glob
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# No write takes this long, so an older draft is one that a killed process left.
_ABANDONED_AFTER_SECONDS = 3600


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def drafts_of(path: Path) -> list[Path]:
    return list(path.parent.glob(f".{glob.escape(path.name)}.*.draft"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a name beside `path` to write to, and renames it over `path` if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for old in drafts_of(path):
        with suppress(FileNotFoundError):
            if old.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
                old.unlink()
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.draft")
    try:
        yield draft
        flush_to_disk(draft)
        draft.replace(path)
        flush_to_disk(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def publish_text(built: Path, path: Path) -> None:
    """Copies a build's file to where users look for it, unless it is already there."""
    text = built.read_bytes()
    if not path.exists() or path.read_bytes() != text:
        write_text(path, text.decode())
