"""Puts a copy of the warehouse where users open it, whoever has the last one open."""

import json
import shutil
from pathlib import Path

from filelock import FileLock

from yanswers_dag.home import Home
from yanswers_dag.store.atomic import replacing, write_text
from yanswers_dag.store.builds import current

STAGE = "tables"


def publish_warehouse(home: Home) -> None:
    """Copies the latest build, unless the published file already is that build, untouched."""
    published = home.warehouse
    log = published.with_name(f"{published.name}.wal")
    receipt = home.builds / STAGE / "published.json"
    # The stage's own lock, so that the build is neither overtaken nor cleared away meanwhile.
    with FileLock(home.builds / f"{STAGE}.lock"):
        build = current(home, STAGE)
        assert build is not None
        for draft in home.path.glob(f".{published.name}.*.draft"):
            draft.unlink()
        if (
            published.exists()
            and receipt.exists()
            and not log.exists()
            and receipt.read_text(encoding="utf-8") == _receipt(build.path, published)
        ):
            return
        with replacing(published) as draft:
            shutil.copyfile(build.path / published.name, draft)
            # A log left by someone who wrote to the old file would be replayed onto the new one.
            log.unlink(missing_ok=True)
        write_text(receipt, _receipt(build.path, published))


def _receipt(build: Path, published: Path) -> str:
    stat = published.stat()
    return json.dumps({"build": build.name, "size": stat.st_size, "modified": stat.st_mtime_ns})
