"""From a file's rows, under the tables' column names, to a batch. Every format ends here."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.sources.files.cleaning.repeats import Repeats
from yanswers_dag.sources.files.cleaning.rows import DELETED
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.limits import MAX_POST_BYTES, post_too_large
from yanswers_dag.sources.files.parsers.table import FAULT
from yanswers_dag.sources.text import html_to_text
from yanswers_dag.tables import ANSWERS, QUESTIONS, Batch, conform_answers, conform_questions

log = logging.getLogger(__name__)

Parser = Callable[[pl.DataFrame, str], pl.Series]

_NO_TIME = "without a readable time (such as 2021-03-04T05:06:07Z)"


def with_some_posts(batches: Iterable[Batch], name: str, allow_empty: bool) -> Iterator[Batch]:
    """Passes the batches on, and then raises if not one row of them could be used."""
    skipped: Counter[str] = Counter()
    posts = 0
    for batch in batches:
        posts += len(batch.questions) + len(batch.answers)
        skipped += batch.skipped
        yield batch
    if skipped and not posts:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())
        raise YanswersError(f"{name}: no row can be used ({reasons}).")
    if not posts and not allow_empty:
        raise YanswersError(f"{name}: it holds no questions or answers.")


class Cleaner:
    """Counts the rows that it leaves out, and logs the place of the first for each reason."""

    def __init__(
        self,
        parse: ValueParser,
        *,
        html: bool,
        lacks: frozenset[str],
        repeats: Repeats | None = None,
    ) -> None:
        self.parse = parse
        self._lacks = lacks
        self._html = html
        self._repeats = repeats
        self._skipped: Counter[str] = Counter()
        self._logged: set[str] = set()

    def batch(
        self, questions: pl.DataFrame | None = None, answers: pl.DataFrame | None = None
    ) -> Batch:
        """Also carries the count of rows left out since the last batch."""
        batch = Batch(lacks=self._lacks)
        if questions is not None:
            batch.questions = self._questions(self.without_faults(questions))
        if answers is not None:
            batch.answers = self._answers(self.without_faults(answers))
        batch.marked_deleted = self.marked_deleted(questions, answers)
        batch.skipped, self._skipped = self._skipped, Counter()
        return batch

    def marked_deleted(
        self, questions: pl.DataFrame | None, answers: pl.DataFrame | None
    ) -> Batch | None:
        """A home may hold these posts from an earlier export."""
        tables: dict[str, Any] = {}
        for table, frame, ids, time, conform in (
            ("questions", questions, ["question_id"], "asked_at", conform_questions),
            ("answers", answers, ["answer_id", "question_id"], "answered_at", conform_answers),
        ):
            if frame is not None and len(rows := frame.filter(pl.col(FAULT) == DELETED)):
                marks = [*(self.parse.ids(rows, id_) for id_ in ids), self.parse.times(rows, time)]
                tables[table] = conform(pl.DataFrame(marks).drop_nulls())
        return Batch(**tables, lacks=frozenset([*QUESTIONS, *ANSWERS])) if tables else None

    def without(
        self, frame: pl.DataFrame, faulty: pl.Series, reason: str, shown: str | None = None
    ) -> pl.DataFrame:
        """The other rows. The log quotes the column `shown`."""
        faulty = faulty.fill_null(False)
        if not faulty.any():
            return frame
        self._skipped[reason] += int(faulty.sum())
        if reason not in self._logged:
            self._logged.add(reason)
            value = frame[shown].filter(faulty).cast(pl.String, strict=False)[0] if shown else None
            quoted = f": {value[:60]!r}" if value else ""
            log.info("%s: left out: %s%s", self.parse.place(frame, faulty), reason, quoted)
        return frame.filter(~faulty)

    def without_faults(self, frame: pl.DataFrame) -> pl.DataFrame:
        for fault in frame[FAULT].drop_nulls().unique(maintain_order=True):
            frame = self.without(frame, frame[FAULT] == fault, fault)
        return frame

    def _questions(self, frame: pl.DataFrame) -> pl.DataFrame:
        frame = self._with_id(frame, "question_id", "question without an id")
        frame = self._with_time(frame, "asked_at", f"question {_NO_TIME}")
        parsers: dict[str, Parser] = {
            "asker_id": self.parse.ids,
            "category": self.parse.ids if frame["category"].dtype.is_float() else self.parse.text,
            "tags": self.parse.tags,
            "title": self.parse.text,
            "asker_name": self.parse.optional,
            "url": self.parse.optional,
            "closed": self.parse.flags,
            "restricted": self.parse.flags,
        }
        return conform_questions(self._parsed("question", frame, parsers))

    def _answers(self, frame: pl.DataFrame) -> pl.DataFrame:
        frame = self._with_id(frame, "answer_id", "answer without an id")
        frame = self._with_id(frame, "question_id", "answer that names no question")
        frame = self._with_time(frame, "answered_at", f"answer {_NO_TIME}")
        parsers: dict[str, Parser] = {
            "user_id": self.parse.ids,
            "user_name": self.parse.optional,
            "accepted": self.parse.flags,
            "accepted_at": self.parse.times,
            "links": self.parse.tags,
        }
        frame = self._parsed("answer", frame, parsers)
        if "accepted_at" in frame:
            frame = frame.with_columns(pl.coalesce("accepted", pl.col("accepted_at").is_not_null()))
        return conform_answers(frame)

    def _with_id(self, frame: pl.DataFrame, column: str, reason: str) -> pl.DataFrame:
        ids = self.parse.ids(frame, column)
        return self.without(frame.with_columns(ids), ids.is_null(), reason)

    def _with_time(self, frame: pl.DataFrame, column: str, reason: str) -> pl.DataFrame:
        times = self.parse.times(frame, column)
        usable = self.without(frame, times.is_null(), reason, shown=column)
        return usable.with_columns(times.drop_nulls())

    def _parsed(self, kind: str, frame: pl.DataFrame, parsers: dict[str, Parser]) -> pl.DataFrame:
        parsers = parsers | {"body": self.parse.text}
        frame = frame.with_columns(
            parse(frame, name) for name, parse in parsers.items() if name in frame
        )
        if self._repeats:
            self._repeats.add(kind, frame, self.parse.unit)
        sizes = frame.select(pl.sum_horizontal(pl.col(pl.String).str.len_bytes())).to_series()
        if (too_large := sizes > MAX_POST_BYTES).any():
            raise post_too_large(self.parse.place(frame, too_large))
        return frame.with_columns(html_to_text(pl.col("body"))) if self._html else frame
