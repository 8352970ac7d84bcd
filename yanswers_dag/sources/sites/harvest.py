"""Threads that have been read and wait to be stored."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from yanswers_dag.sources.sites.site import Thread
from yanswers_dag.sources.sites.watermarks import Label
from yanswers_dag.sources.text import html_to_text
from yanswers_dag.tables import Batch


class Harvest:
    def __init__(self) -> None:
        self._started_at = datetime.now(UTC)
        # By id, so that a thread read twice counts as it was last. `None` is one that is gone.
        self._threads: dict[str, Thread | None] = {}

    def keep(self, thread: Thread, label: Label) -> None:
        question = replace(thread.question, category=label.name, restricted=label.restricted)
        self._threads[question.question_id] = replace(thread, question=question)

    def delete(self, thread_id: str) -> None:
        self._threads[thread_id] = None

    def batch(self, html_bodies: bool) -> Batch:
        threads = [thread for thread in self._threads.values() if thread]
        batch = Batch.of(
            [thread.question for thread in threads],
            [answer for thread in threads for answer in thread.answers],
            skipped=sum((thread.skipped for thread in threads), Counter[str]()),
            # The earliest that any was read, so that nothing posted since counts as deleted.
            seen_at=self._started_at,
            whole_threads=True,
            deleted_question_ids=[i for i, thread in self._threads.items() if not thread],
        )
        if html_bodies:
            batch.questions = batch.questions.with_columns(body=html_to_text(pl.col("body")))
            batch.answers = batch.answers.with_columns(body=html_to_text(pl.col("body")))
        return batch
