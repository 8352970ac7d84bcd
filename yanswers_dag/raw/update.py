"""Folds a source's posts into the stored ones, a round at a time, and writes those that change."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import polars as pl

from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.raw.merged import ORPHAN, OUTDATED, REPEATED, Merged
from yanswers_dag.raw.people import names_on, update_people
from yanswers_dag.raw.rounds import Round, plan_rounds
from yanswers_dag.raw.staging import Staged, check_category_count
from yanswers_dag.raw.versions import STORED, as_posts, fold, stated_in, stored_versions
from yanswers_dag.store.commit import Commit
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.schemas import ANSWER, QUESTION, PostKind, among

# Much of a round runs on one core. More rounds at once would take more memory.
_ROUNDS_AT_ONCE = 2


class _Folded(NamedTuple):
    """What is left to do after a round."""

    counts: Merged
    # The key and `file` of the stored rows that must go.
    posts: pl.DataFrame
    sightings: pl.DataFrame


class Update:
    """Questions go first, since an answer is filed, moved and deleted with its question."""

    def __init__(self, commit: Commit, staged: Staged) -> None:
        self._commit, self._staged = commit, staged
        self._forgotten = Forgotten(commit.home, commit.manifest.made_up)
        self._changed: set[str | None] = set()
        # What the rounds gather: the names on posts, and the questions that moved or were deleted.
        self._names: list[pl.DataFrame] = []
        self._left: list[pl.DataFrame] = []

    def run(self) -> Merged:
        commit, staged = self._commit, self._staged
        names = {*commit.manifest.category_names, *staged.outlines[QUESTION]["category"].unique()}
        check_category_count(staged.source, len(names - {None}))
        merged = self._update(QUESTION, staged.deletions["question_id"])

        living = commit.tables["questions"].scan().select("question_id", "category").collect()
        self._file_answers(living)
        self._disturbed = self._disturbed_threads().join(living, on="question_id", how="left")
        merged += self._update(ANSWER, self._disturbed["question_id"])

        if update_people(commit, self._names, staged.people, self._forgotten) or self._changed:
            commit.mark_changed(self._changed)
        keys = {partition_key(name) for name in self._changed if name is not None}
        return merged + Merged(keys, skipped=staged.skipped)

    def _file_answers(self, questions: pl.DataFrame) -> None:
        """Gives each answer that arrived its question's category, and leaves out the orphans."""
        staged = self._staged
        answers = staged.outlines[ANSWER]
        filed = answers.select("question_id").join(
            questions, on="question_id", how="left", maintain_order="left"
        )
        answers = answers.drop("question_id").with_columns(filed["category"])
        is_orphan = answers["category"].is_null()
        staged.skipped[ORPHAN] += int((is_orphan & ~answers["deleted"]).sum())
        staged.outlines[ANSWER] = answers.filter(~is_orphan)

    def _update(self, kind: PostKind, threads: pl.Series) -> Merged:
        """Of the posts that arrived, and of those that are stored in these threads."""
        commit = self._commit
        with ThreadPoolExecutor(_ROUNDS_AT_ONCE) as pool:
            rounds = plan_rounds(commit, self._staged, kind, threads, pool)
            folded = list(pool.map(partial(self._fold_round, kind), rounds))
        if folded:
            self._changed |= commit.tables[kind.table].compact(pl.concat(f.posts for f in folded))
            commit.tables["sightings"].compact(pl.concat(f.sightings for f in folded))
        return sum((f.counts for f in folded), Merged())

    def _fold_round(self, kind: PostKind, posts: Round) -> _Folded:
        stored, seen, arrivals = posts.read(self._commit, self._staged, kind)
        arrivals = self._forgotten.erase(kind, arrivals, remember=True)
        versions = pl.concat([stored_versions(kind, stored, seen), arrivals], how="diagonal")
        latest = fold(kind, versions)
        skipped = Counter({OUTDATED: _overruled(kind, arrivals, latest)})
        if self._staged.source.stamp:  # Crawls and posters repeat a post whenever it changes.
            skipped[REPEATED] = arrivals.height - arrivals[kind.id].n_unique()
        if kind is ANSWER:
            latest = self._in_their_threads(latest)
        counts, gone = self._write(kind, stored, latest)
        self._names.append(names_on(kind, arrivals, stored, gone, latest))

        stated = pl.when("deleted").then(0).otherwise(stated_in(kind))
        now = latest.select(kind.sighting_key, "seen_at", stated=stated, deleted="deleted")
        seen = seen.with_columns(kind.sighting_key)
        self._commit.tables["sightings"].append(now.join(seen, on=now.columns, how="anti"))
        outdated = seen.join(now, on=now.columns, how="anti").select("post", "file")
        return _Folded(counts + Merged(skipped=skipped), gone.select(kind.id, "file"), outdated)

    def _write(
        self, kind: PostKind, stored: pl.DataFrame, latest: pl.DataFrame
    ) -> tuple[Merged, pl.DataFrame]:
        """Appends the posts that are new, changed or moved. Gives the stored rows that must go."""
        living = latest.filter(~pl.col("deleted"))
        posts = as_posts(kind, living)
        if kind is ANSWER:
            posts = posts.with_columns(living["category"])
        both = posts.join(stored, on=kind.id, how="left", suffix="_stored", maintain_order="left")
        both = both.with_columns(
            changed=pl.any_horizontal(_differs(name) for name in kind.schema if name != kind.id)
        )
        is_kept = ~pl.col("changed") & ~_differs("category")
        revision = pl.when("changed").then(self._commit.revision).otherwise("revision")
        written = both.filter(~is_kept).with_columns(revision=revision)
        table = self._commit.tables[kind.table]
        table.append(written.select(*table.schema).sort(kind.time, kind.id))

        if kind is QUESTION:
            moved = both.filter(pl.col("category") != pl.col("category_stored")).select(kind.id)
            self._left += [moved, latest.filter("deleted").select(kind.id, "seen_at", "batch")]
        new = both["file"].null_count()
        counts: dict = {
            f"new_{kind.table}": new,
            f"updated_{kind.table}": both["changed"].sum() - new,
            f"deleted_{kind.table}": stored.height - (both.height - new),
        }
        return Merged(**counts), stored.filter(~among(kind.id, both.filter(is_kept)[kind.id]))

    def _disturbed_threads(self) -> pl.DataFrame:
        """Those that were moved, deleted, or shown with all their answers, and when."""
        staged = self._staged
        shown = staged.outlines[QUESTION].filter(pl.col("batch").is_in(staged.whole_batches))
        threads = [shown.select("question_id", "seen_at", "batch"), *self._left]
        return (
            pl.concat(threads, how="diagonal")
            .sort("seen_at", "batch")
            .unique("question_id", keep="last")
            .select("question_id", whole_at="seen_at", whole_batch="batch", disturbed=True)
        )

    def _in_their_threads(self, answers: pl.DataFrame) -> pl.DataFrame:
        """An answer is deleted with its question, or if its thread was since shown without it."""
        seen_at, whole_at = pl.col("seen_at"), pl.col("whole_at")
        is_later_batch = (whole_at == seen_at) & (pl.col("whole_batch") > pl.col("batch"))
        is_missed = ((whole_at > seen_at) | is_later_batch).fill_null(False)
        category = pl.when("disturbed").then("category_now").otherwise("category")
        answers = answers.join(self._disturbed, on="question_id", how="left", suffix="_now")
        return answers.with_columns(
            category=category,
            deleted=pl.col("deleted") | is_missed | category.is_null(),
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
