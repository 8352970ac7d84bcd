"""A source, as typed, that should be a file or a folder."""

from pathlib import Path

from yanswers_dag.errors import YanswersError


def existing_path(source: str) -> Path:
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise YanswersError(
            f"{source!r}: there is no such file or folder. A source is a file, a folder, demo, "
            "discourse:URL, stackexchange:SITE or github:OWNER/REPO."
        )
    return path
