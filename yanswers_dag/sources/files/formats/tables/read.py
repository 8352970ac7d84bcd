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
    cleaner: Cleaner

    def rows(self) -> Iterator[pl.DataFrame]:
        return rows_of(self.tables, self.columns, self.cleaner.parse)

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
        threads = FirstPosts(spill)
        for group in posts:
            threads.add(group.rows(), group.cleaner.parse, not _is_of_replies(group.tables[0]))
        # Beside a forum's table of topics, first posts give only their text and their privacy.
        private: list[str] = []
        for frame in threads.frames() if questions else ():
            private.extend(frame.filter("opens", "restricted")["thread_id"])
            usable = frame.filter("opens", pl.col(FAULT).is_null())
            bodies.add(usable["thread_id"], usable["body"].cast(pl.String))
        for group in questions:
            yield from group.checked(_questions(group, bodies, private, chosen))
        for group in answers:
            yield from group.checked(_answers(group, chosen))
        if posts:
            batches = _posts(threads, posts[0].cleaner, chosen, with_questions=not questions)
            yield from posts[0].checked(batches)
    repeats.check()


def _grouped(matched: Matched, settings: FileSettings, repeats: Repeats) -> list[_Group]:
    groups: dict[object, _Group] = {}
    has_questions = any([c.shape for c in matches] == [QUESTIONS] for _, matches in matched)
    posts = [matches[0] for _, matches in matched if matches[0].shape is POSTS]
    for table, matches in matched:
        unused = unused_columns(table, *matches)
        if has_questions and _is_of_replies(table):  # Its question columns are only copies.
            matches = matches[-1:]
        for columns in matches:
            key = (table.unit, _is_of_replies(table), columns.shape.name, *columns.found.items())
            if key not in groups:
                note_columns(table, columns, unused if columns is matches[-1] else [])
                parse = ValueParser(table.file.name, settings.date_order, table.unit)
                # A table of topics with no text of its own takes that of the posts.
                with_text = [columns] if "body" in columns.found else posts
                html = settings.html_bodies or any(each.is_html() for each in with_text)
                cleaner = Cleaner(parse, html=html, lacks=_lacks(columns), repeats=repeats)
                groups[key] = _Group([], columns, len(matches) > 1, cleaner)
            groups[key].tables.append(table)
    return list(groups.values())


def _is_of_replies(table: FileTable) -> bool:
    return table.file.is_named("answers", "replies", "comments")


def _lacks(columns: ColumnMatch) -> frozenset[str]:
    """Our columns that the table does not have. The home keeps what it knows of them."""
    given = {*columns.found, "accepted"} if "accepted_answer_id" in columns.found else columns.found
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
    threads: FirstPosts, cleaner: Cleaner, chosen: Lookup, with_questions: bool
) -> Iterator[Batch]:
    for questions, answers in map(split, threads.frames()):
        if with_questions:
            yield from _question_batches(questions, cleaner)
        yield cleaner.batch(answers=_with_chosen(answers, cleaner, chosen))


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
        batch = group.cleaner.batch(answers=_with_chosen(frame, group.cleaner, chosen))
        yield batch if chosen.is_empty else replace(batch, lacks=batch.lacks - {"accepted"})


def _with_chosen(answers: pl.DataFrame, cleaner: Cleaner, chosen: Lookup) -> pl.DataFrame:
    """Accepts the answers that their questions name."""
    if chosen.is_empty:
        return answers
    question_ids, ids = (cleaner.parse.ids(answers, name) for name in ("question_id", "answer_id"))
    return answers.with_columns(
        accepted=pl.max_horizontal("accepted", chosen.is_last(question_ids, ids))
    )
