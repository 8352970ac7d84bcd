"""Finds the code of a method that is named as `MODULE:NAME` or `FILE.py:NAME`."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from yanswers_dag.errors import YanswersError
from yanswers_dag.models.registry import METHODS

PACKAGE = Path(__file__).parents[1]
_imported: dict[str, str] = {}  # The hash of each module's code when it was imported.


def by_name(places: Iterable[str]) -> dict[str, str]:
    """Tables and files call a method by its NAME."""
    named: dict[str, str] = {}
    for place in places:
        name = _split(place)[1]
        if name.lower() in map(str.lower, [*METHODS, *named]):
            raise YanswersError(f"There is a method called {name} already. Rename {place}.")
        named[name] = place
    return named


def look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def load_class(place: str) -> object:
    module, name = _split(place)
    if module != "__main__":  # A script's or a notebook's own class needs no finding.
        module, files = _find(place)
        # A worker that outlives an edit must not score the old code under the new hash.
        if _imported.setdefault(module, now := code_hash(place)) != now:
            theirs = {str(file) for file in files if PACKAGE not in file.parents}
            for stale in [n for n, m in sys.modules.items() if getattr(m, "__file__", 0) in theirs]:
                del sys.modules[stale]
            _imported[module] = now
    with reporting_faults(place):
        loaded = importlib.import_module(module)
    if not hasattr(loaded, name):
        raise YanswersError(f"{getattr(loaded, '__file__', module)} has no {name!r}.")
    return getattr(loaded, name)


def code_hash(place: str) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in _find(place)[1])).hexdigest()


@contextmanager
def reporting_faults(place: str) -> Iterator[None]:
    """Whoever wrote the method needs to see where it failed, but not our frames around theirs."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [each for each in frames if not each.filename.startswith((str(PACKAGE), "<"))]
        lines = [*traceback.format_list(theirs), *traceback.format_exception_only(error)]
        raise YanswersError(f"The method {place} failed.\n{''.join(lines)}".strip()) from error


def _split(place: str) -> tuple[str, str]:
    module, _, name = place.rpartition(":")
    if not (name.isidentifier() and (module.endswith(".py") or all(module.split(".")))):
        raise YanswersError(f"Name a method as MODULE:NAME, such as mine:TagFans, not {place!r}.")
    return module, name


def _find(place: str) -> tuple[str, list[Path]]:
    """The module's name, and the files of its package and, unless installed, of those beside it."""
    module, folder = _split(place)[0], Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).expanduser().resolve().parent, Path(module).stem
    look_in(folder)
    importlib.invalidate_caches()
    if not (found := importlib.util.find_spec(module.partition(".")[0])):
        raise YanswersError(f"There is no module {module!r} in {folder}, in the home or installed.")
    tops = [Path(next(iter(found.submodule_search_locations or [str(found.origin)])))]
    if (folder := tops[0].parent).name != "site-packages":
        tops += [*folder.glob("*.py"), *(each.parent for each in folder.glob("*/__init__.py"))]
    return module, sorted({f for top in tops for f in (top, *top.rglob("*.py")) if f.is_file()})
