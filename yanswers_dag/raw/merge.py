"""Merges sources into the raw crawl by id.

A source is first read to its end (`staging`). Then, under the lock, a few narrow columns decide
which of its posts come in (`admission`), and those are folded into the stored ones (`update`).
Memory holds those columns and one round of posts, never all the text.
"""

import logging
import shlex
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from yanswers_dag.errors import QuestionsMissing, YanswersError
from yanswers_dag.home import Home
from yanswers_dag.plurals import count
from yanswers_dag.raw.admission import admit
from yanswers_dag.raw.merged import ORPHAN, OUTDATED, Merged
from yanswers_dag.raw.source import Source
from yanswers_dag.raw.spool import Spool
from yanswers_dag.raw.staging import Staged, stage
from yanswers_dag.raw.update import Update
from yanswers_dag.store.commit import Commit, committing
from yanswers_dag.store.manifest import FileRead
from yanswers_dag.store.raw import check_format
from yanswers_dag.store.schemas import QUESTION
from yanswers_dag.tables import Batch

log = logging.getLogger(__name__)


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
        all_staged = [stage(source, spool) for source in sources]
        with committing(home) as commit:
            return sum((_apply(commit, staged) for staged in all_staged), Merged())


def _apply(commit: Commit, staged: Staged) -> Merged:
    source, manifest = staged.source, commit.manifest
    dropped = _settle_community(commit, staged)
    merged, is_usable = Merged(skipped=staged.skipped), False
    # Until the first real question comes, real ids must not reach made-up posts.
    if not staged.is_empty and (source.posted or source.made_up == manifest.made_up):
        admit(commit, staged)
        merged, is_usable = Update(commit, staged).run(), not staged.is_empty
    if source.stamp:
        if not is_usable and source.categories is None:
            raise _useless(source, merged)
        if outdated := merged.skipped[OUTDATED]:
            log.warning(
                "%s is older than the home, so its changes to %s were left out. If it corrects "
                "them, say so: %s",
                *(source.name, count(outdated, "post")),
                commit.home.command(
                    f"run --correction {shlex.quote(source.moves_to or source.name)}"
                ),
            )
        orphans_at = manifest.revision if merged.skipped[ORPHAN] else None
        manifest.files = {
            name: read for name, read in manifest.files.items() if Path(name).exists()
        }
        manifest.files[source.name] = FileRead(source.stamp, orphans_at)
    if source.live:  # A site that has moved takes the place of its old address.
        manifest.sources = [source.name]
    manifest.checkpoints.update(staged.checkpoints)
    return dropped + merged


def _useless(source: Source, merged: Merged) -> YanswersError:
    reasons = "".join(f" Skipped {rows:,}: {why}." for why, rows in merged.skipped.items())
    return (QuestionsMissing if merged.skipped[ORPHAN] else YanswersError)(
        f"{source.name} has no post that the home can use.{reasons} "
        "If answers are in a file of their own, name the folder that holds both files."
    )


def _settle_community(commit: Commit, staged: Staged) -> Merged:
    """Keeps made-up posts and real ones apart: the first real questions replace the demo."""
    source, manifest = staged.source, commit.manifest
    if source.posted or source.made_up == manifest.made_up or staged.outlines[QUESTION].is_empty():
        return Merged()
    if source.made_up and (manifest.categories or manifest.sources):
        raise YanswersError(
            f"{commit.home.path} holds a real community, and the demo is made up. "
            "Give the demo its own --home."
        )
    dropped = set(manifest.categories)
    for table in commit.tables.values():
        table.files.clear()
    manifest.made_up, manifest.categories = source.made_up, {}
    manifest.files, manifest.community = {}, ""
    if not source.made_up:
        manifest.demo_ended_at = time.time()
    return Merged(dropped)
