"""scikit-learn classifiers that make another one's decisions more stable, by a vote or a mean."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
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

from oneout.data.alignment import Order
from oneout.data.arrays import checked_weights, one_for_each
from oneout.data.native import as_pandas, is_frame, taken
from oneout.data.parts import bags_of, parts_of
from oneout.errors import InputError
from oneout.learners.cloning import clone
from oneout.learners.copies import SEED_PARAMETERS, fresh_copy, own_copy, parameters_of
from oneout.learners.frozen import frozen_steps, refuse_frozen, unmoved_steps, users_steps
from oneout.learners.labels import renumbered
from oneout.learners.voting import check_models, check_parts
from oneout.learners.weights import weight_arguments
from oneout.measures.decisions import Scores
from oneout.measures.means import mean_of, mean_radius
from oneout.measures.rule_choice import chosen_rule
from oneout.measures.rules import TOP_CLASS, DecisionRule
from oneout.measures.votes import Votes, certified_radius, is_referred
from oneout.members import Member, seeded

COMPARED_ROWS = 200
Weights = NDArray[np.float64] | None


class _Ensemble(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    estimator: Any
    random_state: int
    frozen_unseen: bool
    voting = "hard"
    threshold: float | None = None

    def votes(self, X: Any) -> Votes:
        """Return how many models give each person each of `classes_`, as [person, class]."""
        check_is_fitted(self)
        X = self._features(X, reset=False)
        votes = np.zeros((X.shape[0], len(self.classes_)), np.int64)
        for model, labels, classes in self._models():
            with seeded(0):
                predicted = np.ravel(model.predict(own_copy(X))).astype(labels.dtype)
            votes[np.arange(len(votes)), classes[np.searchsorted(labels, predicted)]] += 1
        return votes

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the top class. A tie goes to the lower class."""
        scores = self.predict_proba(X)
        winners = self._rule.apply(mean_of([scores])).decisions
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the mean probabilities, or each class's share of the votes, which is none."""
        if self.voting == "soft":
            return mean_of(self._scores(X)).scores.astype(np.float64)
        return self.votes(X) / len(self.estimators_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = get_tags(self.estimator).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = inner.allow_nan, inner.sparse
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In a pickle of format 1, every model learned its labels as 0, 1, …."""
        numbered = [np.arange(len(classes)) for classes in state.get("model_classes_", ())]
        earlier = {"frozen_unseen": False, "random_state": 0}
        labels = {"model_labels_": numbered} if numbered else {}
        super().__setstate__(earlier | labels | state)

    @property
    def _rule(self) -> DecisionRule:
        return chosen_rule(self.classes_.tolist(), None, self.threshold) or TOP_CLASS

    def _check_cut_off(self, X: Any) -> None:
        """A mean of probabilities would drop a cut-off that is inside the estimator."""
        if self._rule != TOP_CLASS and self.voting != "soft":
            raise InputError(
                'A threshold needs voting="soft". For a vote, put it in the estimator.'
            )
        if self.voting == "soft" and self.threshold is None:
            model, labels, _ = next(iter(self._models()))
            scores, said = model.predict_proba(own_copy(X)), np.ravel(model.predict(own_copy(X)))
            own = scores[np.arange(len(said)), np.searchsorted(labels, said.astype(labels.dtype))]
            if (own < scores.max(axis=1) - 1e-6).any():
                raise InputError("The estimator has a cut-off of its own. Give it as threshold.")

    def _scores(self, X: Any) -> list[Scores]:
        check_is_fitted(self)
        X = self._features(X, reset=False)
        every = np.zeros((len(self.estimators_), X.shape[0], len(self.classes_)), np.float32)
        for scores, (model, _, classes) in zip(every, self._models(), strict=True):
            with seeded(0):
                scores[:, classes] = model.predict_proba(own_copy(X))
        return list(every)

    def _ids(self, X: Any, ids: Any) -> NDArray[Any] | None:
        return (
            None if ids is None else one_for_each(Order(X, "X").of(ids, "ids"), X.shape[0], "ids")
        )

    def _models(self) -> Iterable[tuple[Any, NDArray[Any], NDArray[np.intp]]]:
        """Each model, the labels that it gives, and their positions in `classes_`."""
        return zip(self.estimators_, self.model_labels_, self.model_classes_, strict=True)

    def _features(self, X: Any, reset: bool) -> Any:
        """A data frame reaches the estimator as it is, and the estimator judges the values."""
        lenient = {"accept_sparse": "csr", "dtype": None, "ensure_all_finite": False}
        return validate_data(self, X, reset=reset, skip_check_array=is_frame(X), **lenient)

    def _labelled(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        X, y = self._features(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        if len(np.unique(y)) < 2:
            raise InputError("y has one class, and needs two.")
        return X, y

    def _fit_each(
        self, X: Any, y: NDArray[Any], voters: Iterable[NDArray[np.intp]], weights: Weights
    ) -> Self:
        """Fit a model on each voter's rows, with the seed that an audit gives that voter."""
        refuse_frozen(frozen_steps(clone(self.estimator)), self.frozen_unseen, "frozen_unseen=True")
        if self.voting not in ("hard", "soft"):
            raise InputError(f'voting must be "hard" or "soft", got {self.voting!r}.')
        if self.voting == "soft" and not hasattr(self.estimator, "predict_proba"):
            raise InputError(f"A mean needs probabilities, and {self.estimator!r:.80} gives none.")
        self.classes_, whole = np.unique(y), Member(self.random_state)
        # An empty part casts no vote: a constant one would depend on which classes the rest have.
        fits = [(rows, whole.voter(n)) for n, rows in enumerate(voters) if len(rows)]
        models = [self._fit_one(X, y[rows], weights, rows, member) for rows, member in fits]
        self.estimators_, self.model_labels_ = map(list, zip(*models, strict=True))
        self.model_classes_ = [np.searchsorted(self.classes_, np.unique(y[r])) for r, _ in fits]
        refuse_frozen(self._unmoved(X, y, weights, fits), self.frozen_unseen, "frozen_unseen=True")
        self._check_cut_off(X)
        return self

    def _fit_one(
        self, X: Any, y: NDArray[Any], weights: Weights, rows: NDArray[np.intp], member: Member
    ) -> tuple[Any, NDArray[Any]]:
        """Return a model of these rows alone, with the labels `y`, and the labels that it gives."""
        X, more = (
            _rows(X, rows),
            weight_arguments(self.estimator, None if weights is None else weights[rows]),
        )
        labels, codes = np.unique(y, return_inverse=True)
        if len(labels) == 1:
            return DummyClassifier().fit(X, y), labels
        try:
            with seeded(member.seed):
                return fresh_copy(self.estimator, member).fit(own_copy(X), y, **more), labels
        except Exception as error:
            model = fresh_copy(self.estimator, member)
            with suppress(Exception), seeded(member.seed):
                model = renumbered(model, labels.tolist(), self.classes_.tolist())
                return model.fit(X, codes, **more), np.arange(len(labels))
            raise error

    def _unmoved(
        self, X: Any, y: NDArray[Any], weights: Weights, fits: list[tuple[NDArray[np.intp], Member]]
    ) -> list[str]:
        """The check costs a fit, so it waits for a sign: models that agree, or a user's step."""
        sample = _rows(X, np.arange(len(y))[:: len(y) // COMPARED_ROWS + 1])

        def score(model: Any) -> NDArray[Any]:
            with seeded(0):
                return np.asarray(getattr(model, "predict_proba", model.predict)(own_copy(sample)))

        real = [n for n, labels in enumerate(self.model_labels_) if len(labels) > 1]
        if not real:
            return []
        (own, member), first, last = fits[real[0]], *(self.estimators_[real[n]] for n in (0, -1))
        if not users_steps(first) and not np.array_equal(score(first), score(last)):
            return []

        def refit(rows: NDArray[np.intp], labels: NDArray[Any]) -> Any:
            return self._fit_one(X, labels, weights, own[rows], member)[0]

        return unmoved_steps(first, y[own], refit, score)


def _weights(X: Any, given: Any) -> Weights:
    return None if given is None else checked_weights(given, Order(X, "X"), X.shape[0])


def _rows(X: Any, rows: NDArray[np.intp]) -> Any:
    return X.iloc[rows].reset_index(drop=True) if isinstance(X, pd.DataFrame) else taken(X, rows)


class PartitionedClassifier(_Ensemble):
    """Trains `estimator` on each of `n_parts` disjoint parts of the rows, and takes a vote.

    A removal changes one part, and so at most one vote (Levine and Feizi). It is the model that
    `remedy="partitioned"` audits.

    Parameters
    ----------
    estimator : classifier
        Any scaling or encoding must be inside it, as a pipeline.
    n_parts : int, default=11
    random_state : int, default=0
        An audit's `seed`. Each part's seed comes from it, and replaces any in `estimator`.
    frozen_unseen : bool, default=False
        A step that is fitted already is refused, unless this states that it never saw these rows.
    voting : {"hard", "soft"}, default="hard"
        "soft" averages the parts' probabilities, and so keeps a probability.
    threshold : float, optional
        For that mean, the probability that the second of two classes needs.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X = np.arange(100.0)[:, None]
    >>> model = PartitionedClassifier(LogisticRegression(), n_parts=5).fit(X, X[:, 0] >= 50)
    >>> model.certified_radius([[3.0], [97.0]])
    array([2, 2])
    """

    def __init__(
        self,
        estimator: Any,
        n_parts: int = 11,
        random_state: int = 0,
        frozen_unseen: bool = False,
        voting: str = "hard",
        threshold: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_parts = n_parts
        self.voting = voting
        self.threshold = threshold
        self.random_state = random_state
        self.frozen_unseen = frozen_unseen

    def fit(self, X: Any, y: Any, ids: Any = None, sample_weight: Any = None) -> Self:
        """With `ids`, the rows of one person share a part, and count as one removal."""
        X, y = self._labelled(X, y)
        ids = self._ids(X, ids)
        check_parts(self.n_parts, len(y) if ids is None else len(set(ids)))
        parts = parts_of(as_pandas(X), y, ids, self.n_parts)
        return self._fit_each(X, y, parts, _weights(X, sample_weight))

    def certified_radius(self, X: Any) -> NDArray[np.int64]:
        """Return, for each person, how many removals provably leave their decision as it is."""
        if self.voting == "soft":
            return mean_radius(self._scores(X), self._rule)
        return certified_radius(self.votes(X))


class BaggedClassifier(_Ensemble):
    """Averages the probabilities of `estimator` on each of `n_bags` bags of the people.

    A hash decides who is in each bag, so unlike in ordinary bagging, a removal leaves everyone else
    where they were. That proves nothing, so audit it: it is the model of `remedy="bagged"`.

    Parameters
    ----------
    estimator : classifier with `predict_proba`
    n_bags : int, default=30
    share : float, default=0.8
        The chance that a person is in a bag.
    random_state, frozen_unseen, threshold
        As in `PartitionedClassifier`.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = np.arange(100.0)[:, None]
    >>> BaggedClassifier(DecisionTreeClassifier()).fit(X, X[:, 0] >= 50).predict([[3], [97]])
    array([False,  True])
    """

    voting = "soft"

    def __init__(
        self,
        estimator: Any,
        n_bags: int = 30,
        share: float = 0.8,
        random_state: int = 0,
        frozen_unseen: bool = False,
        threshold: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_bags = n_bags
        self.share = share
        self.threshold = threshold
        self.random_state = random_state
        self.frozen_unseen = frozen_unseen

    def fit(self, X: Any, y: Any, ids: Any = None, sample_weight: Any = None) -> Self:
        """With `ids`, the rows of one person are in the same bags."""
        if self.n_bags < 1 or not 0 < self.share < 1:
            raise InputError(
                f"It needs n_bags from 1 and a share under 1, got {self.n_bags} and {self.share}."
            )
        X, y = self._labelled(X, y)
        bags = bags_of(as_pandas(X), y, self._ids(X, ids), self.n_bags, self.share)
        return self._fit_each(X, y, bags, _weights(X, sample_weight))


class SelectiveClassifier(_Ensemble):
    """Trains `estimator` with `n_models` seeds, and refers those on whom they do not agree enough.

    `decide` answers only where a two-sided binomial test on the top two vote counts gives
    p ≤ `alpha` (Black, Leino and Fredrikson). `predict` gives everyone the majority's class. It is
    the model that `remedy="selective"` audits.

    Parameters
    ----------
    estimator : classifier
    n_models : int, default=10
    alpha : float, default=0.05
    random_state, frozen_unseen
        As in `PartitionedClassifier`.

    Examples
    --------
    >>> from sklearn.tree import ExtraTreeClassifier
    >>> X, y = [[0], [1], [9], [10]], ["no", "no", "yes", "yes"]
    >>> SelectiveClassifier(ExtraTreeClassifier(), 20, 0.01).fit(X, y).decide([[0], [5]])
    array(['no', None], dtype=object)
    """

    def __init__(
        self,
        estimator: Any,
        n_models: int = 10,
        alpha: float = 0.05,
        random_state: int = 0,
        frozen_unseen: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_models = n_models
        self.alpha = alpha
        self.random_state = random_state
        self.frozen_unseen = frozen_unseen

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_models(self.n_models, self.alpha)
        if not any(key.endswith(SEED_PARAMETERS) for key in parameters_of(self.estimator)):
            warnings.warn(
                f"{self.estimator!r:.80} takes no seed, so its models all agree and refer nobody.",
                stacklevel=2,
            )
        X, y = self._labelled(X, y)
        return self._fit_each(X, y, [np.arange(len(y))] * self.n_models, _weights(X, sample_weight))

    def referred(self, X: Any) -> NDArray[np.bool_]:
        """Mark the people whom someone should decide about instead."""
        return is_referred(self.votes(X), self.alpha)

    def decide(self, X: Any) -> NDArray[np.object_]:
        """Return each person's class, or None where they are referred."""
        votes = self.votes(X)
        decisions: NDArray[np.object_] = self.classes_.astype(object)[votes.argmax(axis=1)]
        decisions[is_referred(votes, self.alpha)] = None
        return decisions
