"""The rule for updating a person: as with posts, the newest source to give a field wins."""

import polars as pl

from yanswers_dag.store.schemas import SCHEMAS

FACTS = ("status", "staff", "url")


def fold_people(versions: pl.DataFrame) -> pl.DataFrame:
    """One row for each person. Of equally new versions, the later one wins.

    The name and the other fields are dated apart: a new post says nothing of a suspension.
    """
    named = versions.drop_nulls("name").sort("named_at", maintain_order=True)
    names = named.select("user_id", "name", "named_at").unique("user_id", keep="last")
    used = pl.concat(
        [
            named.select("user_id", "name"),
            named.select("user_id", name="earlier_names").explode("name").drop_nulls(),
        ]
    )
    earlier = (
        used.join(names, on=["user_id", "name"], how="anti")
        .group_by("user_id")
        .agg(earlier_names=pl.col("name").unique().sort())
    )
    facts = (
        versions.filter(pl.any_horizontal(pl.col(FACTS).is_not_null()))
        .sort("seen_at", maintain_order=True)
        .group_by("user_id")
        .agg(pl.col(*FACTS, "seen_at").drop_nulls().last())
    )
    people = versions.select("user_id").unique().sort("user_id")
    for columns in names, earlier, facts:
        people = people.join(columns, on="user_id", how="left", maintain_order="left")
    return people.with_columns(pl.col("earlier_names").fill_null([])).select(*SCHEMAS["people"])
