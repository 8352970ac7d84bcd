"""Any site's tables: of questions, of answers, of both joined, or of posts in threads."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import polars as pl

from yanswers_dag import tables
from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning.cleaner import Cleaner, with_some_posts
from yanswers_dag.sources.files.cleaning.columns import (
    ANSWERS,
    POSTS,
    QUESTIONS,
    ColumnMatch,
    unused_columns,
)
from yanswers_dag.sources.files.cleaning.repeats import Repeats
from yanswers_dag.sources.files.cleaning.rows import (
    PRIVATE_REPLY,
    note_columns,
    rows_of,
    with_fault,
)
from yanswers_dag.sources.files.cleaning.threads import split
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.formats.tables.first_posts import FirstPosts
from yanswers_dag.sources.files.on_disk import Lookup, Spill
from yanswers_dag.sources.files.parsers.table import FAULT, FileTable
from yanswers_dag.sources.text import html_to_text
from yanswers_dag.sources.thread import LeftOut
from yanswers_dag.tables import Batch

Matched = Sequence[tuple[FileTable, tuple[ColumnMatch, ...]]]

_COLUMNS = {
    "questions": tables.QUESTIONS.names(),
    "answers": tables.ANSWERS.names(),
    "posts": [*tables.QUESTIONS, *tables.ANSWERS],
}


@dataclass(frozen=True)
class _Group:
    """Tables that are read alike, such as the shards of one."""

    tables: list[FileTable]
    columns: ColumnMatch
    is_joined: bool
    is_html: bool
    cleaner: Cleaner

    def rows(self) -> Iterator[pl.DataFrame]:
        return rows_of(self.tables, self.columns, self.cleaner.parse)

    def plain_bodies(self, frame: pl.DataFrame) -> pl.Series:
        bodies = self.cleaner.parse.text(frame, "body")
        return pl.select(html_to_text(pl.lit(bodies))).to_series() if self.is_html else bodies

    def checked(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        return with_some_posts(batches, self.tables[0].file.name, allow_empty=True)


def read_tables(matched: Matched, settings: FileSettings) -> Iterator[Batch]:
    repeats = Repeats()
    groups = _grouped(matched, settings, repeats)
    questions, answers, posts = (
        [group for group in groups if group.columns.shape is shape]
        for shape in (QUESTIONS, ANSWERS, POSTS)
    )
    with closing(Spill()) as spill, closing(Lookup()) as bodies, closing(Lookup()) as chosen:
        threads, origins = FirstPosts(spill), []
        for group in posts:
            for frame in group.rows():
                threads.add(frame, group.cleaner.parse, not _is_of_replies(group.tables[0]))
                origins.append(group)
        # Beside a forum's table of topics, first posts give only their text and their privacy.
        private: list[str] = []
        for frame, group in zip(threads.frames(), origins, strict=True) if questions else ():
            private.extend(frame.filter("opens", "restricted")["thread_id"])
            usable = frame.filter("opens", pl.col(FAULT).is_null())
            bodies.add(usable["thread_id"], group.plain_bodies(usable))
        for group in questions:
            yield from group.checked(_questions(group, bodies, private, chosen))
        for group in answers:
            yield from group.checked(_answers(group, chosen))
        if posts:
            frames = zip(threads.frames(), origins, strict=True)
            yield from posts[0].checked(_posts(frames, chosen, with_questions=not questions))
    repeats.check()


def _grouped(matched: Matched, settings: FileSettings, repeats: Repeats) -> list[_Group]:
    groups: dict[object, _Group] = {}
    has_questions = any([c.shape for c in matches] == [QUESTIONS] for _, matches in matched)
    all_columns = [columns for _, matches in matched for columns in matches]
    for table, matches in matched:
        unused = unused_columns(table, *matches)
        if has_questions and _is_of_replies(table):  # Its question columns are only copies.
            matches = matches[-1:]
        for columns in matches:
            key = (table.unit, _is_of_replies(table), columns.shape.name, *columns.found.items())
            if key not in groups:
                note_columns(table, columns, unused if columns is matches[-1] else [])
                parse = ValueParser(table.file.name, settings.date_order, table.unit)
                # A table of topics with no text of its own is given that of the posts, made plain.
                html = "body" in columns.found and (settings.html_bodies or columns.is_html())
                lacks = _lacks(columns, all_columns)
                cleaner = Cleaner(parse, html=html, lacks=lacks, repeats=repeats)
                groups[key] = _Group([], columns, len(matches) > 1, html, cleaner)
            groups[key].tables.append(table)
    return list(groups.values())


def _is_of_replies(table: FileTable) -> bool:
    return table.file.is_named("answers", "replies", "comments")


def _lacks(columns: ColumnMatch, all_columns: list[ColumnMatch]) -> frozenset[str]:
    """Our columns that the table does not have. The home keeps what it knows of them."""
    with_questions = (other for other in all_columns if other.shape in (QUESTIONS, columns.shape))
    is_chosen_there = any("accepted_answer_id" in other.found for other in with_questions)
    given = {*columns.found, "accepted"} if is_chosen_there else columns.found
    return frozenset(columns.shape.names.keys() - given).intersection(_COLUMNS[columns.shape.name])


def _questions(
    group: _Group, bodies: Lookup, private: list[str], chosen: Lookup
) -> Iterator[Batch]:
    parse = group.cleaner.parse
    for frame in group.rows():
        ids = parse.ids(frame, "question_id")
        if "accepted_answer_id" in group.columns.found:
            chosen.add(ids, parse.ids(frame, "accepted_answer_id"))
        if "body" not in group.columns.found:
            frame = frame.with_columns(body=bodies.find(ids).list.last())
        if private:
            frame = frame.with_columns(
                frame["restricted"].set(ids.is_in(private).fill_null(False), True)
            )
        if group.is_joined:  # A question is repeated beside each of its answers.
            columns = [name for name in group.columns.found if name in frame]
            frame = frame.unique(columns, keep="first", maintain_order=True)
        yield from _question_batches(frame, group.cleaner)


def _posts(
    frames: Iterable[tuple[pl.DataFrame, _Group]], chosen: Lookup, with_questions: bool
) -> Iterator[Batch]:
    for frame, group in frames:
        questions, answers = split(frame)
        if with_questions:
            yield from _question_batches(questions, group.cleaner)
        yield group.cleaner.batch(answers=_with_chosen(answers, group.cleaner, chosen))


def _question_batches(questions: pl.DataFrame, cleaner: Cleaner) -> Iterator[Batch]:
    """An empty cell must not make public a question that the home knows to be restricted."""
    is_blank = questions["restricted"].is_null()
    if not is_blank.all():
        yield cleaner.batch(questions.filter(~is_blank))
    if is_blank.any():
        batch = cleaner.batch(questions.filter(is_blank))
        yield replace(batch, lacks=batch.lacks | {"restricted"})


def _answers(group: _Group, chosen: Lookup) -> Iterator[Batch]:
    parse = group.cleaner.parse
    for frame in group.rows():
        if group.is_joined:
            answer_id, time = (parse.optional(frame, c) for c in ("answer_id", "answered_at"))
            frame = frame.filter(answer_id.is_not_null() | time.is_not_null())
        if "answer_id" not in group.columns.found:
            parts = (parse.ids(frame, c).fill_null("") for c in ("question_id", "user_id"))
            time = parse.times(frame, "answered_at").dt.epoch("ms")
            frame = frame.with_columns(answer_id=pl.concat_str(*parts, time, separator="-"))
        frame = with_fault(frame, pl.col("restricted"), PRIVATE_REPLY)
        frame = with_fault(frame, pl.col("bot"), LeftOut.BOT)
        yield group.cleaner.batch(answers=_with_chosen(frame, group.cleaner, chosen))


def _with_chosen(answers: pl.DataFrame, cleaner: Cleaner, chosen: Lookup) -> pl.DataFrame:
    """Accepts the answers that their questions name."""
    if chosen.is_empty:
        return answers
    question_ids, ids = (cleaner.parse.ids(answers, name) for name in ("question_id", "answer_id"))
    return answers.with_columns(
        accepted=pl.max_horizontal("accepted", chosen.is_last(question_ids, ids))
    )
