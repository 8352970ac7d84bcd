"""The rows of tables under our column names, with their flags and states read."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import polars as pl

from yanswers_dag.sources.files.cleaning.columns import FLAGS, STATE, ColumnMatch
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.limits import BATCH_BYTES, BATCH_ROWS
from yanswers_dag.sources.files.parsers.table import FAULT, FILE, FileTable, column_key, in_batches

log = logging.getLogger(__name__)

DELETED = "deleted post"
PRIVATE_REPLY = "private reply to a public question"
NOTICE = "a notice or an article, not a question or a reply"
# What the words of a column such as `status` say. Other words say nothing.
_STATES = {
    "deleted": r"^(deleted|removed|spam|trash(ed)?|draft)$",
    "restricted": r"private|^direct|^(restricted|confidential|internal|hidden|unlisted)$",
    "closed": r"^(closed|locked|archived|resolved|solved)$",
    "notice": r"^(article|notice|system|whisper)$",
}
_PUBLIC = ["public", "regular", "open", "everyone", "all", "visible", "true", "yes"]


def rows_of(
    tables: Sequence[FileTable], columns: ColumnMatch, parse: ValueParser
) -> Iterator[pl.DataFrame]:
    """The tables must have the same columns. Any of ours that they lack is all null."""
    # Where several of a file's columns make one of ours, each is read under a label of its own.
    labels = {
        column: {f"{column} ({n})" if len(names) > 1 else column: n for n in names}
        for column, names in columns.found.items()
    }
    wanted = {label: name for names in labels.values() for label, name in names.items()}
    frames = (
        frame.with_columns(pl.lit(table.file.name).alias(FILE))
        for table in tables
        for frame in table.frames(wanted)
    )
    for frame in _in_full_batches(frames):
        # For each flag, every column that may set it.
        said: dict[str, list[pl.Series]] = {name: [] for name in (*FLAGS, "notice")}
        for column, names in labels.items():
            if column in FLAGS:
                said[column] += [_flag(frame, label, name, parse) for label, name in names.items()]
            elif column == STATE:
                for words in (parse.optional(frame, label).str.to_lowercase() for label in names):
                    for flag, pattern in _STATES.items():
                        said[flag].append(words.str.contains(pattern).replace(False, None))
            elif len(names) > 1:  # An id made of several columns.
                parts = [pl.lit(parse.ids(frame, label)) for label in names]
                frame = frame.with_columns(pl.concat_str(parts, separator="-").alias(column))
        absent = {c: pl.lit(None, pl.String) for c in columns.shape.names if c not in frame}
        flags = {
            flag: pl.max_horizontal(pl.lit(None, pl.Boolean), *map(pl.lit, values))
            for flag, values in said.items()
        }
        frame = frame.with_columns(**absent | flags)
        yield with_fault(with_fault(frame, pl.col("deleted"), DELETED), pl.col("notice"), NOTICE)


def with_fault(frame: pl.DataFrame, faulty: pl.Expr, reason: str) -> pl.DataFrame:
    """Marks rows to be left out and counted."""
    return frame.with_columns(pl.coalesce(FAULT, pl.when(faulty).then(pl.lit(str(reason)))))


def note_columns(table: FileTable, columns: ColumnMatch, unused: Sequence[str]) -> None:
    """Says which names were taken for ours without the settings, and which were not read."""
    guessed = [
        f"{name} as {column}"
        for column, names in columns.found.items()
        for name in names
        if column not in columns.mapped and column_key(name) != column_key(column)
    ]
    if guessed:
        log.info("%s: read %s", table.file.name, ", ".join(guessed))
    if unused:
        more = f" and {len(unused) - 20} more" if len(unused) > 20 else ""
        names = ", ".join(name[:40] for name in unused[:20])
        log.info("%s: columns not read: %s%s", table.file.name, names, more)


def _flag(frame: pl.DataFrame, label: str, name: str, parse: ValueParser) -> pl.Series:
    key = column_key(name)
    if key.endswith(("edat", "date")):  # The time at which it was closed, or deleted.
        times = parse.optional(frame, label).str.to_lowercase()
        return ~times.str.contains(r"^(false|no|[-0 :.]+)$").fill_null(True)
    if key in ("visibility", "archetype"):
        return ~parse.optional(frame, label).str.to_lowercase().is_in(_PUBLIC)
    flags = parse.flags(frame, label)
    return ~flags if key in ("public", "ispublic", "visible") else flags


def _in_full_batches(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Joins small frames, so that thousands of small files cost no more than one large one."""
    for _, alike in groupby(frames, lambda frame: frame.dtypes):
        for group in in_batches((_weight(frame), frame) for frame in alike):
            yield pl.concat(group, rechunk=len(group) > 1)


def _weight(frame: pl.DataFrame) -> int:
    """Frames are joined only up to a quarter of a batch, so that a full one stays as it is."""
    return 4 * max(int(frame.estimated_size()), len(frame) * BATCH_BYTES // BATCH_ROWS)
