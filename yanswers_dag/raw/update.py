"""Folds a source's posts into the stored ones, a round at a time, and writes those that change."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.raw.merged import ORPHAN, OUTDATED, REPEATED, Merged
from yanswers_dag.raw.people import names_on, update_people
from yanswers_dag.raw.spool import Kept, Spool
from yanswers_dag.raw.staging import Staged, check_category_count
from yanswers_dag.raw.versions import (
    STORED,
    as_posts,
    fold,
    sightings_of,
    stated_in,
    stored_versions,
)
from yanswers_dag.store.commit import Commit
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.schemas import ANSWER, QUESTION, PostKind, among

ROUND_BYTES = 64 << 20
# For a stored post that the source does not repeat. It steers only how the work is cut up.
_STORED_POST_BYTES = 1000


class Update:
    """Questions go first, since an answer is filed, moved and deleted with its question."""

    def __init__(self, commit: Commit, staged: Staged, spool: Spool) -> None:
        self._commit, self._staged, self._spool = commit, staged, spool
        self._forgotten = Forgotten(commit.home, commit.manifest.made_up)
        self._counts, self._skipped = Counter[str](), staged.skipped
        self._changed: set[str | None] = set()
        # What the rounds gather: the names on posts, and the questions that moved or were deleted.
        self._names: list[pl.DataFrame] = []
        self._left: list[pl.DataFrame] = []

    def run(self) -> Merged:
        commit, staged = self._commit, self._staged
        names = {category.name for category in commit.manifest.categories.values()}
        names.update(staged.outlines[QUESTION]["category"].drop_nulls().unique())
        check_category_count(staged.source, len(names))
        self._update(QUESTION, staged.deletions["question_id"])

        self._threads = self._read_threads()
        arrived = staged.outlines[ANSWER]
        living = self._threads.select("question_id", "category").drop_nulls()
        staged.outlines[ANSWER] = arrived.join(living, on="question_id", maintain_order="left")
        orphans = arrived.filter(~pl.col("deleted")).join(living, on="question_id", how="anti")
        self._skipped[ORPHAN] += orphans.height
        self._update(ANSWER, self._threads.filter("disturbed")["question_id"])

        if update_people(commit, self._names, staged.people, self._forgotten) or self._changed:
            commit.mark_changed(self._changed)
        keys = {partition_key(name) for name in self._changed if name is not None}
        return Merged(keys, **self._counts, skipped=+self._skipped)

    def _update(self, kind: PostKind, threads: pl.Series) -> None:
        """Of the posts that arrived, and of those that are stored in these threads."""
        table, arrived = self._commit.tables[kind.table], self._staged.outlines[kind]
        if self._staged.source.stamp:  # Crawls and posters repeat a post whenever it changes.
            self._skipped[REPEATED] += arrived.height - arrived[kind.id].n_unique()
        sightings, superseded, outdated = self._commit.tables["sightings"], [], []
        for stored, seen, arrivals in self._rounds(kind, threads):
            versions = pl.concat([stored_versions(kind, stored, seen), arrivals], how="diagonal")
            latest = fold(kind, versions)
            self._skipped[OUTDATED] += _overruled(kind, arrivals, latest)
            if kind is ANSWER:
                latest = self._in_their_threads(latest)
            gone = self._write(kind, stored, latest)
            superseded.append(gone.select(kind.id, "file"))
            self._names.append(names_on(kind, arrivals, stored, gone))
            stated = pl.when("deleted").then(0).otherwise(stated_in(kind))
            now = latest.select(kind.sighting_key, "seen_at", stated=stated, deleted="deleted")
            sightings.append(now.join(seen, on=now.columns, how="anti"))
            outdated.append(seen.join(now, on=now.columns, how="anti").select("post", "file"))
        if superseded:
            self._changed |= table.compact(pl.concat(superseded))
            sightings.compact(pl.concat(outdated))

    def _rounds(
        self, kind: PostKind, threads: pl.Series
    ) -> Iterator[tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]]:
        """Stored posts, their sightings and arrived versions, in pieces that fit in memory."""
        staged, table = self._staged, self._commit.tables[kind.table]
        arrived = staged.outlines[kind]
        deletions = staged.deletions if kind is QUESTION else staged.deletions.clear()
        deletions = deletions.rename({"question_id": kind.id}).with_columns(deleted=True)
        columns = kind.id, kind.time, "category"
        concerned = table.find(kind.id, arrived[kind.id]), table.find("question_id", threads)
        held = pl.concat(rows.select(*columns, "file") for rows in concerned).collect()
        posts = [arrived.select(*columns, "size"), held.select(columns), deletions.select(kind.id)]
        sizes = pl.col("size").fill_null(_STORED_POST_BYTES)
        rounds = (
            pl.concat(posts, how="diagonal")
            .unique(kind.id, keep="first")
            .sort(pl.col("category").hash(), kind.time)
            .select(kind.id, round=sizes.cum_sum() // ROUND_BYTES)
        )
        piles = self._piles(kind, rounds)
        held = (
            held.select(kind.id, "file").join(rounds, on=kind.id).select("file", "round").unique()
        )
        seen = sightings_of(kind, self._commit.tables["sightings"], rounds[kind.id])
        seen = seen.join(rounds, on=kind.id)
        for number in rounds["round"].unique(maintain_order=True):
            ids = rounds.filter(round=number)[kind.id]
            versions = [kind.schema.to_frame(), deletions.filter(among(kind.id, ids))]
            versions += [kept() for kept in piles[number]]
            arrivals = pl.concat(versions, how="diagonal")
            arrivals = self._forgotten.erase(kind, arrivals, remember=True)
            stored = table.find(kind.id, ids, held.filter(round=number)["file"]).collect()
            yield stored, seen.filter(round=number), arrivals

    def _piles(self, kind: PostKind, rounds: pl.DataFrame) -> dict[int, list[Kept]]:
        """The admitted versions, by round."""
        labels = self._staged.outlines[kind].select(
            kind.id, "position", "seen_at", "batch", "deleted"
        )
        labels = labels.join(rounds, on=kind.id).drop(kind.id).sort("position")
        piles, start = defaultdict(list), 0
        for kept in self._staged.versions[kind]:
            versions = kept()
            chosen = labels.filter(
                pl.col("position").is_between(start, start + versions.height - 1)
            )
            labelled = versions[chosen["position"] - start].hstack(chosen.drop("position"))
            for (number,), pile in labelled.partition_by("round", as_dict=True).items():
                piles[number].append(self._spool.keep(pile.drop("round")))
            start += versions.height
        return piles

    def _write(self, kind: PostKind, stored: pl.DataFrame, latest: pl.DataFrame) -> pl.DataFrame:
        """Appends the posts that are new, changed or moved. Gives the stored rows that must go."""
        living = latest.filter(~pl.col("deleted"))
        posts = as_posts(kind, living)
        if kind is ANSWER:
            posts = posts.with_columns(living["category"])
        both = posts.join(stored, on=kind.id, how="left", suffix="_stored", maintain_order="left")
        both = both.with_columns(
            changed=pl.any_horizontal(_differs(name) for name in kind.schema if name != kind.id)
        )
        kept = both.filter(~pl.col("changed"), ~_differs("category"))[kind.id]
        revision = pl.when("changed").then(self._commit.revision).otherwise("revision")
        written = both.filter(~among(kind.id, kept)).with_columns(revision=revision)
        self._commit.tables[kind.table].append(written.sort(kind.time, kind.id))

        new = both["file"].null_count()
        self._counts[f"new_{kind.table}"] += new
        self._counts[f"updated_{kind.table}"] += int(both["changed"].sum()) - new
        self._counts[f"deleted_{kind.table}"] += stored.height - (both.height - new)
        if kind is QUESTION:
            moved = both.filter(pl.col("category") != pl.col("category_stored")).select(kind.id)
            self._left += [moved, latest.filter("deleted").select(kind.id, "seen_at", "batch")]
        return stored.filter(~among(kind.id, kept))

    def _read_threads(self) -> pl.DataFrame:
        """Each question's category, null if it is deleted, and when all its answers were shown."""
        shown = self._staged.outlines[QUESTION].filter(
            pl.col("batch").is_in(self._staged.whole_batches)
        )
        disturbed = (
            pl.concat(
                [shown.select("question_id", "seen_at", "batch"), *self._left], how="diagonal"
            )
            .sort("seen_at", "batch")
            .unique("question_id", keep="last")
            .select("question_id", whole_at="seen_at", whole_batch="batch", disturbed=True)
        )
        stored = self._commit.tables["questions"].scan().select("question_id", "category").collect()
        return stored.join(disturbed, on="question_id", how="full", coalesce=True)

    def _in_their_threads(self, answers: pl.DataFrame) -> pl.DataFrame:
        """An answer is deleted with its question, or if its thread was since shown without it."""
        seen_at, whole_at = pl.col("seen_at"), pl.col("whole_at")
        is_later_batch = (whole_at == seen_at) & (pl.col("whole_batch") > pl.col("batch"))
        is_missed = ((whole_at > seen_at) | is_later_batch).fill_null(False)
        return answers.join(self._threads, on="question_id", how="left").with_columns(
            deleted=pl.col("deleted") | is_missed | pl.col("category").is_null(),
            seen_at=pl.max_horizontal(seen_at, whole_at),
        )


def _differs(column: str) -> pl.Expr:
    return pl.col(column).ne_missing(pl.col(f"{column}_stored"))


def _overruled(kind: PostKind, arrivals: pl.DataFrame, latest: pl.DataFrame) -> int:
    """How many posts would have changed, had their stored version not been the newer one."""
    newer = latest.filter(pl.col("batch") == STORED, ~pl.col("deleted"))
    both = arrivals.join(newer, on=kind.id, suffix="_stored")
    says_otherwise = (pl.col(n).is_not_null() & _differs(n) for n in kind.schema if n != kind.id)
    return both.filter(pl.any_horizontal(says_otherwise))[kind.id].n_unique()
