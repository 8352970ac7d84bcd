import numpy as np
import pytest

from yanswers_dag.evaluation import calibration, measures
from yanswers_dag.models.ranker import Ranking

RANKS = np.array([1, 7, 4, np.inf, 60])
LISTS = np.array([0, 0, 1, 1, 2])


def test_measures_match_an_example_worked_out_by_hand():
    scores = measures.compared({"m": RANKS}, LISTS, "m")["m"]
    assert {name: score["mean"] for name, score in scores.items()} == pytest.approx(
        {
            "P@1": 1 / 3,
            "MRR": (1 + 1 / 4) / 3,
            "hit@5": 2 / 3,
            "P@5": 2 / 15,
            "P@10": 3 / 30,
            "R@5": 1 / 3,
            "R@10": 1.5 / 3,
            "R@50": 1.5 / 3,
            "nDCG@10": (1 + 1 / 3 + 1 / np.log2(5)) / (1 + 1 / np.log2(3)) / 3,
            "MAP": ((1 + 2 / 7) / 2 + 1 / 4 / 2) / 3,
        }
    )
    assert measures.recall_by_pool(RANKS, LISTS, 60)[[0, 3, 6, 59]] == pytest.approx(
        [1 / 6, 2 / 6, 3 / 6, 5 / 6]
    )


def test_an_interval_has_the_width_that_theory_gives():
    score = measures.compared({"m": np.arange(2500) % 2 + 1.0}, np.arange(2500), "m")["m"]["P@1"]
    assert (score["low"], score["high"]) == pytest.approx((0.48, 0.52), abs=0.004)


def test_calibration_counts_who_answered_in_each_band_and_pool():
    rankings = [Ranking(np.arange(2), np.array([0.4, 0.25]), np.array([0.4, 0.6]))] * 4
    ranks, lists = np.array([1, 2, 1, 2, np.inf]), np.array([0, 0, 1, 2, 3])
    assert calibration.of_people(rankings, ranks, lists) == [
        {"predicted": 0.25, "observed": 0.5, "count": 4},
        {"predicted": 0.4, "observed": 0.5, "count": 4},
    ]
    assert calibration.of_pools(rankings, ranks, lists) == [
        {"chance": 0.3, "offered": 1, "mean_pool": 1, "promised": 0.4, "held": 0.5},
        {"chance": 0.5, "offered": 1, "mean_pool": 2, "promised": 0.6, "held": 0.75},
    ]
