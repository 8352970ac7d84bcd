"""Stack Exchange posts: a dump's `Posts.xml`, a Teams export, or any table with their columns."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import polars as pl

from yanswers_dag.settings.files import FileSettings
from yanswers_dag.sources.files.cleaning.cleaner import Cleaner
from yanswers_dag.sources.files.cleaning.columns import (
    OF_ANY_POST,
    PRIVATE,
    ColumnMatch,
    Shape,
    match,
)
from yanswers_dag.sources.files.cleaning.repeats import Repeats
from yanswers_dag.sources.files.cleaning.rows import NOTICE, rows_of
from yanswers_dag.sources.files.cleaning.threads import split
from yanswers_dag.sources.files.cleaning.values import ValueParser
from yanswers_dag.sources.files.on_disk import Lookup, Spill
from yanswers_dag.sources.files.parsers.table import FileTable
from yanswers_dag.sources.files.parsers.xml_records import XmlTable
from yanswers_dag.tables import Batch

_DUMP_NAMES = {
    "post_id": "Id",
    "type": "PostTypeId PostType",
    "parent": "ParentId",
    "accepted_answer_id": "AcceptedAnswerId",
    "posted_at": "CreationDate",
    "closed": "ClosedDate",
    "deleted": f"DeletionDate {OF_ANY_POST['deleted'].replace('deletion_date', '')}",
    "user_id": "OwnerUserId",
    "user_name": "OwnerDisplayName",
    "title": "Title",
    "body": "Body BodyMarkdown",
    "tags": "Tags",
}
DUMP_HEADER = [names.split()[0] for names in _DUMP_NAMES.values()]
POSTS = Shape(
    "stackexchange",
    ("post_id", "posted_at", "user_id"),
    _DUMP_NAMES | {"state": OF_ANY_POST["state"], "restricted": f"restricted {PRIVATE}"},
)
USER_COLUMNS = {"id": "Id", "value": "DisplayName"}
# StackSample keeps tags apart, one pair a row.
TAG_COLUMNS = {"id": "Id", "value": "Tag"}

# Some releases hold these two made-up posts, owned by the Community account.
PLANTED_IDS = ["1000000001", "1000000010"]
_LINK = r'href="(?:(?:https?:)?//(?<host>[^/"]+))?/q(?:uestions)?/(?<id>\d+)(?:/(?<slug>[\w-]+))?'
_SLUG_LETTERS = 20


def missing_from_posts(table: FileTable) -> list[str]:
    missing = [name for name in ("Id", "CreationDate", "OwnerUserId") if not table.has(name)]
    tells_kind = any(map(table.has, ("PostTypeId", "PostType", "ParentId", "Title")))
    return missing if tells_kind else [*missing, "PostTypeId"]


def read_posts(
    posts: Sequence[FileTable],
    users: Sequence[FileTable],
    tags: Sequence[FileTable],
    settings: FileSettings,
) -> Iterator[Batch]:
    """The tables of one site, in any order of rows."""
    repeats = Repeats()
    with closing(_Site()) as site:
        _fill(site.names, users, USER_COLUMNS)
        _fill(site.tags, tags, TAG_COLUMNS)
        for table in sorted(posts, key=lambda table: not table.has("Title")):
            columns = match(table, POSTS, {})
            lacks = {"pinned", *({"closed", "restricted"} - columns.found.keys())}
            cleaner = Cleaner(
                ValueParser(table.file.name, settings.date_order, table.unit),
                html=columns.found.get("body") != ("BodyMarkdown",),
                lacks=frozenset(lacks if table.has("AcceptedAnswerId") else {*lacks, "accepted"}),
                # A dump's ids are its database's keys, and there are too many to keep.
                repeats=None if isinstance(table, XmlTable) else repeats,
            )
            for frame in rows_of([table], columns, cleaner.parse):
                yield site.batch(frame, cleaner, columns)
        yield from site.held_back_answers()
    repeats.check()


def _fill(lookup: Lookup, tables: Sequence[FileTable], columns: dict[str, str]) -> None:
    for table in tables:
        parse = ValueParser(table.file.name, unit=table.unit)
        for frame in table.frames(columns):
            lookup.add(parse.ids(frame, "id"), parse.text(frame, "value"))


class _Site:
    """What a post needs from other rows: its owner's name, its tags, whether it was accepted."""

    def __init__(self) -> None:
        self.names, self.tags, self._accepted, self._slugs = Lookup(), Lookup(), Lookup(), Lookup()
        # Answers that came before their question wait on disk: it says which one is accepted.
        self._held_back = Spill()
        self._own_hosts = {""}

    def batch(self, frame: pl.DataFrame, cleaner: Cleaner, columns: ColumnMatch) -> Batch:
        parse = cleaner.parse
        questions, answers = split(self._posts(frame, cleaner, "type" in columns.found))
        ids = questions["post_id"]
        if "accepted_answer_id" in columns.found:
            self._accepted.add(ids, parse.ids(questions, "accepted_answer_id"))
        self._slugs.add(ids, _slug(parse.text(questions, "title")))
        tags = pl.coalesce(self.tags.find(ids), parse.tags(questions, "tags"))
        batch = cleaner.batch(
            questions.with_columns(category=None, tags=tags), self._with_links(answers)
        )
        # Questions and answers share one series of ids, so each row can be tried as both.
        batch.marked_deleted = cleaner.marked_deleted(
            frame.with_columns(question_id="post_id", asked_at="posted_at"),
            frame.with_columns(answer_id="post_id", question_id="parent", answered_at="posted_at"),
        )
        if self._accepted.is_empty and "accepted" in batch.lacks:
            return batch
        batch.lacks -= {"accepted"}  # Its questions may be in another table.
        answers = self._with_acceptance(batch.answers)
        batch.answers = answers.drop_nulls("accepted")
        if len(early := answers.filter(pl.col("accepted").is_null())):
            self._held_back.add(early)
        return batch

    def held_back_answers(self) -> Iterator[Batch]:
        for answers in map(self._with_acceptance, self._held_back):
            unknown = answers.filter(pl.col("accepted").is_null()).with_columns(accepted=False)
            yield Batch(answers=answers.drop_nulls("accepted"))
            yield Batch(answers=unknown, lacks=frozenset({"accepted"}))

    def close(self) -> None:
        for resource in (self.names, self.tags, self._accepted, self._slugs, self._held_back):
            resource.close()

    def _posts(self, frame: pl.DataFrame, cleaner: Cleaner, typed: bool) -> pl.DataFrame:
        parse = cleaner.parse
        frame = cleaner.without_faults(frame)
        frame = frame.with_columns(
            parse.ids(frame, name) for name in ("post_id", "type", "parent", "user_id")
        )
        if typed:
            kind = frame["type"].str.to_lowercase().replace({"question": "1", "answer": "2"})
            frame = frame.with_columns(kind)
            untyped = ~kind.str.contains(r"^(\d+|[a-z ]+)$").fill_null(False)
            frame = cleaner.without(frame, untyped, "post without a readable PostTypeId", "type")
            frame = cleaner.without(frame, frame["type"].str.contains("^[a-z]"), NOTICE, "type")
            frame = frame.filter(pl.col("type").is_in(["1", "2"]))
        planted = frame["post_id"].is_in(PLANTED_IDS) & (frame["user_id"] == "-1")
        frame = cleaner.without(frame, planted, "made-up post planted in the dump")
        names = self.names.find(frame["user_id"]).list.last()
        names = names.fill_null(parse.optional(frame, "user_name"))
        opens = pl.col("type") == "1" if typed else pl.col("parent").is_null()
        return frame.with_columns(
            opens=opens,
            thread_id=pl.when(opens).then("post_id").otherwise("parent"),
            user_name=pl.when(pl.col("user_id").is_not_null()).then(names),
        )

    def _with_acceptance(self, answers: pl.DataFrame) -> pl.DataFrame:
        """`accepted` is null where the question has not been read yet."""
        chosen = self._accepted.is_last(answers["question_id"], answers["answer_id"])
        return answers.with_columns(accepted=chosen)

    def _with_links(self, answers: pl.DataFrame) -> pl.DataFrame:
        """A dump does not name its site. A host is its own once a link there spells out a title."""
        links = (
            answers.select("answer_id", "question_id", link=pl.col("body").cast(pl.String))
            .with_columns(pl.col("link").str.extract_all(_LINK))
            .explode("link")
            .drop_nulls("link")
            .with_columns(pl.col("link").str.extract_groups(_LINK))
            .unnest("link")
            .with_columns(pl.col("host").fill_null(""))
        )
        slugs = _slug(links["slug"]).fill_null("-")
        spells_title = self._slugs.is_last(links["id"], slugs)
        self._own_hosts.update(links["host"].filter(spells_title))
        number = pl.col("id", "answer_id").cast(pl.Int64, strict=False)
        own = links.with_columns(number.name.suffix("_number")).filter(
            spells_title.is_not_null(),
            pl.col("host").is_in(list(self._own_hosts)),
            pl.col("id") != pl.col("question_id"),
            pl.col("id_number") < pl.col("answer_id_number"),  # An edit may link to a later one.
        )
        by_answer = own.group_by("answer_id").agg(links=pl.col("id").unique(maintain_order=True))
        return answers.join(by_answer, "answer_id", "left", maintain_order="left")


def _slug(titles: pl.Series) -> pl.Series:
    return titles.str.to_lowercase().str.replace_all(r"[\W_]+", "").str.head(_SLUG_LETTERS)
