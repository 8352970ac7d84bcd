"""Decides which of a source's posts may come in, and refuses another community."""

import math
from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl

from yanswers_dag.errors import YanswersError
from yanswers_dag.raw.collisions import colliding, refused_ids
from yanswers_dag.raw.merged import COLLIDING
from yanswers_dag.raw.source import Source
from yanswers_dag.raw.staging import Staged
from yanswers_dag.raw.versions import sightings_of
from yanswers_dag.store.commit import Commit
from yanswers_dag.store.keys import choose_categories
from yanswers_dag.store.schemas import ANSWER, KINDS, QUESTION, PostKind, among

# A site that the home already follows is not refused over a few posts that its staff rewrote.
_REWRITTEN_BY_STAFF = 5


def admit(commit: Commit, staged: Staged) -> None:
    """Narrows the outlines to the posts that are to be merged."""
    source, outlines = staged.source, staged.outlines
    stored = {
        kind: commit.tables[kind.table]
        .find(kind.id, outlines[kind][kind.id])
        .select(kind.id, kind.time, kind.author, kind.subject, "category", "file")
        .collect()
        for kind in KINDS
    }
    for kind in KINDS:  # To delete a post that the home does not hold is to do nothing.
        if outlines[kind]["deleted"].any():
            is_held = among(kind.id, stored[kind][kind.id])
            outlines[kind] = outlines[kind].filter(~pl.col("deleted") | is_held)
    questions, answers = (
        _collisions(commit, source, kind, outlines[kind], stored[kind]) for kind in KINDS
    )
    arrived = sum(outline.height for outline in outlines.values())
    for kind in KINDS:
        outlines[kind] = outlines[kind].filter(~among("question_id", questions))
    outlines[ANSWER] = outlines[ANSWER].filter(~among("answer_id", answers))
    staged.skipped += Counter({COLLIDING: arrived - sum(o.height for o in outlines.values())})
    if source.categories is not None:
        _keep_chosen_categories(commit, staged)
    if source.correction:
        _date_correction(commit, staged)
    for kind in KINDS:
        staged.held[kind] = stored[kind].select(kind.id, kind.time, "category", "file")
        staged.outlines[kind] = staged.outlines[kind].drop(kind.author)


def _collisions(
    commit: Commit, source: Source, kind: PostKind, arrived: pl.DataFrame, stored: pl.DataFrame
) -> pl.Series:
    """The ids that stand for other posts than the stored ones. Raises if most shared ids do."""
    tolerated: float = _REWRITTEN_BY_STAFF if source.name in commit.manifest.sources else 0
    if source.posted:  # Nobody could take these posts back, so they must not block runs.
        tolerated = math.inf
    collisions = colliding(kind, arrived, stored)
    if collisions.height > max(tolerated, stored.height / 2):
        post = collisions.sort(kind.id).row(0, named=True)
        raise YanswersError(
            f"{source.name} is not the community that {commit.home.path} holds: "
            f"{collisions.height:,} of the {stored.height:,} {kind.id}s they share belong to "
            f"different posts. For instance, {post[kind.id]!r} is stored as "
            f"{_describe(kind, post, '_stored')}, but there it is {_describe(kind, post, '')}. "
            "Nothing was changed. Give each community its own --home."
        )
    return refused_ids(kind, collisions)


def _describe(kind: PostKind, post: dict, suffix: str) -> str:
    time, author, subject = (post[mark + suffix] for mark in (kind.time, kind.author, kind.subject))
    return f"({time:%Y-%m-%d %H:%M}, {kind.author} {author!r}, {kind.subject} {subject[:60]!r})"


def _keep_chosen_categories(commit: Commit, staged: Staged) -> None:
    """Keeps the threads that are in a chosen category, or have just left one."""
    source, arrived = staged.source, staged.outlines[QUESTION]
    names = {*arrived["category"].unique(), *commit.manifest.category_names}
    chosen = choose_categories(source.categories or (), names, must_exist=not source.live)
    table = commit.tables["questions"]
    stored = table.scan(table.paths(chosen)).select("question_id").collect().to_series()
    ids = pl.concat([stored, arrived.filter(pl.col("category").is_in(chosen))["question_id"]])
    for kind in KINDS:
        staged.outlines[kind] = staged.outlines[kind].filter(among("question_id", ids))


def _date_correction(commit: Commit, staged: Staged) -> None:
    """Makes the file just newer than the home, so that the next crawl or export overrules it."""
    sightings, seen_at = commit.tables["sightings"], pl.col("seen_at")
    times = [sightings.scan().select(seen_at.filter(seen_at <= datetime.now(UTC)).max()).collect()]
    for kind, outline in staged.outlines.items():
        seen = sightings_of(kind, sightings, outline[kind.id])
        times += [seen.select(seen_at), outline.select(seen_at)]
        staged.outlines[kind] = outline.filter(~among(kind.id, seen.filter("deleted")[kind.id]))
    newer = pl.concat(times).select(seen_at.max() + timedelta(microseconds=1)).item()
    dated = pl.lit(newer, staged.people.schema["seen_at"]).alias("seen_at")
    staged.outlines = {kind: rows.with_columns(dated) for kind, rows in staged.outlines.items()}
    staged.people = staged.people.with_columns(dated)
