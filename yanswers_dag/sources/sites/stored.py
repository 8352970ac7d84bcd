"""Sets the questions that a home already holds against the site."""

import logging
from datetime import UTC, datetime, timedelta

import polars as pl

from yanswers_dag.sources.sites.site import Site
from yanswers_dag.sources.sites.thread import Thread
from yanswers_dag.sources.sites.watermarks import BEGINNING, DAY, Label, Span
from yanswers_dag.tables import Batch, conform_questions

log = logging.getLogger(__name__)

SAMPLE = 8
# A dump lacks a few of the site's questions, such as those restored or migrated since.
SHARE_THAT_MAKES_A_DUMP = 0.95


def is_same_community(site: Site, questions: pl.LazyFrame) -> bool:
    """Whether the site has any of a sample of these questions, under the same id."""
    numbered = questions.filter(pl.col("question_id").str.contains("^[0-9]{1,9}$"))
    by_age = numbered.select("question_id", "asked_at", "title").sort("asked_at").collect()
    sample = by_age.gather_every(max(1, by_age.height // SAMPLE))
    for group in sample.iter_slices(site.threads_per_read):
        stored = {row[0]: row[1:] for row in group.iter_rows()}
        for question_id, thread in site.read(list(stored)).items():
            if not isinstance(thread, Thread):
                continue
            asked_at, title = stored[question_id]
            # An export may have lost the time's zone, and a title may have been edited.
            is_same_time = abs(thread.question.asked_at - asked_at) <= timedelta(seconds=2)
            if is_same_time or thread.question.title == title:
                return True
    return False


def span_of_dump(site: Site, questions: pl.LazyFrame) -> Span | None:
    """What need not be crawled, if these questions are a dump of the whole site."""
    # Later revisions may hold single posts from long after the dump.
    first = questions.filter(pl.col("revision") == pl.col("revision").min())
    end = first.select(pl.col("asked_at").max()).collect().item() - timedelta(seconds=DAY)
    stored = questions.filter(pl.col("asked_at") <= end).select(pl.len()).collect().item()
    on_site = site.questions_before(end.timestamp())
    if on_site is None or stored < SHARE_THAT_MAKES_A_DUMP * on_site:
        return None
    log.info("Carrying on from the dump, which is complete up to %s", end.date())
    return Span(BEGINNING, end.timestamp())


def relabelled(questions: pl.LazyFrame, changes: dict[Label, Label]) -> Batch:
    """The questions of categories that were renamed, restricted or opened, with their new label."""
    old_and_new = pl.LazyFrame(
        [(*old, *new) for old, new in changes.items()],
        ["category", "restricted", "new_name", "now_restricted"],
        orient="row",
    )
    changed = questions.join(old_and_new, on=["category", "restricted"]).with_columns(
        category="new_name", restricted="now_restricted"
    )
    return Batch(questions=conform_questions(changed.collect()), seen_at=datetime.now(UTC))
