"""Joins the community's accounts with `people.csv`, in which a name may stand for an id."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import polars as pl

from yanswers_dag.community.people_file import read_people, without_addresses
from yanswers_dag.community.wishes import Wishes, WishStore, strictest
from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.settings import load_settings
from yanswers_dag.sources.placeholder_names import NOBODY
from yanswers_dag.sources.sites.discourse.models import ANONYMISED
from yanswers_dag.store.keys import name_key
from yanswers_dag.store.raw import RawCrawl

MAX_NAMED = 5


@dataclass(frozen=True)
class Roster:
    # What people.csv says, by user id.
    listed: dict[str, Wishes]
    # Its rows that match nobody yet, by name in lower case.
    unmatched: dict[str, Wishes]
    # The ids of suspended and deleted accounts, and of bots.
    inactive: list[str]
    bot_names: list[str]
    notes: list[str]


def read_roster(home: Home) -> Roster:
    settings = load_settings(home)
    try:
        rows = read_people(home.people_file, settings.files)
    except YanswersError as error:
        raise YanswersError(f"{error} Nobody is named until the file can be read.") from None
    raw, bots = RawCrawl(home), [name_key(name.strip()) for name in settings.crawl.bots]
    people = raw.people().collect()
    inactive = people.filter(_is_inactive(bots, raw.sources))["user_id"].to_list()

    known = set(people.filter(pl.col("user_id").is_in(list(rows)))["user_id"])
    ties = _tie({name_key(entry) for entry in rows.keys() - known}, people, WishStore(home))
    listed, unmatched, shared = [], [], []
    for entry, wishes in rows.items():
        meant = {entry} if entry in known else ties.get(name_key(entry), set())
        if not meant:
            unmatched.append(entry)
        elif len(meant) > 1:
            shared.append(entry)
            wishes = replace(wishes, email=None)  # It is the address of only one of them.
        listed += [(user_id, wishes) for user_id in meant or [entry]]
    notes = _note(unmatched, "nobody who has posted has that id or name.")
    notes += _note(shared, "several people have had that name. It holds for all: use the id.")
    by_name = strictest((name_key(entry), rows[entry]) for entry in unmatched)
    return Roster(strictest(listed), by_name, inactive, bots, notes)


def wishes_of(home: Home) -> tuple[dict[str, Wishes], list[str]]:
    """Everyone's wishes by user id, wherever they were given, and notes on people.csv."""
    roster = read_roster(home)
    return strictest([*roster.listed.items(), *WishStore(home).wishes().items()]), roster.notes


def opt_in(home: Home, user_id: str) -> None:
    """Ends an opt-out or a pause, unless people.csv holds it: that file is the admin's to edit."""
    if not read_roster(home).listed.get(user_id, Wishes()).allow(datetime.now(UTC)):
        raise YanswersError(
            f"{home.people_file.name} says that this person has opted out or is away. "
            "Change their row there."
        )
    WishStore(home).resume(user_id)


def _is_inactive(bots: list[str], sources: list[str]) -> pl.Expr:
    """Posted posts come with no status, and 0.2.0 stored none, so names are read as well."""
    either = pl.col("user_id", "name")
    is_forum = any(source.startswith("discourse:") for source in sources)
    return pl.any_horizontal(
        pl.col("status") != "active",
        either.str.to_lowercase().is_in(bots),
        either.str.contains(NOBODY),
        pl.col("name").str.contains(f"^{ANONYMISED.pattern}$") & is_forum,
    )


def _tie(names: set[str], people: pl.DataFrame, store: WishStore) -> dict[str, set[str]]:
    """The ids that each name means. The first match stands, whoever takes the name later."""
    stored = store.ties()
    ties = defaultdict(set, {name: ids for name, ids in stored.items() if name in names})
    if untied := names - ties.keys():
        earlier = pl.col("earlier_names").fill_null([])
        aliases = people.select("user_id", alias=pl.concat_list("user_id", "name", earlier))
        aliases = aliases.explode("alias").with_columns(pl.col("alias").str.to_lowercase())
        for user_id, name in aliases.filter(pl.col("alias").is_in(list(untied))).iter_rows():
            ties[name].add(user_id)
    # A home that is mounted read-only can still be routed from.
    if ties != stored and os.access(store.path.parent, os.W_OK):
        store.replace_ties(ties)
    return ties


def _note(entries: Collection[str], but: str) -> list[str]:
    named = ", ".join(list(entries)[:MAX_NAMED]) + ("…" if len(entries) > MAX_NAMED else "")
    return [f"people.csv lists {without_addresses(named)}, but {but}"] if entries else []
