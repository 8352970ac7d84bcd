"""Which files make up a source, told by their names alone. It imports nothing slow."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from yanswers_dag.errors import YanswersError

_DATA_FILE = re.compile(
    r"(?i)[^._~].*\.(csv|tsv|txt|jsonl|ndjson|json|parquet|xml|mbox|mbx|eml|7z|zip|xlsx?|tar|tgz)"
    r"(\.part\d+)?(\.(gz|gzip|bz2|xz|zst))?|mbox|\d{4}-?\d\d"
)
_NOT_DATA_FOLDER = re.compile(r"\..*|__MACOSX|_delta_log|_temporary|node_modules")
_OF_A_HOME = {"raw", "builds", "dagster", "inbox"}
_PART = re.compile(r"(?i)(.*)\.part(\d+)(\.gz)?")
_TABLE_NAME = re.compile(r"(?i)(.*)(posts|questions|answers|issues)([^.]*).*")
_OTHER_HALF = {"questions": "answers", "answers": "questions", "issues": "comments"}


def existing_path(source: str) -> Path:
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise YanswersError(
            f"{source!r}: there is no such file or folder. A source is a file, a folder, demo, "
            "discourse:URL, stackexchange:SITE, github:OWNER/REPO or issues:URL."
        )
    return path


def source_files(path: Path) -> list[Path]:
    """Every file that reading this source may open. It has changed only if one of them has."""
    if path.is_dir():
        return sorted(_files_below(path), key=lambda file: file.parts)
    files = [path, *other_half(path), *lookup_tables(path)]
    return [part for file in files for part in parts_of(file)]


def is_data_file(names: Sequence[str]) -> bool:
    """Given the folders that lead to a file, and its own name."""
    *folders, name = names
    return bool(_DATA_FILE.fullmatch(name)) and not any(map(_NOT_DATA_FOLDER.fullmatch, folders))


def other_half(path: Path) -> list[Path]:
    """`answers-2024.csv` for `questions-2024.csv`, and the like."""
    named = _TABLE_NAME.fullmatch(path.name)
    if not named or not (other := _OTHER_HALF.get(named[2].lower())):
        return []
    return _beside(path, named[1] + other + named[3])


def lookup_tables(path: Path) -> list[Path]:
    """Stack Exchange's `Users.xml` for `Posts.xml`, its `site-Users.7z` and `Tags.csv`."""
    named = _TABLE_NAME.fullmatch(path.name)
    return [p for table in ("users", "tags") if named for p in _beside(path, named[1] + table)]


def _beside(path: Path, stem: str) -> list[Path]:
    named = [p for p in path.parent.iterdir() if p.name.lower().startswith(f"{stem.lower()}.")]
    found = sorted(p for p in named if is_data_file([p.name]) and p.is_file())
    # One table may have been saved in two formats.
    return [p for p in found if p.suffix == path.suffix] or found


def parts_of(path: Path) -> tuple[Path, ...]:
    """All the parts of `name.part1.gz`, given any one of them."""
    if not (named := _PART.fullmatch(path.name)):
        return (path,)
    parts = {
        int(match[2]): sibling
        for sibling in sorted(path.parent.iterdir())
        if (match := _PART.fullmatch(sibling.name)) and match[1] == named[1]
    }
    for number in range(1, max(parts)):
        if number not in parts:
            raise YanswersError(f"{path}: part {number} is missing from the same folder.")
    return tuple(parts[number] for number in sorted(parts))


def _files_below(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise YanswersError(f"{error.filename}: {error.strerror}.")

    visited = {top.resolve()}  # A link may lead back up.
    for folder, subfolders, names in os.walk(top, onerror=refuse, followlinks=True):
        # A home may lie inside its own source, and holds copies of the posts.
        is_home = len(_OF_A_HOME.intersection(subfolders)) > 1
        unwanted = {*_OF_A_HOME, "reports"} if is_home else set()
        places = {
            Path(folder, name).resolve(): name
            for name in subfolders
            if name not in unwanted and not _NOT_DATA_FOLDER.fullmatch(name)
        }
        subfolders[:] = sorted(name for place, name in places.items() if place not in visited)
        visited.update(places)
        paths = map(Path(folder).joinpath, filter(_DATA_FILE.fullmatch, names))
        yield from filter(Path.is_file, paths)
