"""Finds the code of a method that is named as `MODULE:NAME`."""

import importlib
import importlib.util
import sys
import sysconfig
from pathlib import Path

from yanswers_dag.errors import YanswersError


def method_name(place: str) -> str:
    """What tables and files call the method."""
    return place.rpartition(":")[2]


def load_class(place: str) -> object:
    module = importlib.import_module(_find(place)[0])
    if not hasattr(module, name := method_name(place)):
        raise YanswersError(f"{module.__file__} has no {name!r}.")
    return getattr(module, name)


def source_files(place: str) -> list[Path]:
    """Its module or package and, unless that is installed, the others in the same folder."""
    _, top = _find(place)
    installed = top.parent == Path(sysconfig.get_path("purelib"))
    packages = [each.parent for each in top.parent.glob("*/__init__.py")] if not installed else []
    modules = [] if installed else top.parent.glob("*.py")
    inside = (file for package in (top, *packages) for file in package.rglob("*.py"))
    return sorted(file for file in {top, *modules, *inside} if file.is_file())


def _find(place: str) -> tuple[str, Path]:
    """The module's name, and the file or folder of its outermost package."""
    module, _, name = place.rpartition(":")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).expanduser().resolve().parent, Path(module).stem
    if not (name.isidentifier() and all(module.split("."))):
        raise YanswersError(f"Name a method as MODULE:NAME, such as mine:TagFans, not {place!r}.")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()
    outermost = importlib.util.find_spec(module.partition(".")[0])
    if not outermost or not importlib.util.find_spec(module):
        raise YanswersError(f"There is no module {module!r}, in {folder} or installed.")
    return module, Path(next(iter(outermost.submodule_search_locations or [str(outermost.origin)])))
