"""Works out whom an id or a name means."""

from dataclasses import dataclass

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.raw.posted import current_posts
from yanswers_dag.sources.files.formats.mail.threads import possible_ids
from yanswers_dag.store.keys import name_key
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.schemas import KINDS, PostKind

_MOST_NAMED = 5


@dataclass(frozen=True)
class Subject:
    """The person to erase. A deleted account may have left only a name on its posts."""

    user_id: str | None
    names: list[str]
    post_ids: dict[PostKind, list[str]]


def find_subject(home: Home, id_or_name: str) -> Subject | None:
    """None if the person is forgotten already. An id comes before a name."""
    posts = dict(zip(KINDS, current_posts(home), strict=True))
    people = RawCrawl(home).people()
    uses = [rows.select(user_id=k.author, name=k.author_name) for k, rows in posts.items()]
    uses += [people.select("user_id", name=pl.concat_list("name", "earlier_names")).explode("name")]
    known = pl.concat(uses).unique().collect()

    given = id_or_name.strip()
    # On a mailing list, people are known by their address, and the home keeps only its hash.
    ids = [given, *possible_ids(given)] if "@" in given else [given]
    in_use = set(known.filter(pl.col("user_id").is_in(ids))["user_id"])
    matches = known.filter(user_id=next((id_ for id_ in ids if id_ in in_use), given))
    if matches.is_empty():
        matches = known.filter(pl.col("name").str.to_lowercase() == name_key(given))
    if matches.is_empty():
        if any(map(Forgotten(home).has, ids)):
            return None
        raise YanswersError(f"Nobody in {home.path} has the id or name {given!r}.")
    user_id, *others = matches["user_id"].drop_nulls().unique().sort().to_list() or [None]
    if others:
        some = ", ".join([user_id, *others][:_MOST_NAMED])
        raise YanswersError(f"Several people have had the name {given!r}: {some}. Give the id.")

    theirs = matches if user_id is None else known.filter(user_id=user_id)
    names = theirs["name"].drop_nulls().unique().sort().to_list()

    def ids_of(kind: PostKind) -> list[str]:
        author = pl.col(kind.author)
        is_signed = author.is_null() & pl.col(kind.author_name).is_in(names)
        is_theirs = is_signed if user_id is None else is_signed | (author == user_id)
        return posts[kind].filter(is_theirs).select(kind.id).collect().to_series().to_list()

    return Subject(user_id, names, {kind: ids_of(kind) for kind in KINDS})
