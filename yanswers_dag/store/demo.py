"""What is different about a home while it holds the made-up demo."""

from pathlib import Path

from yanswers_dag.home import Home
from yanswers_dag.store.manifest import read_manifest

DEMO_NOTE = "This is the demo community: its people and posts are made up."


def demo_notes(home: Home) -> list[str]:
    """What every output must say of the demo. Nothing, for a real community."""
    return [DEMO_NOTE] if read_manifest(home).made_up else []


def own_file(home: Home, path: Path, made_up: bool | None = None) -> Path:
    """Of a file about people. The demo has its own, as its ids may later be real people's."""
    is_demo = read_manifest(home).made_up if made_up is None else made_up
    return demo_file(path) if is_demo else path


def demo_file(path: Path) -> Path:
    return path.with_stem(f"demo-{path.stem}")
