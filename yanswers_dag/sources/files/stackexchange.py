"""Stack Exchange posts: a dump's `Posts.xml`, or any table with the same columns."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import IO

import polars as pl

from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning import Cleaner
from yanswers_dag.sources.files.lookup import Lookup
from yanswers_dag.sources.files.table import Table
from yanswers_dag.sources.files.values import ValueParser
from yanswers_dag.tables import Batch

POST_COLUMNS = {
    "id": "Id",
    "type": "PostTypeId",
    "parent": "ParentId",
    "accepted_answer": "AcceptedAnswerId",
    "created": "CreationDate",
    "closed_at": "ClosedDate",
    "deleted_at": "DeletionDate",
    "owner": "OwnerUserId",
    "owner_name": "OwnerDisplayName",
    "title": "Title",
    "body": "Body",
    "tags": "Tags",
}
FLAG_COLUMNS = {"accepted": "AcceptedAnswerId", "closed": "ClosedDate"}
USER_COLUMNS = {"id": "Id", "value": "DisplayName"}
# StackSample keeps tags apart, one pair a row.
TAG_COLUMNS = {"id": "Id", "value": "Tag"}

QUESTION, ANSWER = "1", "2"
# Some releases hold these two made-up posts, owned by the Community account.
PLANTED_IDS = ["1000000001", "1000000010"]


def missing_from_posts(table: Table) -> list[str]:
    missing = [name for name in ("Id", "CreationDate", "OwnerUserId") if not table.has(name)]
    tells_kind = any(table.has(name) for name in ("PostTypeId", "ParentId", "Title"))
    return missing if tells_kind else [*missing, "PostTypeId"]


def read_posts(
    posts: Sequence[Table], users: Sequence[Table], tags: Sequence[Table], settings: FileSettings
) -> Iterator[Batch]:
    """The tables of one site, in any order of rows."""
    with ExitStack() as stack:
        site = stack.enter_context(closing(_Site()))
        _fill(site.names, users, USER_COLUMNS)
        _fill(site.tags, tags, TAG_COLUMNS)
        for table in posts:
            parser = ValueParser(table.file.name, settings.date_order, table.unit)
            lacks = {column for column, name in FLAG_COLUMNS.items() if not table.has(name)}
            cleaner = Cleaner(parser, html=True, lacks=frozenset({"restricted", *lacks}))
            for frame in table.frames(POST_COLUMNS):
                yield site.batch(frame, cleaner, typed=table.has("PostTypeId"))
        yield from site.held_back_answers()


def _fill(lookup: Lookup, tables: Sequence[Table], columns: dict[str, str]) -> None:
    for table in tables:
        parse = ValueParser(table.file.name, unit=table.unit)
        for frame in table.frames(columns):
            lookup.add(parse.ids(frame, "id"), parse.text(frame, "value"))


class _Site:
    """What a post needs from other rows: its owner's name, its tags, whether it was accepted."""

    def __init__(self) -> None:
        self.names, self.tags, self._accepted = Lookup(), Lookup(), Lookup()
        # Answers that came before their question wait on disk: it says which one is accepted.
        self._held_back: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._held_sizes: list[int] = []

    def batch(self, frame: pl.DataFrame, cleaner: Cleaner, typed: bool) -> Batch:
        frame = self._posts(cleaner.without_faults(frame), cleaner, typed)
        questions = self._questions(frame.filter(type=QUESTION), cleaner.parse)
        answers = frame.filter(type=ANSWER).with_columns(
            answer_id="id",
            question_id="parent",
            answered_at="created",
            user_id="owner",
            user_name="owner_name",
            accepted=False,
            accepted_at=None,
        )
        batch = cleaner.batch(questions, answers)
        if "accepted" in batch.lacks:
            return batch
        answers = self._with_acceptance(batch.answers)
        batch.answers = answers.drop_nulls("accepted")
        if len(early := answers.filter(pl.col("accepted").is_null())):
            self._held_sizes.append(self._held_back.write(early.write_ipc(None).getvalue()))
        return batch

    def held_back_answers(self) -> Iterator[Batch]:
        self._held_back.seek(0)
        for size in self._held_sizes:
            answers = self._with_acceptance(pl.read_ipc(self._held_back.read(size)))
            unknown = answers.filter(pl.col("accepted").is_null()).with_columns(accepted=False)
            yield Batch(answers=answers.drop_nulls("accepted"))
            yield Batch(answers=unknown, lacks=frozenset({"accepted"}))

    def close(self) -> None:
        for resource in (self.names, self.tags, self._accepted, self._held_back):
            resource.close()

    def _posts(self, frame: pl.DataFrame, cleaner: Cleaner, typed: bool) -> pl.DataFrame:
        parse = cleaner.parse
        frame = frame.with_columns(parse.ids(frame, c) for c in ("id", "type", "parent", "owner"))
        if not typed:
            is_answer = pl.col("parent").is_not_null()
            frame = frame.with_columns(
                type=pl.when(is_answer).then(pl.lit(ANSWER)).otherwise(pl.lit(QUESTION))
            )
        untyped = ~frame["type"].str.contains(r"^\d+$").fill_null(False)
        frame = cleaner.without(frame, untyped, "post without a readable PostTypeId", "type")
        frame = frame.filter(pl.col("type").is_in([QUESTION, ANSWER]))
        deleted = parse.optional(frame, "deleted_at").is_not_null()
        frame = cleaner.without(frame, deleted, "deleted post")
        planted = frame["id"].is_in(PLANTED_IDS) & (frame["owner"] == "-1")
        frame = cleaner.without(frame, planted, "made-up post planted in the dump")
        # The Community account and bots have negative ids. They are nobody to ask.
        frame = frame.with_columns(pl.when(~pl.col("owner").str.starts_with("-")).then("owner"))
        names = self.names.find(frame["owner"]).list.last()
        names = names.fill_null(parse.optional(frame, "owner_name"))
        return frame.with_columns(owner_name=pl.when(pl.col("owner").is_not_null()).then(names))

    def _questions(self, frame: pl.DataFrame, parse: ValueParser) -> pl.DataFrame:
        self._accepted.add(frame["id"], parse.ids(frame, "accepted_answer"))
        return frame.with_columns(
            question_id="id",
            asked_at="created",
            asker_id="owner",
            asker_name="owner_name",
            category=None,
            tags=pl.coalesce(self.tags.find(frame["id"]), parse.tags(frame, "tags")),
            closed=parse.optional(frame, "closed_at").is_not_null(),
        )

    def _with_acceptance(self, answers: pl.DataFrame) -> pl.DataFrame:
        """`accepted` is null where the question has not been read yet."""
        chosen = pl.lit(self._accepted.find(answers["question_id"]))
        is_chosen = chosen.list.last().eq_missing(pl.col("answer_id"))
        return answers.with_columns(accepted=pl.when(chosen.is_not_null()).then(is_chosen))
