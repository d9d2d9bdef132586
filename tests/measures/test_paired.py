"""Paired intervals, against a plain bootstrap, a closed form and the sign test."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from oneout.measures.paired import Auc, Mean, adjusted_wald, measured_in_pairs


def gap_of(first, second, person):
    found = measured_in_pairs({"": [first, second]}, np.arange(len(person)), person)
    return found[""]["differences"][1]


def test_intervals_are_those_of_a_loop_that_resamples_people_with_all_their_rows():
    random = np.random.default_rng(0)
    person = random.permutation(np.repeat(np.arange(40), random.integers(1, 5, 40)))
    label = random.random(len(person)) < 0.5
    a, b = (np.round(label * k + random.normal(size=len(label)), 1) for k in (1, 2))
    state, gaps = np.random.RandomState(0), []
    for _ in range(2000):
        rows = np.concatenate([np.flatnonzero(person == p) for p in state.randint(40, size=40)])
        auc = roc_auc_score(label[rows], b[rows]) - roc_auc_score(label[rows], a[rows])
        gaps.append((auc, np.sqrt(np.mean(b[rows] ** 2)) - np.sqrt(np.mean(a[rows] ** 2))))
    of_auc, of_root = np.quantile(gaps, [0.025, 0.975], axis=0).T
    assert np.allclose(gap_of(Auc(a, label), Auc(b, label), person)["interval"], of_auc)
    roots = (Mean(each**2, 0, is_root=True) for each in (a, b))
    assert np.allclose(gap_of(*roots, person)["interval"], of_root)


def test_the_adjusted_interval_is_bonett_and_prices():
    up, down = 8 / 102, 3 / 102
    spread = 1.959964 * np.sqrt((up + down - (up - down) ** 2) / 102)
    found = adjusted_wald(np.repeat([1.0, -1.0, 0.0], [7, 2, 91]), np.arange(100), 1)
    assert np.allclose(found, [up - down - spread, up - down + spread])


@pytest.mark.parametrize("differ", range(8))
def test_a_few_people_are_a_clear_difference_only_where_the_sign_test_says_so(differ):
    gap = gap_of(Mean(np.zeros(200)), Mean(np.arange(200) < differ), np.arange(200))
    assert gap["clear"] == (differ > 0 and binomtest(differ, differ).pvalue < 0.05)
    assert gap["interval"][0] < gap["interval"][1]


def test_copies_of_a_persons_row_add_no_evidence():
    marks = np.arange(50) < 4
    once = gap_of(Mean(np.zeros(50)), Mean(marks), np.arange(50))
    often = gap_of(Mean(np.zeros(500)), Mean(marks.repeat(10)), np.arange(50).repeat(10))
    assert np.allclose(once["interval"], often["interval"])


def test_an_auc_of_one_class_or_nearly_has_no_interval():
    scores, person = np.linspace(0, 1, 50), np.arange(50)
    assert gap_of(Auc(scores, person < 0), Auc(-scores, person < 0), person) is None
    gap = gap_of(Auc(scores, person < 1), Auc(-scores, person < 1), person)
    assert gap == {"value": 1, "interval": None, "clear": False}
