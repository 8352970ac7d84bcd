"""Cuts the posts that a merge concerns into rounds, each of which fits in memory."""

from collections import defaultdict
from collections.abc import Callable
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
# A guess, for a stored post with its sighting. It steers only how the work is cut up.
_STORED_POST_BYTES = 600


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
    held = _held(commit, staged, kind, threads)
    numbered = _numbering(kind, [held, arrived, deletions])
    ids = pl.concat(posts[kind.id] for posts in (held, arrived, deletions))
    held, deletions = numbered(held.select(kind.id, "file")), numbered(deletions)
    seen = numbered(sightings_of(kind, commit.tables["sightings"], ids))
    piles = _piles(staged, kind, numbered(arrived), pool)
    return [
        Round(held.filter(round=n), seen.filter(round=n), deletions.filter(round=n), piles[n])
        for n in sorted({*piles, *held["round"].unique(), *deletions["round"].unique()})
    ]


def _held(commit: Commit, staged: Staged, kind: PostKind, threads: pl.Series) -> pl.DataFrame:
    """The stored posts that were admitted again or are in these threads, each once."""
    again = staged.held.pop(kind)
    if again.height:  # Even a join with nothing would first hash every id that arrived.
        again = again.join(staged.outlines[kind].select(kind.id), on=kind.id, how="semi")
    if threads.is_empty():
        return again
    others = commit.tables[kind.table].find("question_id", threads).select(again.columns)
    return pl.concat([again, others.join(again.lazy(), on=kind.id, how="anti").collect()])


def _numbering(
    kind: PostKind, frames: list[pl.DataFrame]
) -> Callable[[pl.DataFrame], pl.DataFrame]:
    """A function that adds the `round` to any rows with the ids of these posts.

    Rounds follow categories, and time within each, so that a file is read or written only once.
    The first row of a post decides where it belongs.
    """
    rows = pl.concat((frame.lazy() for frame in frames), how="diagonal")
    # One number that orders by both: two categories' hashes lie further apart than any two times.
    category, seconds = pl.col("category").hash() // 4, pl.col(kind.time).dt.epoch("s")
    place = category.cast(pl.Int64) + seconds.fill_null(0)
    size = pl.col("size").fill_null(_STORED_POST_BYTES)
    # Hashes are quicker to sort than ids, and two posts with one hash only share a round.
    columns = rows.select(pl.col(kind.id).hash(), place, size).collect()
    hashes, places, sizes = (column.to_numpy() for column in columns)
    by_id = np.argsort(hashes)
    ids = hashes[by_id]
    starts = np.flatnonzero(np.r_[len(ids) > 0, ids[1:] != ids[:-1]])
    ids, totals = ids[starts], np.add.reduceat(sizes[by_id], starts)
    order = np.argsort(places[np.minimum.reduceat(by_id, starts)])
    rounds = np.empty(len(ids), np.uint16)
    rounds[order] = totals[order].cumsum() // max(ROUND_BYTES, totals.sum() // _MOST_ROUNDS)

    def numbered(posts: pl.DataFrame) -> pl.DataFrame:
        wanted = posts[kind.id].hash().to_numpy()
        # In order, the search reads `ids` from front to back, which is many times quicker.
        order, found = np.argsort(wanted), np.empty(len(wanted), np.uint16)
        found[order] = rounds[ids.searchsorted(wanted[order])]
        return posts.with_columns(round=found)

    return numbered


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
