"""Whether a person is likely to be around: how lately, how often and at what hours they post."""

import numpy as np

from yanswers_dag.features.history import Histories
from yanswers_dag.index.columns import Columns
from yanswers_dag.index.kernel import subkernel

MINUTE = 1 / 1440
NEVER = 3000.0
# All in days.
SCALES = np.array([0.02, 0.1, 0.5, 2, 7, 30, 120], np.float32)
VISIT_SCALES = np.array([2, 10, 60], np.float32)
HOUR_SCALES = np.array([0.02, 0.06, 0.2], np.float32)
VISIT_GAP = 0.125

ACTIVITY = Columns(
    answers=1.0,
    lately=(0.01,) * len(SCALES),
    visits=(0.01,) * len(VISIT_SCALES),
    since_answer=(MINUTE,) * 3,
    since_earlier_visit=MINUTE,
    span=1.0,
)
RHYTHM = Columns(
    hours_ahead=(0.002,) * len(HOUR_SCALES),
    hours_around=(0.002,) * len(HOUR_SCALES),
    hours_lately=0.002,
    hours_behind=0.002,
    this_weekday=0.01,
    this_time_of_week=0.01,
)


@subkernel
def fade(age: np.float32, scale: np.float32) -> np.float32:
    """1 when new and a half at `scale`, like a half-life, but it needs no exponential."""
    ratio = age / scale
    return np.float32(1) / (np.float32(1) + ratio * ratio)


@subkernel
def activity(past: Histories, out: np.ndarray) -> None:
    sizes, totals, ages = past.sizes, past.totals, past.ages
    for c in range(len(out)):
        row, size, age = out[c], sizes[c], ages[c]
        row.answers = totals[c]
        for s in range(len(SCALES)):
            total = np.float32(0)
            for i in range(size):
                total += fade(age[i], SCALES[s])
            row.lately[s] = total
        for s in range(len(VISIT_SCALES)):
            total = fade(age[0], VISIT_SCALES[s]) if size else np.float32(0)
            for i in range(1, size):
                total += fade(age[i], VISIT_SCALES[s]) * np.float32(
                    age[i] - age[i - 1] > np.float32(VISIT_GAP)
                )
            row.visits[s] = total
        for nth in range(3):
            row.since_answer[nth] = age[nth * nth] if size > nth * nth else NEVER
        earlier = 1
        while earlier < size and age[earlier] - age[earlier - 1] <= VISIT_GAP:
            earlier += 1
        row.since_earlier_visit = age[earlier] if earlier < size else NEVER
        row.span = age[size - 1] if size else 0.0


@subkernel
def rhythm(past: Histories, out: np.ndarray) -> None:
    """Shares of their answers near this time of day and week. Few answers count as no pattern."""
    one, sizes, ages = np.float32(1), past.sizes, past.ages
    weight, behind = np.empty(ages.shape[1], np.float32), np.empty(ages.shape[1], np.float32)
    for c in range(len(out)):
        row, size, age = out[c], sizes[c], ages[c]
        total = recent = lately = just_behind = weekday = time_of_week = np.float32(0)
        for i in range(size):
            # Today's answers tell that they are here now, not what their habits are.
            weight[i] = min(age[i] * np.float32(2), one) / (one + age[i] / np.float32(90))
            behind[i] = age[i] - np.floor(age[i])
            total += weight[i]
            fresh = weight[i] * fade(age[i], np.float32(10))
            recent += fresh
            lately += fresh * fade(min(behind[i], one - behind[i]), np.float32(0.06))
            just_behind += weight[i] * fade(behind[i], np.float32(0.06))
            week = age[i] / np.float32(7)
            week -= np.floor(week)
            weekday += weight[i] * fade(min(week, one - week), np.float32(0.06))
            time_of_week += weight[i] * fade(one - week, np.float32(0.06))
        for s in range(len(HOUR_SCALES)):
            ahead = around = np.float32(0)
            for i in range(size):
                ahead += weight[i] * fade(one - behind[i], HOUR_SCALES[s])
                around += weight[i] * fade(min(behind[i], one - behind[i]), HOUR_SCALES[s])
            row.hours_ahead[s] = (ahead + 3 * HOUR_SCALES[s]) / (total + 2)
            row.hours_around[s] = (around + 5 * HOUR_SCALES[s]) / (total + 2)
        row.hours_lately = (lately + 0.35) / (recent + 2)
        row.hours_behind = (just_behind + 0.18) / (total + 2)
        row.this_weekday = (weekday + 0.7) / (total + 4)
        row.this_time_of_week = (time_of_week + 0.36) / (total + 4)
