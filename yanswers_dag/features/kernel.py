"""How the inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiled on first use and kept on disk. Frees the GIL, so threads can share a batch."""
    flags = {"reassoc", "arcp", "contract", "nsz"}  # Sums may vectorise; infinities still work.
    return cast(
        Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)(function)
    )
