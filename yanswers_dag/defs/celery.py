"""`dagster-celery`'s executor, which here also notices a worker that has died.

It has no public hook for that, so this file uses its private parts, and Dagster's.
"""

import logging
import time
from collections.abc import Iterator
from typing import Any

import dagster as dg
from celery import Celery, states
from celery.result import AsyncResult
from dagster._core.errors import DagsterSubprocessError
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task
from dagster_celery.make_app import make_app
from kombu.exceptions import OperationalError

from yanswers_dag.errors import YanswersError
from yanswers_dag.settings.pipeline import PipelineSettings

logger = logging.getLogger(__name__)

START_A_WORKER = "celery -A yanswers_dag.defs.worker worker"


class RollCall:
    """Asks the workers what they are doing. Celery itself waits for ever on a lost machine."""

    def __init__(self, app: Celery, lost_seconds: float) -> None:
        self.app = app
        self.lost_seconds = lost_seconds
        self.called_at = time.monotonic()
        self.tasks_by_worker: dict[str, list[dict[str, Any]]] = {}

    def call(self) -> None:
        self.tasks_by_worker = self.app.control.inspect().active() or {}
        self.called_at = time.monotonic()

    def vouches_for(self, result: AsyncResult) -> bool:
        if time.monotonic() - self.called_at > self.lost_seconds / 4:
            self.call()
        if result.state == states.PENDING:
            return bool(self.tasks_by_worker)
        return any(t["id"] == result.id for tasks in self.tasks_by_worker.values() for t in tasks)


class WatchedResult:
    """A step's result, which becomes a failure once no worker has owned the step for a while."""

    def __init__(self, result: AsyncResult, roll_call: RollCall) -> None:
        self.result = result
        self.roll_call = roll_call
        self.vouched_at = time.monotonic()

    def ready(self) -> bool:
        if self.result.ready():
            return True
        if self.roll_call.vouches_for(self.result):
            self.vouched_at = time.monotonic()
        return time.monotonic() - self.vouched_at > self.roll_call.lost_seconds

    def get(self) -> list[str]:
        if self.result.ready():
            return self.result.get()
        self.revoke()
        raise YanswersError("The worker stopped answering.")

    def revoke(self) -> None:
        self.result.revoke()


class OnWorkers(CeleryExecutor):
    def __init__(self, settings: PipelineSettings) -> None:
        super().__init__(
            RetryMode.ENABLED,
            broker=settings.celery_broker,
            backend=settings.celery_broker,
            # A worker takes only what it can start, and says so: then a lost step can be told.
            config_source={"task_track_started": True, "worker_disable_prefetch": True},
        )
        self.lost_seconds = settings.celery_lost_seconds

    def _first_roll_call(self) -> RollCall:
        roll_call = RollCall(make_app(self.app_args()), self.lost_seconds)
        try:
            roll_call.call()
        except OperationalError as error:
            raise YanswersError(f"Cannot reach pipeline.celery_broker: {error}") from None
        if not roll_call.tasks_by_worker:
            raise YanswersError(f"No Celery worker answers. Start one with: {START_A_WORKER}")
        logger.info("Celery workers that answer: %d", len(roll_call.tasks_by_worker))
        return roll_call

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        def submit(*args: Any) -> WatchedResult:
            return WatchedResult(_submit_task(*args), roll_call)

        roll_call = self._first_roll_call()
        try:
            for event in core_celery_execution_loop(plan_context, execution_plan, submit):
                if event.is_step_success:
                    logger.info("%s is done", event.step_key)
                yield event
        except DagsterSubprocessError as error:
            cause = error.subprocess_error_infos[0].message.partition(": ")[2].strip()
            raise YanswersError(
                f"A step was lost, and routing goes on from the last good build. {cause}"
            ) from error
