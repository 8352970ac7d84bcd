"""Names the few people to ask about each new question of a Q&A community."""

from typing import TYPE_CHECKING, Any

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import Answer, Question

if TYPE_CHECKING:
    from yanswers_dag.router import Router

__version__ = "0.2.0"
__all__ = ["Answer", "Question", "Router", "YanswersError"]


def __getattr__(name: str) -> Any:
    # The router brings NumPy and Numba, which `yanswers --help` must not wait for.
    if name == "Router":
        from yanswers_dag.router import Router

        return Router
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
