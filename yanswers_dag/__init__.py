"""Names the few people to ask about each new question of a Q&A community."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from yanswers_dag.errors import YanswersError
from yanswers_dag.posts import Answer, Question

if TYPE_CHECKING:
    from yanswers_dag.models.scorer import Scorer
    from yanswers_dag.router import Router

__version__ = "0.3.0"
__all__ = ["Answer", "Question", "Router", "Scorer", "YanswersError"]


def __getattr__(name: str) -> Any:
    # These bring NumPy and Numba, which `yanswers --help` must not wait for.
    if module := {"Router": "router", "Scorer": "models.scorer"}.get(name):
        return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
