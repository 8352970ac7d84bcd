import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.stats import zipf

from yanswers_dag.reports.power_law import PowerLaw, fit_power_law
from yanswers_dag.reports.sections.answering import verdict


@pytest.mark.parametrize("exponent", [1.6, 2.5])
def test_recovers_the_exponent_of_a_true_power_law(exponent):
    law = fit_power_law(np.random.default_rng(1).zipf(exponent, 2000))
    assert law.exponent == pytest.approx(exponent, abs=0.1)
    assert verdict(law).startswith("Plausibly")


def test_the_exponent_is_the_one_that_scipy_finds_likeliest():
    counts = np.random.default_rng(2).zipf(2.0, 500)
    law = fit_power_law(counts)
    tail = counts[counts >= law.start]

    def unlikelihood(exponent):
        return -(zipf.logpmf(tail, exponent) - zipf.logsf(law.start - 1, exponent)).sum()

    assert law.tail == len(tail)
    assert law.exponent == pytest.approx(minimize_scalar(unlikelihood, bounds=(1.1, 6)).x, abs=0.01)


def test_rules_out_counts_that_are_spread_evenly():
    law = fit_power_law(np.random.default_rng(3).integers(1, 200, 600))
    assert verdict(law).startswith("No.")


def test_a_short_tail_proves_nothing():
    assert verdict(PowerLaw(2.0, start=3, tail=12, p_value=0.9)).startswith("Too few to tell")


@pytest.mark.parametrize("counts", [[], [0] * 50, [1, 2, 3, 9], [4] * 50, [1, 2] * 25])
def test_declines_counts_with_no_shape(counts):
    assert fit_power_law(counts) is None
