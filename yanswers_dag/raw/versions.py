"""The one rule for updating a post: each field comes from the newest version that gives it.

The merge, the journal, the planner and the router all go through `fold`.

A version has the table's columns, where null says nothing and an empty text means "none". It also
has `seen_at`, how new its source is; `batch`, which breaks ties; and `deleted`.
"""

import polars as pl

from yanswers_dag.store.schemas import ANSWER, PostKind
from yanswers_dag.store.table import StoredTable

# The `batch` of a version that is already stored. It loses a tie in time.
STORED = -1


def fold(kind: PostKind, versions: pl.DataFrame) -> pl.DataFrame:
    """One version for each id, which says all that its versions say together."""
    if versions[kind.id].hash().n_unique() == versions.height:
        return versions
    # With each id's versions side by side, oldest first, folding is a forward fill.
    versions = versions.sort(kind.id, "seen_at", "batch", maintain_order=True)
    id_ = pl.col(kind.id)

    def carried(column: str, resets: pl.Expr | bool = False) -> pl.Expr:
        speaks = id_.ne_missing(id_.shift()) | pl.col(column).is_not_null() | resets
        return pl.col(column).gather(pl.when(speaks).then(pl.int_range(pl.len())).forward_fill())

    # A name goes with its author, and the time of acceptance with the acceptance.
    author = carried(kind.author).fill_null("")
    resets = {kind.author_name: author.ne_missing(author.shift())}
    if kind is ANSWER:
        resets["accepted_at"] = carried("accepted").eq_missing(False)
    so_far = versions.with_columns(carried(name, resets.get(name, False)) for name in kind.schema)
    return so_far.filter(id_.ne_missing(id_.shift(-1)))


def as_versions(kind: PostKind, posts: pl.DataFrame, stated: pl.Expr) -> pl.DataFrame:
    """Whole rows as versions. A blank says nothing unless its column is in the mask `stated`."""

    def said(name: str) -> pl.Expr:
        value, dtype, is_stated = pl.col(name), kind.schema[name], stated & kind.mask([name]) != 0
        if name == "category":  # One that was only taken from a tag follows the tags.
            return pl.when(is_stated).then(value)
        if dtype == pl.String:
            return pl.when(is_stated | (value != "")).then(value.fill_null(""))
        if dtype == pl.List:
            return pl.when(is_stated | (value.list.len() > 0)).then(value)
        return pl.when(is_stated | value).then(value) if dtype == pl.Boolean else value

    return posts.with_columns(said(name).alias(name) for name in kind.schema)


def as_posts(kind: PostKind, versions: pl.DataFrame) -> pl.DataFrame:
    """Versions as whole rows, with the defaults for what no source has said."""
    texts = pl.col(name for name, dtype in kind.schema.items() if dtype == pl.String)
    return kind.conform(versions.with_columns(pl.when(texts != "").then(texts)))


def stated_in(kind: PostKind) -> pl.Expr:
    """The mask of the columns that a version gives."""
    bits = (pl.col(name).is_not_null().cast(pl.Int32) * kind.mask([name]) for name in kind.schema)
    return pl.sum_horizontal(bits).cast(pl.Int32)


def sightings_of(kind: PostKind, sightings: StoredTable, ids: pl.Series) -> pl.DataFrame:
    """A row for each of these ids that was ever stored or deleted."""
    keys = ids.to_frame(kind.id).select(kind.sighting_key).to_series()
    found = sightings.find("post", keys).with_columns(pl.col("post").str.slice(2))
    return found.rename({"post": kind.id}).collect()


def stored_versions(kind: PostKind, posts: pl.DataFrame, sightings: pl.DataFrame) -> pl.DataFrame:
    """Stored rows and earlier deletions as versions."""
    rows = sightings.join(posts.drop("file", "revision"), on=kind.id, how="left")
    versions = as_versions(kind, rows, pl.col("stated")).drop("stated", "file")
    return versions.with_columns(batch=pl.lit(STORED, pl.Int32))
