"""How steps are run: in the run's own process, or on Celery's workers."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster._core.execution.retries import RetryMode
from dagster._core.executor.in_process import InProcessExecutor

from yanswers_dag.defs.runs import home_tag, taking_turn
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.pipeline.settings import PipelineSettings


class InTurn(dg.Executor):
    """Keeps to one run at a time on a home, however the runs were started."""

    def __init__(self, steps: dg.Executor) -> None:
        self.steps = steps

    @property
    def retries(self) -> RetryMode:
        return self.steps.retries

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        home = Home.find()
        plan_context.instance.add_run_tags(plan_context.run_id, home_tag(home))
        with taking_turn(home):
            yield from self.steps.execute(plan_context, execution_plan)


def _on_workers(settings: PipelineSettings) -> dg.Executor:
    try:
        from yanswers_dag.defs.celery import OnWorkers
    except ModuleNotFoundError:
        raise YanswersError(
            'pipeline.celery_broker needs an extra: in the checkout, pip install ".[celery]"'
        ) from None
    return OnWorkers(settings)


def build_executor(settings: PipelineSettings) -> dg.ExecutorDefinition:
    # A process for each step would spend longer importing than most steps spend working.
    steps = (
        _on_workers(settings) if settings.celery_broker else InProcessExecutor(RetryMode.ENABLED)
    )
    return dg.ExecutorDefinition("in_turn", executor_creation_fn=lambda _context: InTurn(steps))
