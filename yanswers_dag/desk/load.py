"""How much of the answering the core does, now and over time."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from yanswers_dag.community.answers import CORE_DAYS
from yanswers_dag.index.core import answers_between, core_before
from yanswers_dag.index.post_index import PostIndex
from yanswers_dag.index.tokenised import DAY

PERIOD_DAYS, PERIODS = 30, 24


@dataclass(frozen=True)
class Period:
    ends_at: datetime
    answers: int
    answerers: int
    # The core as it stood when the period began, and its answers in the period.
    core: int
    by_core: int

    @property
    def core_share(self) -> float:
        return self.by_core / max(self.answers, 1)


@dataclass(frozen=True)
class Load:
    """Of the last 90 days."""

    answers: np.ndarray  # For each person of the index.
    core: np.ndarray  # Their rows, the busiest first.

    def answers_of(self, person: int) -> int:
        return int(self.answers[person]) if 0 <= person < len(self.answers) else 0


def load_at(index: PostIndex, now: float) -> Load:
    return Load(_counts(index, now, CORE_DAYS), core_before(index, now))


def periods_until(index: PostIndex, now: float) -> list[Period]:
    """Oldest first, from the first period that had a core to begin with."""
    periods: list[Period] = []
    for end in (now - PERIOD_DAYS * DAY * np.arange(PERIODS)[::-1]).tolist():
        core, counts = core_before(index, end - PERIOD_DAYS * DAY), _counts(index, end, PERIOD_DAYS)
        if len(core) or periods:
            sizes = counts.sum(), np.count_nonzero(counts), len(core), counts[core].sum()
            periods.append(Period(datetime.fromtimestamp(end, UTC), *map(int, sizes)))
    return periods


def _counts(index: PostIndex, until: float, days: int) -> np.ndarray:
    authors = index.answers.store["author"][answers_between(index, until - days * DAY, until)]
    return np.bincount(authors, minlength=index.people.size)
