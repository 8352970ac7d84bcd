"""`raw/manifest.json`: the version of each Delta table that belongs to the last whole commit.

Delta commits one table at a time. Replacing this file is what commits the tables and the crawl's
watermarks together. It also holds what a quick command needs to know without opening a table.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.store.atomic import write_text

# The version of all that a home keeps and cannot rebuild.
FORMAT = 2
FORMAT_1_FILES = f"*.{12 * '[0-9a-f]'}.parquet"


@dataclass(frozen=True)
class StoredCategory:
    name: str
    questions: int
    answers: int
    # Changes when, and only when, one of its posts does.
    fingerprint: str


@dataclass(frozen=True)
class FileRead:
    """A file or folder as it was when it was last merged."""

    stamp: str
    # Set if some of its answers had no question: after this revision, they may have.
    orphans_at: int | None = None


@dataclass
class Manifest:
    # These two change when, and only when, a post or a person does.
    revision: int = 0
    fingerprint: str = "empty"
    # The first fingerprint: another only in a new `raw/`, or once the demo has been replaced.
    community: str = ""
    made_up: bool = False
    demo_ended_at: float | None = None
    sources: list[str] = field(default_factory=list)
    files: dict[str, FileRead] = field(default_factory=dict)
    checkpoints: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)
    # By partition key.
    categories: dict[str, StoredCategory] = field(default_factory=dict)
    written_at: float = 0
    vacuumed_at: float = 0

    @property
    def category_names(self) -> set[str]:
        return {category.name for category in self.categories.values()}


def manifest_path(home: Home) -> Path:
    return home.raw / "manifest.json"


def manifest_json(home: Home) -> dict[str, Any]:
    """The manifest of any format up to this one. Refuses a home that a newer version wrote."""
    path = manifest_path(home)
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored["format"]) > FORMAT:
            raise YanswersError(
                f"{home.path} was written by a newer yanswers (format {version}; this one reads "
                f"up to {FORMAT}). Upgrade yanswers, or use another --home."
            )
    except FileNotFoundError:
        return {"format": FORMAT, **vars(Manifest())}
    except NotADirectoryError:
        raise YanswersError(f"{home.path} is not a folder, so it cannot be a home.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise beyond_repair(home, f"{path} is damaged ({error})") from None
    return stored


def read_manifest(home: Home) -> Manifest:
    """Of a home in format 1, only what the two formats share."""
    stored = manifest_json(home)
    try:
        manifest = Manifest(**{name: stored[name] for name in vars(Manifest()) if name in stored})
        manifest.files = {name: FileRead(**read) for name, read in stored["files"].items()}
        manifest.categories = {
            key: StoredCategory(**category)
            for key, category in stored.get("categories", {}).items()
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise beyond_repair(home, f"{manifest_path(home)} is damaged ({error})") from None
    return manifest


def beyond_repair(home: Home, fault: str) -> YanswersError:
    return YanswersError(
        f"{fault}. Restore {home.raw} from a backup, or move that folder away and run your "
        "sources again."
    )


def write_manifest(home: Home, manifest: Manifest) -> None:
    write_text(manifest_path(home), json.dumps({"format": FORMAT, **vars(manifest)}, default=vars))
