"""The rule on the left of the paper's Figure 3, in a module that workers can import."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

# The decisions about the points 0, 1 and 2, for each training set.
RULE = {(0, 1, 2): (0, 0, 1), (1, 2): (0, 0, 0), (0, 2): (1, 0, 1), (0, 1): (0, 1, 1)}


class ThreePoints(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.decisions_ = np.array(RULE[tuple(sorted(X[:, 0]))])
        return self

    def predict(self, X):
        return self.decisions_[X[:, 0]]
