"""What every step does around the plain function that it calls."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.store.builds import Build

Context = dg.AssetExecutionContext | dg.OpExecutionContext
TABLE_ROWS = 20


class RunLog(logging.Handler):
    """Copies the product's progress into the run's log, however the instance is set up."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context

    def emit(self, record: logging.LogRecord) -> None:
        self.context.log.log(record.levelno, record.getMessage())


@contextmanager
def stage(context: Context) -> Iterator[Home]:
    logger, handler = logging.getLogger("yanswers_dag"), RunLog(context)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield Home.find()
    except (YanswersError, OSError) as error:
        raise dg.Failure(str(error)) from None
    finally:
        logger.removeHandler(handler)


def built(build: Build, **more: Any) -> dg.MaterializeResult:
    """The data version changes only when the stage was done anew."""
    return dg.MaterializeResult(
        metadata={**build.summary, "reused": build.reused, **more},
        data_version=dg.DataVersion(build.fingerprint),
    )


def table(rows: Sequence[Mapping[str, Any]]) -> dg.MetadataValue:
    """The first rows. Unlike Markdown, a table shows users' text as text."""
    if not rows:
        return dg.MetadataValue.text("no rows")
    return dg.TableMetadataValue([dg.TableRecord(dict(row)) for row in rows[:TABLE_ROWS]], None)
