"""A user's training function, and whatever it returns, as a scikit-learn estimator."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from oneout.errors import InputError
from oneout.learners.cloning import kind_of
from oneout.learners.copies import own_copy


class Coding(NamedTuple):
    """The position among the true labels of each of a model's score columns, and of its labels."""

    columns: tuple[int, ...]
    labels: dict[Any, int]


class FunctionModel(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stored models name this class.

    A function may number or rename the labels in any way. Without a `coding`, what the model does
    not name is matched by how it scores the training rows. With one, it `rematches` only where that
    is clearly wrong. With `is_amount`, its predictions are taken as they are.
    """

    def __init__(
        self,
        function: Callable[..., Any] | None,
        coding: Coding | None = None,
        is_amount: bool = False,
        rematches: bool = True,
    ) -> None:
        self.function = function
        self.coding = coding
        self.is_amount = is_amount
        self.rematches = rematches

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
        self.model_, self.gives_scores_, self.coding_ = model, False, self.coding
        try:
            said = np.asarray(model.predict(own_copy(X))) if hasattr(model, "predict") else None
        except Exception as error:
            raise InputError(
                f"The {type(model).__name__} was trained, but its predict does not take the table "
                f"that the function got. Return an object whose predict does. It said: {error}"
            ) from error
        if self.is_amount:
            if kind_of(model) == "classifier":
                raise InputError(
                    f"The target is an amount, and {type(model).__name__} a classifier."
                )
            return self
        self.classes_, truth = np.unique(y, return_inverse=True)
        self.gives_labels_ = said is not None and not _are_scores(said, self.classes_.tolist())
        self.gives_scores_ = hasattr(model, "predict_proba") or not self.gives_labels_
        said = said if self.gives_labels_ else None
        if self.coding is None or len(self.coding.columns) != len(self.classes_):
            self.coding_ = self._coding(X, truth, said)
        elif self.rematches:
            with suppress(InputError):
                self._rematch(X, truth, self._coding(X, truth, said))
        return self

    def _rematch(self, X: Any, truth: NDArray[np.intp], own: Coding) -> None:
        """Take this fit's own coding only if it suits the rows better than chance would explain."""
        if own == self.coding:
            return
        fits, marks = [], np.eye(len(self.classes_))[truth]
        for coding in (own, self.coding):
            self.coding_ = coding
            answers = (
                self.predict_proba(own_copy(X))
                if self.gives_scores_
                else self.predict(own_copy(X))[:, None] == self.classes_
            )
            first, second = (np.ravel(each - each.mean(axis=0)) for each in (answers, marks))
            fits.append(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
        if fits[0] - fits[1] > 4 / np.sqrt(len(truth)):
            self.coding_ = own

    def predict(self, X: Any) -> NDArray[Any]:
        if self.coding_ is None:
            return np.asarray(self.model_.predict(X))
        if not self.gives_labels_:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        said, place = np.unique(np.ravel(self.model_.predict(X)), return_inverse=True)
        if odd := [label for label in said.tolist() if label not in self.coding_.labels]:
            raise TypeError(f"it predicts {odd[0]!r}, which is no class: it must be a classifier")
        return np.asarray(
            self.classes_[[self.coding_.labels[each] for each in said.tolist()]][place]
        )

    @available_if(lambda self: getattr(self, "gives_scores_", True))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        assert self.coding_ is not None
        return self._scores(X)[:, np.argsort(self.coding_.columns)]

    def _scores(self, X: Any) -> NDArray[np.float64]:
        method = getattr(self.model_, "predict_proba", None) or self.model_.predict
        scores = np.asarray(method(X), np.float64).reshape(X.shape[0], -1)
        if scores.shape[1] == 1:
            scores = np.hstack([1 - scores, scores])
        if ((scores < 0) | (scores > 1)).any() or np.abs(scores.sum(axis=1) - 1).max() > 0.02:
            raise TypeError("its scores are no probabilities from 0 to 1. An amount needs --amount")
        if scores.shape[1] != len(self.classes_):
            raise TypeError(
                f"it scores {scores.shape[1]} classes, and its rows have {len(self.classes_)}"
            )
        return scores

    def _coding(self, X: Any, truth: NDArray[np.intp], said: NDArray[Any] | None) -> Coding:
        known = self.classes_.tolist()
        named = np.ravel(getattr(self.model_, "classes_", ())).tolist()
        columns = tuple(range(len(known)))
        if set(named) == set(known):
            columns = tuple(map(known.index, named))
        elif self.gives_scores_:
            columns = _matched(self._scores(own_copy(X)), truth)
        seen = [] if said is None else np.unique(said).tolist()
        if set(seen) <= set(known):
            return Coding(columns, {label: n for n, label in enumerate(known)})
        if len(named) == len(known) and self.gives_scores_:
            return Coding(columns, dict(zip(named, columns, strict=True)))
        if len(seen) == len(known):
            matched = _matched(np.array(seen) == np.reshape(said, (-1, 1)), truth)  # type: ignore[arg-type]
            return Coding(columns, dict(zip(seen, matched, strict=True)))
        if len(seen) > len(known) or not self.gives_scores_:
            raise InputError(
                f"The model predicts {seen[:5]}, which cannot be matched to the labels {known}. "
                "Let its predict give those labels."
            )
        return Coding(columns, dict(enumerate(columns)))


def _matched(scores: NDArray[Any], truth: NDArray[np.intp]) -> tuple[int, ...]:
    """Give each column the class whose rows it scores highest, and each class one column."""
    means = pd.DataFrame(scores).groupby(truth).mean().to_numpy()
    return tuple(linear_sum_assignment(means.T, maximize=True)[1].tolist())


def _are_scores(said: NDArray[Any], labels: list[Any]) -> bool:
    """statsmodels, Keras and a bare booster give probabilities from `predict`."""
    is_table = said.size > len(said)
    return is_table or (said.dtype.kind == "f" and not set(np.ravel(said).tolist()) <= set(labels))
