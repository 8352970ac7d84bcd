"""Puts a copy of the warehouse where users open it, whoever has the last one open."""

import json
import shutil
from pathlib import Path

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import drafts_of, replacing, write_text
from yanswers_dag.store.builds import Build


def publish_warehouse(home: Home, build: Build) -> None:
    """Does nothing if the published file is this build, untouched. Call it under a lock."""
    published = home.warehouse
    write_log = published.with_name(f"{published.name}.wal")
    receipt = build.path.with_name("published.json")
    for draft in drafts_of(published):
        draft.unlink()
    if (
        published.exists()
        and receipt.exists()
        and not write_log.exists()
        and receipt.read_text(encoding="utf-8") == _receipt(build, published)
    ):
        return
    with replacing(published) as draft:
        shutil.copyfile(build.path / published.name, draft)
        # Left by someone who wrote to the old file, it would make the new one unopenable.
        write_log.unlink(missing_ok=True)
    write_text(receipt, _receipt(build, published))


def _receipt(build: Build, published: Path) -> str:
    stat = published.stat()
    return json.dumps({"build": build.path.name, "size": stat.st_size, "at": stat.st_mtime_ns})
