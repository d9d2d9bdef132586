"""The two halves of the paper's Figure 3."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import oneout

from three_points import ThreePoints

PLAIN = {"controls": False, "reference": False, "workers": 1}


def test_a_loo_stable_rule_can_flip_everyone():
    X, y = np.arange(3)[:, None], [0, 0, 1]
    summary = oneout.audit(ThreePoints(), X, y, X, y, "all", **PLAIN).summary
    assert (summary["loo_stability"], summary["luf"]) == (0, {"all": 1, "train": 1, "test": 1})


def test_the_nearest_neighbour_on_two_far_discs_flips_nobody():
    random, y = np.random.default_rng(0), np.arange(204) % 2
    points = 3 * y + 0.5 * np.sqrt(random.random(204)) * np.exp(2j * np.pi * random.random(204))
    X = np.stack([points.real, points.imag], axis=1)
    summary = oneout.audit(
        KNeighborsClassifier(1), X[:4], y[:4], X[4:], y[4:], "all", **PLAIN
    ).summary
    assert (summary["luf_paper"]["all"], summary["accuracy"]["test"]) == (0, 1)
    assert (summary["exhaustive"], summary["nearly_constant"]) == (True, False)
