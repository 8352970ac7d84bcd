"""How steps are run: in the run's own process, or on Celery's workers."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster._core.execution.retries import RetryMode
from dagster._core.executor.in_process import InProcessExecutor

from yanswers_dag.defs.runs import taking_turn
from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.pipeline import PipelineSettings


class InProcess(InProcessExecutor):
    """A process for each step would spend longer importing than most steps spend working."""

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        with taking_turn(plan_context.instance, plan_context.run_id):
            yield from super().execute(plan_context, execution_plan)


def _on_workers(settings: PipelineSettings) -> dg.Executor:
    try:
        from yanswers_dag.defs.celery import OnWorkers
    except ModuleNotFoundError:
        raise YanswersError(
            'pipeline.celery_broker needs an extra: in the checkout, pip install ".[celery]"'
        ) from None
    return OnWorkers(settings)


def build_executor(settings: PipelineSettings) -> dg.ExecutorDefinition:
    if settings.celery_broker:
        name, executor = "celery", _on_workers(settings)
    else:
        name, executor = "in_process", InProcess(RetryMode.ENABLED)
    return dg.ExecutorDefinition(name, executor_creation_fn=lambda _context: executor)
