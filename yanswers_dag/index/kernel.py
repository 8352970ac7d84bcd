"""How the inner loops are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
# Numba notices a change only in a kernel's own file, not in the kernels and constants that it uses.
_SOURCES = zlib.crc32(
    b"".join(
        path.read_bytes()
        for package in ("index", "embeddings", "retrieval", "features")
        for path in sorted((Path(__file__).parents[1] / package).glob("*.py"))
    )
)
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,
    # Otherwise a kernel that was just compiled calls other copies of its helpers than one that is
    # read from disk, and they round differently: a first build would differ from every later one.
    "forceinline": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "arcp", "contract", "nsz"},  # Sums may vectorise; infinities work.
}


def kernel(function: Function) -> Function:
    """Compiled on first use and kept on disk. Frees the GIL, so threads can share a batch."""
    function.__qualname__ += f"_{_SOURCES:x}"  # Which names the cached file.
    try:
        return cast(Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Numba found no folder to write to, so each process compiles anew.
        return cast(Function, njit(**_OPTIONS)(function))


def subkernel(function: Function) -> Function:
    """For kernels alone to call. It needs no compiled entry from Python, which is slow to make."""
    return cast(Function, register_jitable(**_OPTIONS)(function))
