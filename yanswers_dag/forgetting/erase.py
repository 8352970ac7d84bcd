"""The steps of `yanswers forget`. Each is safe to repeat, so a killed one is simply run again."""

import shutil

import polars as pl

from yanswers_dag.defs.history import erase_history
from yanswers_dag.defs.launch import refresh
from yanswers_dag.defs.runs import run_lock
from yanswers_dag.forgetting.files import erase_from_inbox, erase_from_people_file
from yanswers_dag.forgetting.person import Subject
from yanswers_dag.home import Home
from yanswers_dag.ingest.inbox import read_inbox
from yanswers_dag.ingest.sources import ingest
from yanswers_dag.invitations import record
from yanswers_dag.posts import Person
from yanswers_dag.raw.forgotten import Forgotten
from yanswers_dag.raw.journal import Journal
from yanswers_dag.raw.merge import merge_sources
from yanswers_dag.raw.source import Source
from yanswers_dag.store.atomic import drafts_of
from yanswers_dag.store.commit import committing
from yanswers_dag.store.raw import RawCrawl
from yanswers_dag.store.schemas import KINDS
from yanswers_dag.tables import Batch


def erase(home: Home, subject: Subject | None) -> list[str]:
    """Gives notes for the user. With no subject, it only clears away old copies again."""
    with run_lock(home):
        # The raw crawl comes last of what knows the person: it is how a second try finds them.
        notes = _erase_everywhere(home, subject) if subject else []
        with committing(home) as commit:
            commit.vacuum(retention_hours=0)
        _remove_builds(home)
        erase_history(home)
    refresh(home, {"raw_crawl": {"recrawl": False, "inbox": False}})
    if any(home.builds.glob("*.open")):
        notes.append(
            f"A program has the old {home.warehouse.name} open, so a copy of it remains. Close "
            f"that program, and then run: {home.command('run')}"
        )
    return notes


def _erase_everywhere(home: Home, subject: Subject) -> list[str]:
    notes = list(erase_from_people_file(home, subject))
    ids = [subject.user_id] if subject.user_id else []
    posts = {kind.id: subject.post_ids[kind] for kind in KINDS}
    Forgotten(home).add(user_id=ids, name=subject.names, **posts)
    # What waits in the inbox is merged first, without them, so that nobody else's posts are lost.
    read_inbox(home, 0, lambda path: ingest(home, [str(path)]))
    notes += erase_from_inbox(home, subject)
    for user_id in ids:
        record.forget(home, user_id)
    Journal(home).erase_forgotten()
    _erase_posts(home, subject)
    return notes


def _erase_posts(home: Home, subject: Subject) -> None:
    """Merges their posts again as a correction, which the list of the forgotten then blanks."""
    raw, forgotten = RawCrawl(home), Forgotten(home)
    batch = Batch.of(people=[Person(user_id=subject.user_id)] if subject.user_id else [])
    for kind, posts in zip(KINDS, (raw.questions(), raw.answers()), strict=True):
        author, columns = pl.col(kind.author), {kind.id, "question_id", kind.time, kind.author_name}
        # The list hashes each post that it is asked about, so it gets only the likely ones.
        is_signed = author.is_null() & pl.col(kind.author_name).is_not_null()
        is_known = pl.col(kind.id).is_in(subject.post_ids[kind]) | author.is_in(
            [subject.user_id or ""]
        )
        marks = posts.select(*columns, author).filter(is_signed | is_known).collect()
        theirs = marks.filter(forgotten.wrote(kind, marks))
        setattr(batch, kind.table, pl.concat([kind.schema.to_frame(), theirs], how="diagonal"))
    batch.lacks = frozenset(name for kind in KINDS for name in kind.schema)
    merge_sources(home, [Source([batch], posted=True, correction=True)])


def _remove_builds(home: Home) -> None:
    """All but locks, which others may wait on, and old tables that a user is still writing to."""
    copies = [home.warehouse.with_suffix(".unreadable"), *drafts_of(home.warehouse)]
    reports = [home.report, home.evaluation, *home.report.parent.glob(".*.draft")]
    for path in (*home.builds.iterdir(), *copies, *reports):
        if path.is_dir():
            shutil.rmtree(path)
        elif path.suffix not in (".lock", ".open"):
            path.unlink(missing_ok=True)
