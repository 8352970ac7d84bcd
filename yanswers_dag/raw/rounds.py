"""Cuts the posts that a merge concerns into rounds, each of which fits in memory."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import polars as pl

from yanswers_dag.raw.spool import Kept
from yanswers_dag.raw.staging import Staged
from yanswers_dag.raw.versions import sightings_of
from yanswers_dag.store.commit import Commit
from yanswers_dag.store.schemas import ANSWER, QUESTION, PostKind

ROUND_BYTES = 48 << 20
# Some of a round's work grows with the whole community, so a huge one gets larger rounds.
_MOST_ROUNDS = 50
# A guess, for a stored post and for its sighting. It steers only how the work is cut up.
_STORED_ROW_BYTES = 300


class Round(NamedTuple):
    """Where to find all that is known of some posts."""

    # The id and the `file` of those that are stored.
    held: pl.DataFrame
    seen: pl.DataFrame
    deletions: pl.DataFrame
    piles: list[Kept]

    def read(self, commit: Commit, staged: Staged, kind: PostKind) -> tuple[pl.DataFrame, ...]:
        """The stored posts, their sightings and the versions that arrived. Call it once."""
        table = commit.tables[kind.table]
        stored = table.find(kind.id, self.held[kind.id], self.held["file"].unique()).collect()
        arrivals = [kind.schema.to_frame(), self.deletions, *staged.spool.read(self.piles)]
        self.piles.clear()  # So that their memory is freed with the round's.
        return stored, self.seen, pl.concat(arrivals, how="diagonal")


def plan_rounds(
    commit: Commit, staged: Staged, kind: PostKind, threads: pl.Series, pool: Executor
) -> list[Round]:
    """For the posts that arrived, and those that are stored in these threads."""
    arrived = staged.outlines[kind]
    deletions = staged.deletions if kind is QUESTION else staged.deletions.clear()
    deletions = deletions.rename({"question_id": kind.id}).with_columns(deleted=True)
    held = staged.held.pop(kind).join(arrived, on=kind.id, how="semi")
    in_threads = commit.tables[kind.table].find("question_id", threads).select(held.columns)
    held = pl.concat([held, in_threads.join(held.lazy(), on=kind.id, how="anti").collect()])
    ids = pl.concat(posts[kind.id] for posts in (held, arrived, deletions))
    seen = sightings_of(kind, commit.tables["sightings"], ids)

    held, arrived, deletions, seen = _numbered(kind, held, arrived, deletions, seen)
    piles = _piles(staged, kind, arrived, pool)
    return [
        Round(held.filter(round=n), seen.filter(round=n), deletions.filter(round=n), piles[n])
        for n in sorted({*piles, *held["round"].unique(), *deletions["round"].unique()})
    ]


def _numbered(kind: PostKind, *frames: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each frame with a `round`, which is the same for all the rows of a post.

    Rounds follow categories, and time within each, so that a file is read or written only once.
    The first row of a post decides where it belongs.
    """
    rows = pl.concat((frame.lazy() for frame in frames), how="diagonal")
    # One number that orders by both: two categories' hashes lie further apart than any two times.
    category, seconds = pl.col("category").hash() // 4, pl.col(kind.time).dt.epoch("s")
    place = category.cast(pl.Int64) + seconds.fill_null(0)
    size = pl.col("size").fill_null(_STORED_ROW_BYTES)
    # Hashes are quicker to sort than ids, and two posts with one hash only share a round.
    hashes, places, sizes = rows.select(pl.col(kind.id).hash(), place, size).collect()
    ids, post_of = np.unique(hashes, return_inverse=True)
    first_rows = np.full(len(ids), len(hashes))
    np.minimum.at(first_rows, post_of, np.arange(len(hashes)))
    order, totals = np.argsort(places.to_numpy()[first_rows]), np.bincount(post_of, sizes)
    rounds = np.empty(len(ids), np.uint16)
    rounds[order] = totals[order].cumsum() // max(ROUND_BYTES, totals.sum() / _MOST_ROUNDS)
    start = 0
    for frame in frames:
        yield frame.with_columns(round=rounds[post_of[start : start + frame.height]])
        start += frame.height


def _piles(
    staged: Staged, kind: PostKind, outline: pl.DataFrame, pool: Executor
) -> dict[int, list[Kept]]:
    """The admitted versions, by round."""
    batches = staged.versions.pop(kind)
    labels = outline.select("position", "round", "seen_at", "batch", "deleted")
    if kind is ANSWER:
        labels = labels.with_columns(outline["category"])

    def split(chosen: pl.DataFrame) -> dict[int, Kept]:
        whole = batches.pop(chosen["batch"][0])
        (versions,) = staged.spool.read([whole])
        versions = versions[chosen["position"]].hstack(chosen.drop("position"))
        parts = versions.partition_by("round", as_dict=True, include_key=False)
        return {n: staged.spool.keep_part(part, whole) for (n,), part in parts.items()}

    piles = defaultdict(list)
    for parts in pool.map(split, labels.partition_by("batch")):
        for number, part in parts.items():
            piles[number].append(part)
    return piles
