"""Sets the questions that a home already holds against the site."""

import logging
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

import polars as pl

from yanswers_dag.sources.sites.crawl.watermarks import BEGINNING, DAY, Label, Recent, Span
from yanswers_dag.sources.sites.site import THREAD_ID, WHOLE_SITE, Site
from yanswers_dag.sources.thread import WholeThread
from yanswers_dag.tables import QUESTIONS, Batch, conform_questions

log = logging.getLogger(__name__)

SAMPLE = 8
# A dump lacks a few of the site's questions, such as those restored or migrated since.
SHARE_THAT_MAKES_A_DUMP = 0.95
# Multiples of it spread any run of ids evenly between 0 and 1.
GOLDEN_RATIO = 0.6180339887498949

_ID = pl.col("question_id")
_IS_NUMBERED = _ID.str.contains(f"^{THREAD_ID}$")


class StoredQuestions:
    """Those that the site could have, as they were when the crawl began."""

    def __init__(self, questions: pl.LazyFrame, category_ids: dict[str, str]) -> None:
        """`category_ids` are by name."""
        self._category_ids = category_ids
        columns = ("question_id", pl.col("asked_at").dt.epoch("s"), "category", "restricted")
        self._questions = questions.filter(_IS_NUMBERED).select(columns).collect()

    def __len__(self) -> int:
        return self._questions.height

    def label(self, question_id: str) -> Label | None:
        found = self._questions.filter(question_id=question_id).select("category", "restricted")
        return Label(*found.row(0)) if found.height else None

    def with_ids(self, ids: Collection[str]) -> dict[str, Recent]:
        return self._unread(_ID.is_in(list(ids)))

    def asked_since(self, moment: float) -> dict[str, Recent]:
        return self._unread(pl.col("asked_at") >= moment)

    def turns(self, start: float, end: float, period: float) -> dict[str, float]:
        """The questions whose turn comes between these times, and when, the earliest first."""
        phase = (_ID.cast(pl.Float64) * GOLDEN_RATIO % 1) * period
        turns = self._questions.select(_ID, turn=start + (phase - start) % period)
        return dict(turns.filter(pl.col("turn") < end).sort("turn").rows())

    def _unread(self, condition: pl.Expr) -> dict[str, Recent]:
        return {
            question_id: Recent(self._category_ids.get(category, WHOLE_SITE.id), asked_at, "", 0)
            for question_id, asked_at, category, _ in self._questions.filter(condition).rows()
        }


def is_same_community(site: Site, questions: pl.LazyFrame) -> bool:
    """Whether the site has any of a sample of these questions, under the same id."""
    numbered = questions.filter(_IS_NUMBERED)
    by_age = numbered.select("question_id", "asked_at", "title").sort("asked_at").collect()
    sample = by_age.gather_every(max(1, by_age.height // SAMPLE))
    for group in sample.iter_slices(site.threads_per_read):
        stored = {row[0]: row[1:] for row in group.iter_rows()}
        for question_id, thread in site.read(list(stored)).items():
            if not isinstance(thread, WholeThread):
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
    return _labels_of(changed)


def restricted(questions: pl.LazyFrame, ids: Collection[str]) -> Batch:
    """These questions, marked so that they are kept but neither shown nor sent."""
    found = questions.filter(_ID.is_in(list(ids)), ~pl.col("restricted"))
    return _labels_of(found.with_columns(restricted=True))


def _labels_of(questions: pl.LazyFrame) -> Batch:
    """A batch that says nothing else of these questions, since they were not read again."""
    said = ("question_id", "asked_at", "category", "restricted")
    return Batch(
        questions=conform_questions(questions.select(said).collect()),
        lacks=frozenset(QUESTIONS).difference(said),
        seen_at=datetime.now(UTC),
    )
