"""`raw/manifest.json`: which files make up the raw crawl. Replacing it is what commits a merge."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.store.atomic import write_text

# The version of all that a home keeps and cannot rebuild.
FORMAT = 1
TABLES = ("questions", "answers")


@dataclass(frozen=True)
class Part:
    """Some whole threads of one category: a file of questions and a file of their answers."""

    number: int
    category: str
    file: str
    questions: int
    answers: int
    size: int  # Roughly, in bytes of memory.


@dataclass(frozen=True)
class FileRead:
    """A file or folder as it was when it was last merged."""

    stamp: str
    # Set if some of its answers had no question: after this revision, they may have.
    orphans_at: int | None = None


@dataclass
class Manifest:
    revision: int = 0
    fingerprint: str = "empty"
    # The first fingerprint: another only in a new `raw/`, or once the demo has been replaced.
    community: str = ""
    made_up: bool = False
    demo_ended_at: float | None = None
    sources: list[str] = field(default_factory=list)
    files: dict[str, FileRead] = field(default_factory=dict)
    checkpoints: dict[str, Any] = field(default_factory=dict)
    parts: dict[int, Part] = field(default_factory=dict)
    # Each table's index files, oldest first, with their numbers of rows.
    index: dict[str, dict[str, int]] = field(default_factory=lambda: {t: {} for t in TABLES})
    # Files that earlier snapshots may still be reading, and when they were replaced.
    retired: dict[str, float] = field(default_factory=dict)

    def files_in_use(self) -> set[str]:
        """Relative to `raw/`."""
        posts = {f"{table}/{part.file}" for part in self.parts.values() for table in TABLES}
        return posts.union(*self.index.values())


def manifest_path(home: Home) -> Path:
    return home.raw / "manifest.json"


def read_manifest(home: Home) -> Manifest:
    path = manifest_path(home)
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored.pop("format")) > FORMAT:
            raise YanswersError(
                f"{home.path} was written by a newer yanswers (format {version}; this one reads "
                f"up to {FORMAT}). Upgrade yanswers, or use another --home."
            )
        stored["parts"] = {part["number"]: Part(**part) for part in stored["parts"]}
        stored["files"] = {name: FileRead(**read) for name, read in stored["files"].items()}
        return Manifest(**stored)
    except FileNotFoundError:
        return Manifest()
    except NotADirectoryError:
        raise YanswersError(f"{home.path} is not a folder, so it cannot be a home.") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise beyond_repair(home, f"{path} is damaged ({error})") from None


def beyond_repair(home: Home, fault: str) -> YanswersError:
    return YanswersError(
        f"{fault}. Restore {home.raw} from a backup, or move that folder away and run your "
        "sources again."
    )


def write_manifest(home: Home, manifest: Manifest) -> None:
    stored = {"format": FORMAT, **vars(manifest), "parts": list(manifest.parts.values())}
    write_text(manifest_path(home), json.dumps(stored, default=vars))
