"""How steps are run: in the run's own process, or on Celery's workers."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from yanswers_dag.defs.deployment import Deployment
from yanswers_dag.defs.history import prune_history
from yanswers_dag.defs.runs import taking_turn
from yanswers_dag.errors import YanswersError
from yanswers_dag.store.raw import RawCrawl


class TakingTurns(dg.Executor):
    """Runs another executor while no other run is at work on the home, and tidies up around it."""

    def __init__(self, inner: dg.Executor, deployment: Deployment) -> None:
        self._inner, self._deployment = inner, deployment

    def __getattr__(self, name: str) -> Any:
        # Celery's steps find their broker on the run's executor.
        return getattr(self._inner, name)

    @property
    def retries(self) -> Any:
        return self._inner.retries

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        instance, home = plan_context.instance, self._deployment.home
        with taking_turn(instance, home, plan_context.run_id):
            prune_history(instance, home, self._deployment.settings.pipeline.history_days)
            yield from self._inner.execute(plan_context, execution_plan)
            self._deployment.partitions.follow(instance, RawCrawl(home))


def build_executor(deployment: Deployment) -> dg.ExecutorDefinition:
    settings = deployment.settings.pipeline
    if not settings.celery_broker:
        # A process for each step would spend longer importing than most steps spend working.
        in_process: Any = dg.in_process_executor
        return dg.ExecutorDefinition(
            "in_process",
            in_process.config_schema,
            executor_creation_fn=lambda context: TakingTurns(
                in_process.executor_creation_fn(context), deployment
            ),
        )
    try:
        from yanswers_dag.defs.celery import OnWorkers  # An optional extra.
    except ModuleNotFoundError:
        raise YanswersError(
            'pipeline.celery_broker needs an extra: in the checkout, pip install ".[celery]"'
        ) from None
    return dg.ExecutorDefinition(
        "celery", executor_creation_fn=lambda _context: TakingTurns(OnWorkers(settings), deployment)
    )
