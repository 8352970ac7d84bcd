"""What every step shares: its log, its failures, and how it shows numbers and tables."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home

Context = dg.AssetExecutionContext | dg.OpExecutionContext
TABLE_ROWS = 500
# Fingerprints and versions, which builds need and readers do not.
NOT_SHOWN = {"community", "posts", "layout", "encoder", "ranker", "revision", "preview"}


class RunLog(logging.Handler):
    """Copies the product's progress into the run's log, however the instance is set up."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context

    def emit(self, record: logging.LogRecord) -> None:
        self.context.log.log(record.levelno, record.getMessage())


@contextmanager
def step(context: Context, deployment: Deployment) -> Iterator[Home]:
    """A fault that the user can mend fails the step with its message, and no stack trace."""
    logger, handler = logging.getLogger("yanswers_dag"), RunLog(context)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield deployment.home_of(context)
    except (YanswersError, OSError) as error:
        raise dg.Failure(str(error)) from None
    finally:
        logger.removeHandler(handler)


def shown(summary: Mapping[str, Any]) -> dict[str, Any]:
    """A summary as metadata. A list of dictionaries becomes a table."""
    metadata = {}
    for name, value in summary.items():
        if isinstance(value, list) and all(isinstance(row, dict) for row in value):
            metadata[name] = table(value[:TABLE_ROWS])
            if len(value) > TABLE_ROWS:
                metadata[f"{name}_rows_not_shown"] = len(value) - TABLE_ROWS
        elif name not in NOT_SHOWN:
            metadata[name] = _rounded(value)
    return metadata


def table(rows: Sequence[Mapping[str, Any]]) -> Any:
    """Unlike Markdown, a table shows users' text as text."""
    records = [dg.TableRecord({name: _rounded(row[name]) for name in row}) for row in rows]
    return dg.TableMetadataValue(records, None) if rows else "none"


def _rounded(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return round(value, 3) if abs(value) >= 0.1 else float(f"{value:.3g}")
