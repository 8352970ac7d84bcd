"""Single posts, sent to the service or observed by a router, under the raw crawl's own rule."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import polars as pl

from yanswers_dag.home import Home
from yanswers_dag.posts import Answer, Post, Question, tidied
from yanswers_dag.raw.collisions import colliding, refused_ids
from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.raw.journal import Entry, Journal
from yanswers_dag.raw.versions import as_posts, fold, sightings_of, stored_versions
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.schemas import ANSWER, KINDS, QUESTION, PostKind, among
from yanswers_dag.tables import TIME, Batch

_CLASSES: dict[PostKind, type[Post]] = {QUESTION: Question, ANSWER: Answer}
_ORIGIN = {"seen_at": TIME, "deleted": pl.Boolean(), "batch": pl.Int64()}


def current_posts(home: Home) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    """The questions and answers as they will be once the posted posts are merged."""
    # The journal is read first, so that a post being merged just now is in one or the other.
    pending = Journal(home).pending()
    raw = RawCrawl(home)
    tables = {QUESTION: raw.questions().drop("revision"), ANSWER: raw.answers().drop("revision")}
    taken = pl.Series(dtype=pl.String)
    for kind, arrived in _by_kind(pending):
        stored = _stored(raw, kind, arrived[kind.id])
        refused = refused_ids(kind, colliding(kind, arrived, stored))
        arrived = arrived.filter(~among(kind.id, refused))
        if kind is QUESTION:
            taken = refused
        else:
            ids = tables[QUESTION].select("question_id").filter(~among("question_id", taken))
            arrived = arrived.filter(among("question_id", ids.collect().to_series()))
        latest = _applied(kind, stored, arrived)
        posts = as_posts(kind, latest.filter(~pl.col("deleted")))
        others = tables[kind].filter(~among(kind.id, posts[kind.id]))
        tables[kind] = pl.concat([others, posts.lazy()])
    return tables[QUESTION], tables[ANSWER]


def batch_of(entries: Sequence[Entry]) -> Batch:
    """For the merge: versions, each with the time at which it was received."""
    questions, answers = (_versions(kind, entries).drop("deleted", "batch") for kind in KINDS)
    return Batch(questions=questions, answers=answers)


def folded(entries: Sequence[Entry]) -> list[Entry]:
    """Each post's last entry, saying all that its entries say together."""
    return [e for kind, rows in _by_kind(entries) for e in _entries(kind, fold(kind, rows))]


def completed(home: Home, earlier: Sequence[Post], posts: Sequence[Post]) -> list[Post]:
    """Each post once, with what its `earlier` version adds, or else its stored one."""
    raw, latest = RawCrawl(home), []
    for kind, versions in _by_kind(_in_turn([*earlier, *posts])):
        known = versions.filter(pl.col("batch") < len(earlier))[kind.id]
        stored = _stored(raw, kind, versions.filter(~among(kind.id, known))[kind.id])
        latest += _entries(kind, _applied(kind, stored.with_columns(seen_at=None), versions))
    return [entry.post for entry in latest]


def first_taken_id(home: Home, posts: Sequence[Post]) -> str | None:
    """Names a post whose id belongs to a different one: stored, posted, or earlier among these."""
    pending = [entry.post for entry in Journal(home).pending()]
    raw = RawCrawl(home)
    for kind, arrived in _by_kind(_in_turn(posts)):
        ids = arrived[kind.id]
        posted = _versions(kind, _in_turn(pending)).filter(among(kind.id, ids))
        stored = _stored(raw, kind, ids).with_columns(seen_at=None)
        known = _applied(kind, stored, posted)
        known = pl.concat([known, arrived]).drop_nulls(kind.time).unique(kind.id, keep="first")
        for id_ in colliding(kind, arrived, known)[kind.id]:
            return f"{kind.id} {id_!r}"
    return None


def without_forgotten(home: Home, posts: Sequence[Post]) -> list[Post]:
    forgotten, erased = Forgotten(home), list(posts)
    for kind, versions in _by_kind(_in_turn(posts)):
        theirs = versions.filter(forgotten.wrote(kind, versions))
        for entry in _entries(kind, forgotten.erase(kind, theirs)):
            erased[entry.position] = entry.post
    return erased


def _in_turn(posts: Sequence[Post]) -> list[Entry]:
    now = datetime.now(UTC)
    return [Entry(position, now, post) for position, post in enumerate(posts)]


def _by_kind(entries: Sequence[Entry]) -> Iterator[tuple[PostKind, pl.DataFrame]]:
    for kind in KINDS:
        if (versions := _versions(kind, entries)).height:
            yield kind, versions


def _versions(kind: PostKind, entries: Sequence[Entry]) -> pl.DataFrame:
    chosen = (
        e._replace(post=tidied(e.post)) for e in entries if isinstance(e.post, _CLASSES[kind])
    )
    rows = [
        (*(getattr(post, name) for name in kind.schema), received_at, False, position)
        for position, received_at, post in chosen
    ]
    return pl.DataFrame(rows, {**kind.schema, **_ORIGIN}, orient="row")


def _entries(kind: PostKind, versions: pl.DataFrame) -> list[Entry]:
    return [
        Entry(row["batch"], row["seen_at"], _CLASSES[kind](**{n: row[n] for n in kind.schema}))
        for row in versions.iter_rows(named=True)
    ]


def _applied(kind: PostKind, stored: pl.DataFrame, versions: pl.DataFrame) -> pl.DataFrame:
    return fold(kind, pl.concat([stored, versions], how="vertical_relaxed"))


def _stored(raw: RawCrawl, kind: PostKind, ids: pl.Series) -> pl.DataFrame:
    if ids.is_empty():
        return _versions(kind, [])
    table = raw.table(kind.table)
    # To read only the ids of the files that lack these posts takes half the time.
    files = table.find(kind.id, ids).select("file").unique().collect().to_series()
    posts = table.find(kind.id, ids, files).collect()
    versions = stored_versions(kind, posts, sightings_of(kind, raw.table("sightings"), ids))
    return versions.select(*kind.schema, *_ORIGIN)
