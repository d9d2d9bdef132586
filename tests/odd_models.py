"""Models that an audit could get wrong. They lie in a module so that workers can import them."""

import joblib
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier


class Model(ClassifierMixin, BaseEstimator):
    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Loaded(Model):
    """Its fit reads a finished model from a file. With `calibrates`, it learns a little on top."""

    def __init__(self, file="", calibrates=False):
        self.file, self.calibrates = file, calibrates

    def fit(self, X, y):
        self.classes_, self.base_ = np.unique(y), joblib.load(self.file)
        self.top_ = LogisticRegression().fit(self.base_.predict_proba(X), y)
        return self

    def predict_proba(self, X):
        scores = self.base_.predict_proba(X)
        return self.top_.predict_proba(scores) if self.calibrates else scores


class FixedRule(Model):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        second = 1 / (1 + np.exp(-np.asarray(X, float)[:, 0]))
        return np.column_stack([1 - second, second])


class Noisy(Model):
    """A logistic model whose every call adds noise from a global generator."""

    def __init__(self, source="numpy", learns=True):
        self.source, self.learns = source, learns

    def fit(self, X, y):
        self.classes_, self.model_ = np.unique(y), LogisticRegression().fit(X, y)
        return self

    def predict_proba(self, X):
        import random

        draw = np.random.random if self.source == "numpy" else random.random
        second = np.array([draw() for _ in range(len(X))])
        if self.learns:
            second = (second + self.model_.predict_proba(X)[:, 1]) / 2
        return np.column_stack([1 - second, second])


class OwnSeed(Model):
    """Its seed has another name, and is unset by default."""

    def __init__(self, tree_seed=None):
        self.tree_seed = tree_seed

    def fit(self, X, y):
        self.tree_ = ExtraTreeClassifier(random_state=self.tree_seed or 0).fit(X, y)
        self.classes_ = self.tree_.classes_
        return self

    def predict_proba(self, X):
        return self.tree_.predict_proba(X)


class Cautious(LogisticRegression):
    """Its cut-off is in its code, and in no parameter."""

    def predict(self, X):
        return self.classes_[(self.predict_proba(X)[:, 0] < 0.8).astype(int)]


def tree():
    return DecisionTreeClassifier(random_state=0)


class LoadedStep(TransformerMixin, BaseEstimator):
    def __init__(self, file=""):
        self.file = file

    def fit(self, X, y=None):
        self.base_ = joblib.load(self.file)
        return self

    def transform(self, X):
        return getattr(
            self.base_, "transform" if hasattr(self.base_, "scale_") else "predict_proba"
        )(X)


class Secretive(ClassifierMixin, BaseEstimator):
    """Nothing in its attributes' names tells that it is fitted."""

    def fit(self, X, y, sample_weight=None):
        self._model = LogisticRegression().fit(X, y, sample_weight)
        return self

    def predict(self, X):
        return self._model.predict(X)


class ByCodes(DecisionTreeClassifier):
    """Goes by the codes of its first column's categories."""

    def fit(self, X, y):
        return super().fit(X.iloc[:, 0].cat.codes.to_frame("code"), y)

    def predict_proba(self, X):
        return super().predict_proba(X.iloc[:, 0].cat.codes.to_frame("code"))

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Subclass(LogisticRegression):
    pass
