"""Keeps the table of people up to date with the posts and accounts that a source gives."""

import polars as pl

from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.store.commit import Commit
from yanswers_dag.store.people import FACTS, fold_people
from yanswers_dag.store.schemas import KINDS, PostKind, among
from yanswers_dag.tables import TIME


def names_on(
    kind: PostKind,
    arrivals: pl.DataFrame,
    stored: pl.DataFrame,
    gone: pl.DataFrame,
    latest: pl.DataFrame,
) -> pl.DataFrame:
    """The authors that a round concerns, with any names that their posts newly show.

    `has_posted` is true for those who wrote one of its `latest` posts.
    """
    # A post that repeats its stored name is no news, and must not undo a rename.
    marks = [kind.id, kind.author, kind.author_name]
    news = arrivals.join(stored, on=marks, how="anti") if stored.height else arrivals
    name = pl.col(kind.author_name).replace("", None)
    names = news.group_by("seen_at", user_id=kind.author, name=name).agg(at=pl.max(kind.time))
    authors = pl.concat([names, gone.select(user_id=kind.author).unique()], how="diagonal")
    has_posted = among("user_id", latest.filter(deleted=False)[kind.author])
    return authors.filter(pl.col("user_id") != "").with_columns(has_posted=has_posted)


def update_people(
    commit: Commit, names: list[pl.DataFrame], accounts: pl.DataFrame, forgotten: Forgotten
) -> bool:
    """Whether any person changed. `accounts` is what the source says of them beyond their posts."""
    table = commit.tables["people"]
    nobody = pl.DataFrame(schema={"at": TIME, "has_posted": pl.Boolean})
    # Of equally new versions, an account's own name beats the name on the latest post.
    on_posts = pl.concat([nobody, accounts.clear(), *names], how="diagonal").sort("at", "name")
    arrived = pl.concat([on_posts, accounts], how="diagonal").with_columns(named_at="seen_at")
    if arrived.is_empty():
        return False
    ids = arrived.group_by("user_id").agg(pl.any("has_posted"))
    stored = table.find("user_id", ids["user_id"]).drop("file").collect()
    people = fold_people(pl.concat([stored, arrived], how="diagonal"))

    # An account with no post is worth keeping only so that it is never named.
    unsure = ids.filter(has_posted=False)["user_id"]
    posts = (commit.tables[k.table].find(k.author, unsure).select(user_id=k.author) for k in KINDS)
    found = pl.concat(posts).unique().collect().to_series()
    has_posted = ~among("user_id", unsure) | among("user_id", found)
    people = forgotten.drop(people.filter(has_posted | (pl.col("status") != "active")))
    unwanted = stored.filter(~among("user_id", people["user_id"]))["user_id"]

    def differing(*columns: str) -> pl.DataFrame:
        return people.join(stored, on=columns, how="anti", nulls_equal=True)

    table.upsert(differing(*people.columns), without=unwanted)
    return bool(len(unwanted) or differing("user_id", "name", "earlier_names", *FACTS).height)
