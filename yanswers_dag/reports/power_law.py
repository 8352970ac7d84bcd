"""Fits a discrete power law to counts, by the method of Clauset, Shalizi and Newman (2009)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import zeta

EXPONENTS = np.arange(1.05, 6.0, 0.01)
FEWEST_IN_TAIL = 10
MOST_STARTS = 16
RESAMPLES = 200


@dataclass(frozen=True)
class PowerLaw:
    """From `start` up, the chance of a count is in proportion to `count ** -exponent`."""

    exponent: float
    start: int
    tail: int
    # The share of samples drawn from this very law that it fits as badly as it fits the data.
    p_value: float

    def share_at_least(self, counts: ArrayLike) -> np.ndarray:
        return _share_at_least(counts, self.exponent, self.start)


def fit_power_law(counts: ArrayLike) -> PowerLaw | None:
    """None when the counts above zero are too few, or too alike, to show any shape."""
    data = np.sort(np.asarray(counts, dtype=float))
    data = data[data > 0]
    if len(data) < FEWEST_IN_TAIL or len(np.unique(data)) < 3:
        return None
    # A tail must hold at least three different counts, or any law would fit it.
    last_start = min(data[-FEWEST_IN_TAIL], np.unique(data)[-3])
    steps = np.geomspace(data[0], last_start, MOST_STARTS).round()
    starts = np.unique(data[np.searchsorted(data, steps)])
    log_norms = np.log(zeta(EXPONENTS, starts[:, None]))
    distance, exponent, start = _closest_fit(data, starts, log_norms)

    head = data[data < start]
    # Every whole number up to about a thousand, and steps of 0.1% from there.
    support = np.unique(np.geomspace(start, start * 1e9, 20_000).round())
    share_below = 1 - _share_at_least(support, exponent, start)
    random = np.random.default_rng(0)
    as_bad = 0
    for in_head in random.binomial(len(data), len(head) / len(data), RESAMPLES):
        drawn = np.searchsorted(share_below, random.random(len(data) - in_head), "right") - 1
        sample = np.sort(np.concatenate([random.choice(head, in_head), support[drawn]]))
        as_bad += _closest_fit(sample, starts, log_norms)[0] >= distance
    return PowerLaw(exponent, start, len(data) - len(head), as_bad / RESAMPLES)


def _share_at_least(counts: ArrayLike, exponent: float, start: float) -> np.ndarray:
    return zeta(exponent, counts) / zeta(exponent, start)


def _closest_fit(
    data: np.ndarray, starts: np.ndarray, log_norms: np.ndarray
) -> tuple[float, float, int]:
    """The Kolmogorov-Smirnov distance, likeliest exponent and start of the best-fitting tail."""
    values, below, repeats = np.unique(data, return_index=True, return_counts=True)
    at_least = len(data) - below
    tails = len(data) - np.searchsorted(data, starts)
    usable = tails >= FEWEST_IN_TAIL
    starts, log_norms, tails = starts[usable, None], log_norms[usable], tails[usable, None]
    # From here on, a row is a start and a column is a value.
    in_tail = values >= starts
    mean_logs = (in_tail @ (repeats * np.log(values)))[:, None] / tails
    exponents = EXPONENTS[np.argmax(-log_norms - EXPONENTS * mean_logs, axis=1), None]
    norms = zeta(exponents, starts)
    expected = zeta(exponents, values) / norms
    expected_above = expected - values**-exponents / norms
    misses = np.maximum(
        abs(at_least / tails - expected), abs((at_least - repeats) / tails - expected_above)
    )
    distances = (misses * in_tail).max(axis=1)
    best = distances.argmin()
    return float(distances[best]), float(exponents[best, 0]), int(starts[best, 0])
