"""Two scikit-learn classifiers that make another one's decisions more stable, by a vote."""

import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.dummy import DummyClassifier
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from oneout.data.arrays import one_for_each
from oneout.data.parts import parts_of
from oneout.errors import InputError
from oneout.learners.copies import SEED_PARAMETERS, fresh_copy
from oneout.learners.voting import check_models, check_parts
from oneout.measures.votes import Votes, certified_radius, is_referred
from oneout.members import Member


class _Ensemble(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    estimator: Any

    def votes(self, X: Any) -> Votes:
        """Return how many models give each person each of `classes_`, as [person, class]."""
        check_is_fitted(self)
        X = self._features(X, reset=False)
        votes = np.zeros((len(X), len(self.classes_)), np.int64)
        for model, classes in zip(self.estimators_, self.model_classes_, strict=True):
            votes[np.arange(len(X)), classes[np.ravel(model.predict(X)).astype(np.intp)]] += 1
        return votes

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the most votes. A tie goes to the lower class."""
        winners = self.votes(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return each class's share of the votes, which is no calibrated probability."""
        return self.votes(X) / len(self.estimators_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self.estimator).input_tags.allow_nan
        return tags

    def _features(self, X: Any, reset: bool) -> Any:
        """A data frame reaches the estimator as it is, and the estimator judges the values."""
        is_frame = isinstance(X, pd.DataFrame)
        return validate_data(
            self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False
        )

    def _labelled(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        X, y = self._features(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        if len(np.unique(y)) < 2:
            raise InputError("y has one class, and needs two.")
        return X, y

    def _fit_each(
        self, X: Any, y: NDArray[Any], fits: Iterable[tuple[NDArray[np.intp], Member]]
    ) -> Self:
        self.classes_ = np.unique(y)
        self.estimators_, self.model_classes_ = [], []
        for rows, member in fits:
            # Each model numbers its own classes, so that no other rows have a say in its labels.
            classes, labels = np.unique(y[rows], return_inverse=True)
            model = fresh_copy(self.estimator, member) if len(classes) > 1 else DummyClassifier()
            own = X.iloc[rows].reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows]
            self.estimators_.append(model.fit(own, labels))
            self.model_classes_.append(np.searchsorted(self.classes_, classes))
        return self


class PartitionedClassifier(_Ensemble):
    """Trains `estimator` on each of `n_parts` disjoint parts of the rows, and takes a vote.

    A removal changes one part, and so at most one vote (Levine and Feizi). Any scaling or encoding
    must be inside `estimator`, as a pipeline.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X = np.arange(100.0)[:, None]
    >>> model = PartitionedClassifier(LogisticRegression(), n_parts=5).fit(X, X[:, 0] >= 50)
    >>> model.certified_radius([[3.0], [97.0]])
    array([2, 2])
    """

    def __init__(self, estimator: Any, n_parts: int = 11) -> None:
        self.estimator = estimator
        self.n_parts = n_parts

    def fit(self, X: Any, y: Any, ids: Any = None) -> Self:
        """With `ids`, the rows of one person share a part, and count as one removal."""
        X, y = self._labelled(X, y)
        ids = None if ids is None else one_for_each(ids, len(y), "ids")
        check_parts(self.n_parts, len(y) if ids is None else len(set(ids)))
        # An empty part casts no vote: a constant one would depend on which classes the rest have.
        parts = enumerate(parts_of(X, y, ids, self.n_parts))
        return self._fit_each(X, y, ((rows, Member(n)) for n, rows in parts if len(rows)))

    def certified_radius(self, X: Any) -> NDArray[np.int64]:
        """Return, for each person, how many removals provably leave their decision as it is."""
        return certified_radius(self.votes(X))


class SelectiveClassifier(_Ensemble):
    """Trains `estimator` with `n_models` seeds, and refers those on whom they do not agree enough.

    `decide` answers only where a two-sided binomial test on the top two vote counts gives
    p ≤ `alpha` (Black, Leino and Fredrikson). `predict` gives everyone the majority's class.

    >>> from sklearn.tree import ExtraTreeClassifier
    >>> X, y = [[0], [1], [9], [10]], ["no", "no", "yes", "yes"]
    >>> SelectiveClassifier(ExtraTreeClassifier(), 20, 0.01).fit(X, y).decide([[0], [5]])
    array(['no', None], dtype=object)
    """

    def __init__(
        self, estimator: Any, n_models: int = 10, alpha: float = 0.05, random_state: int = 0
    ) -> None:
        self.estimator = estimator
        self.n_models = n_models
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_models(self.n_models, self.alpha)
        if not any(key.endswith(SEED_PARAMETERS) for key in self.estimator.get_params()):
            warnings.warn(
                f"{self.estimator!r:.80} takes no seed, so its models all agree and refer nobody.",
                stacklevel=2,
            )
        X, y = self._labelled(X, y)
        seeds = (Member(self.random_state).voter(n) for n in range(self.n_models))
        return self._fit_each(X, y, ((np.arange(len(y)), member) for member in seeds))

    def referred(self, X: Any) -> NDArray[np.bool_]:
        """Mark the people whom someone should decide about instead."""
        return is_referred(self.votes(X), self.alpha)

    def decide(self, X: Any) -> NDArray[np.object_]:
        """Return each person's class, or None where they are referred."""
        votes = self.votes(X)
        decisions: NDArray[np.object_] = self.classes_.astype(object)[votes.argmax(axis=1)]
        decisions[is_referred(votes, self.alpha)] = None
        return decisions
