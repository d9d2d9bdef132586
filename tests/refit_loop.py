"""An audit in Python of a few rows, and the plain loop that it must agree with."""

from copy import deepcopy

import numpy as np
from sklearn.utils import _safe_indexing

import oneout

TRAIN = 40


def audited(model, X, y, removals="all", **keywords):
    plain = {"controls": False, "reference": False, "workers": 1}
    sides = (X[:TRAIN], y[:TRAIN], X[TRAIN:], y[TRAIN:])
    return oneout.audit(model, *sides, removals, **plain | keywords)


def assert_flips_of_a_refit_loop(result, model, X, y, before_fit=lambda: None):
    def decisions(rows):
        fresh = deepcopy(model)
        before_fit()
        fresh.fit(_safe_indexing(X, rows), y[rows])
        return np.ravel(fresh.predict(X))

    everyone, train = np.arange(len(y)), np.arange(TRAIN)
    baseline = decisions(train)
    flips = sum((decisions(np.delete(train, n)) != baseline) & (everyone != n) for n in train)
    assert list(result.people["flips"]) == list(flips)
    assert flips.any()
    return flips
