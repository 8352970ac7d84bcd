"""How the inner loops are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])
# Numba notices a change only in a kernel's own file, not in the kernels and constants that it uses.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Function) -> Function:
    """Compiled on first use and kept on disk. Frees the GIL, so threads can share a batch."""
    function.__qualname__ += f"_{_SOURCES:x}"  # Which names the cached file.
    flags = {"reassoc", "arcp", "contract", "nsz"}  # Sums may vectorise; infinities still work.
    return cast(
        Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)(function)
    )
