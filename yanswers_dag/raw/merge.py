"""Merges sources into the raw crawl by id.

A source is first read to its end (`delivery`). Then, under the lock (`commit`), its effect is
worked out from a few narrow columns (`admission`, `plan`), and only the parts that change are
written again (`rewrite`). Memory holds those columns and one round of posts, never all the text.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from yanswers_dag.errors import YanswersError
from yanswers_dag.home import Home
from yanswers_dag.raw.commit import Commit, committing
from yanswers_dag.raw.delivery import Delivery, receive
from yanswers_dag.raw.merged import Merged
from yanswers_dag.raw.plan import ORPHAN, make_plan
from yanswers_dag.raw.rewrite import rewrite
from yanswers_dag.raw.source import Source
from yanswers_dag.raw.spool import Spool
from yanswers_dag.store.keys import partition_key
from yanswers_dag.store.layout import QUESTION
from yanswers_dag.store.manifest import FileRead, Manifest
from yanswers_dag.store.raw import check_format
from yanswers_dag.tables import Batch


def merge(
    home: Home,
    batches: Iterable[Batch],
    *,
    made_up: bool = False,
    categories: Sequence[str] | None = None,
    remember: str | None = None,
) -> Merged:
    """Stores the batches and their checkpoints in one commit. `remember` names a live source."""
    source = Source(batches, remember or Source.name, made_up, categories, live=bool(remember))
    return merge_sources(home, [source])


def merge_sources(home: Home, sources: Sequence[Source]) -> Merged:
    """One commit for them all: if any is refused, none is stored."""
    check_format(home)
    with closing(Spool(home.path)) as spool:
        deliveries = [receive(source, spool) for source in sources]
        with committing(home) as commit:
            return sum((_apply(commit, delivery, spool) for delivery in deliveries), Merged())


def _apply(commit: Commit, delivery: Delivery, spool: Spool) -> Merged:
    source, manifest = delivery.source, commit.manifest
    dropped = _settle_community(commit, delivery)
    merged, is_usable = Merged(skipped=delivery.skipped), False
    # Until the first real question comes, real ids must not reach made-up posts.
    if not delivery.is_empty and (source.posted or source.made_up == manifest.made_up):
        plan = make_plan(commit, delivery)
        merged, is_usable = rewrite(commit, plan, delivery, spool), plan.is_usable
    if source.stamp:
        if not is_usable and source.categories is None:
            raise _useless(source, merged)
        revision = commit.revision if merged.changed else manifest.revision
        orphans_at = revision if merged.skipped[ORPHAN] else None
        manifest.files = {
            name: read for name, read in manifest.files.items() if Path(name).exists()
        }
        manifest.files[source.name] = FileRead(source.stamp, orphans_at)
    if source.live:  # A site that has moved takes the place of its old address.
        manifest.sources = [source.name]
    manifest.checkpoints.update(delivery.checkpoints)
    return dropped + merged


def _useless(source: Source, merged: Merged) -> YanswersError:
    reasons = "".join(f" Skipped {count:,}: {why}." for why, count in merged.skipped.items())
    return YanswersError(
        f"{source.name} has no post that the home can use.{reasons} "
        "If answers are in a file of their own, name the folder that holds both files."
    )


def _settle_community(commit: Commit, delivery: Delivery) -> Merged:
    """Keeps made-up posts and real ones apart: the first real questions replace the demo."""
    source, manifest = delivery.source, commit.manifest
    if (
        source.posted
        or source.made_up == manifest.made_up
        or delivery.outlines[QUESTION].is_empty()
    ):
        return Merged()
    if source.made_up and (manifest.parts or manifest.sources):
        raise YanswersError(
            f"{commit.home.path} holds a real community, and the demo is made up. "
            "Give the demo its own --home."
        )
    dropped = {partition_key(part.category) for part in manifest.parts.values()}
    manifest.made_up, manifest.parts, manifest.index = source.made_up, {}, Manifest().index
    manifest.files, manifest.community = {}, ""
    if not source.made_up:
        manifest.demo_ended_at = time.time()
    return Merged(dropped)
