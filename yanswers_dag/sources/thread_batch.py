"""Turns threads into a batch of the tables."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import polars as pl

from yanswers_dag.sources.text import html_to_text
from yanswers_dag.sources.thread import LeftOut, WholeThread
from yanswers_dag.tables import Batch


def batch_of(found: Iterable[WholeThread | LeftOut], html: bool, **fields: Any) -> Batch:
    """With `html`, the bodies are made plain text. Of two records of a person, the later counts."""
    threads, skipped = list[WholeThread](), Counter[str]()
    for thread in found:
        if isinstance(thread, WholeThread):
            threads.append(thread)
            skipped += thread.skipped
        else:
            skipped[str(thread)] += 1
    batch = Batch.of(
        [thread.question for thread in threads if thread.has_question],
        [answer for thread in threads for answer in thread.answers],
        {i: person for thread in threads for i, person in thread.people.items()}.values(),
        skipped=skipped,
        **fields,
    )
    if html:
        batch.questions = batch.questions.with_columns(body=html_to_text(pl.col("body")))
        batch.answers = batch.answers.with_columns(body=html_to_text(pl.col("body")))
    return batch
