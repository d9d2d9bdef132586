"""A user's training function, and whatever it returns, as a scikit-learn classifier."""

import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from oneout.errors import InputError
from oneout.learners.copies import own_copy


class FunctionModel(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stored models name this class.

    A function may turn two labels into 0 and 1 either way round. `is_reversed` says that the first
    becomes 1, and None takes the way that agrees with the training rows.
    """

    def __init__(
        self, function: Callable[..., Any] | None, is_reversed: bool | None = None
    ) -> None:
        self.function = function
        self.is_reversed = is_reversed

    def fit(self, X: Any, y: NDArray[Any], sample_weight: Any = None) -> Self:
        assert self.function is not None
        labels, weights = (
            pd.Series(each, X.index) if isinstance(X, pd.DataFrame) and each is not None else each
            for each in (y, sample_weight)
        )
        taken = inspect.signature(self.function).parameters.get("sample_weight")
        if taken is None and weights is not None:
            raise InputError(
                "The training function needs a parameter sample_weight for the weights."
            )
        is_passed = taken is not None and (weights is not None or taken.default is taken.empty)
        # The function may change its table in place, and `adopt` needs it as it was.
        model = self.function(
            own_copy(X), labels, **({"sample_weight": weights} if is_passed else {})
        )
        return self.adopt(model, X, y)

    def adopt(self, model: Any, X: Any, y: NDArray[Any]) -> Self:
        """Take a model that was trained on these rows, and find out what its outputs mean."""
        if not hasattr(model, "predict") and not hasattr(model, "predict_proba"):
            raise InputError(
                f"The training function must return a model with predict or predict_proba, and "
                f"returned {type(model).__name__ if model is not None else 'nothing'}."
            )
        self.model_, self.classes_ = model, np.unique(y)
        known = self.classes_.tolist()
        said = np.asarray(model.predict(own_copy(X))) if hasattr(model, "predict") else None
        self.gives_labels_ = said is not None and not _are_scores(said, known)
        self.gives_scores_ = hasattr(model, "predict_proba") or not self.gives_labels_
        is_renamed = self.gives_labels_ and not set(np.ravel(said).tolist()) <= set(known)  # type: ignore[arg-type]
        numbered = list(range(len(known)))
        own = getattr(
            model, "classes_", known if self.gives_labels_ and not is_renamed else numbered
        )
        self.own_ = pd.Index(np.ravel(own).tolist(), dtype=object)
        if len(self.own_) != len(known):
            raise InputError(f"The model has {len(self.own_)} classes, and its rows {len(known)}.")
        self.is_reversed_, self.order_ = False, np.array(numbered)
        if set(self.own_) == set(known):
            self.order_ = np.array([known.index(label) for label in self.own_])
        elif len(known) == 2:
            self.is_reversed_ = (
                self._disagrees(X, y) if self.is_reversed is None else self.is_reversed
            )
            self.order_ = self.order_[:: -1 if self.is_reversed_ else 1]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        if not self.gives_labels_:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        said, place = np.unique(np.ravel(self.model_.predict(X)), return_inverse=True)
        if odd := [label for label in said.tolist() if label not in list(self.own_)]:
            raise TypeError(f"it predicts {odd[0]!r}, which is no class: it must be a classifier")
        columns = [list(self.own_).index(label) for label in said.tolist()]
        return np.asarray(self.classes_[self.order_[columns]][place])

    @available_if(lambda self: getattr(self, "gives_scores_", True))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        method = getattr(self.model_, "predict_proba", None) or self.model_.predict
        scores = np.asarray(method(X), np.float64).reshape(X.shape[0], -1)
        if scores.shape[1] == 1:
            scores = np.hstack([1 - scores, scores])
        if ((scores < 0) | (scores > 1)).any() or np.abs(scores.sum(axis=1) - 1).max() > 0.02:
            raise TypeError("its scores are no probabilities: they must lie from 0 to 1")
        return scores[:, np.argsort(self.order_)]

    def _disagrees(self, X: Any, y: NDArray[Any]) -> bool:
        second, X = self.classes_[1], own_copy(X)
        said = self.predict_proba(X)[:, 1] if self.gives_scores_ else self.predict(X) == second
        return bool(said[y == second].mean() < said[y != second].mean())


def _are_scores(said: NDArray[Any], labels: list[Any]) -> bool:
    """statsmodels, Keras and a bare booster give probabilities from `predict`."""
    is_table = said.size > len(said)
    return is_table or (said.dtype.kind == "f" and not set(np.ravel(said).tolist()) <= set(labels))
