"""Holding the model that a user has fitted against refits of its recipe."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from oneout.data.dataset import Dataset
from oneout.learners.cloning import clone
from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.learners.frozen import (
    final_step,
    is_fitted,
)
from oneout.learners.function_model import FunctionModel
from oneout.learners.labels import labels_for
from oneout.measures.agreement import Refits
from oneout.measures.decisions import Prediction
from oneout.members import Member

COMPARED_FITS = 6


def against_fitted(
    fitted: Any, learner: EstimatorLearner, data: Dataset, baseline: Prediction, is_seeded: bool
) -> Refits | None:
    """Return nothing if the estimator is not fitted."""
    if is_fitted(final_step(fitted)) or _predicts_unlike_a_copy(learner, data, fitted):
        return _refits(learner, data, _by_given(learner, data, fitted), baseline, is_seeded)
    return None


def against_deployed(
    deployed: Any,
    learner: EstimatorLearner,
    data: Dataset,
    refit: Fitted,
    baseline: Prediction,
    is_seeded: bool,
) -> Refits:
    refits = _refits(learner, data, _deployed(learner, data, deployed), baseline, is_seeded)
    last = final_step(refit.estimator)
    kinds = {type(final_step(each)).__name__ for each in (deployed, getattr(last, "model_", last))}
    return replace(refits, is_same_kind=len(kinds) == 1)


def numbered_as(fitted: Any, data: Dataset) -> tuple[int, ...] | None:
    """Return a fitted model's number for each of a file's classes, as its scores show."""
    own = np.ravel(getattr(fitted, "classes_", ())).tolist()
    if own != list(range(len(data.classes))) or set(map(str, own)) == set(data.classes):
        return None
    train = np.arange(data.train_rows)
    with suppress(Exception):
        # These labels sort as the classes do, and no model knows them.
        labels = np.char.zfill(data.labels[train].astype(str), 9)
        coding = FunctionModel(None).adopt(fitted, data.take(train), labels).coding_
        assert coding is not None
        return tuple(sorted(coding.labels, key=coding.labels.__getitem__))
    return None


def _by_given(learner: EstimatorLearner, data: Dataset, given: Any) -> Prediction | None:
    """Score the test rows with the user's own object, if it can. It may know the classes' words."""
    class_of = {label: k for k, label in enumerate(learner.targets)}
    labels = np.ravel(getattr(given, "classes_", ())).tolist()
    if labels and set(map(str, labels)) <= set(data.classes):
        class_of = {label: data.classes.index(str(label)) for label in labels}
    elif labels == list(range(len(data.classes))) and set(labels) != set(class_of):
        class_of = dict(enumerate(labels))
    unseen, raw = np.arange(data.train_rows, len(data.labels)), replace(learner, encodes=False)
    with suppress(Exception):
        prediction = raw.predict(Fitted(given, class_of), data.take(unseen))
        return prediction if np.isfinite(prediction.scores).all() else None
    return None


def _predicts_unlike_a_copy(learner: EstimatorLearner, data: Dataset, given: Any) -> bool:
    return bool(_by_given(learner, data, given) and not _by_given(learner, data, clone(given)))


def _deployed(learner: EstimatorLearner, data: Dataset, model: Any) -> Prediction | None:
    train = np.arange(data.train_rows)
    adapter, labels = FunctionModel(None, is_amount=data.is_amount), data.labels[train]
    if data.classes:
        labels = np.array(labels_for(adapter, data.classes))[labels]
    with suppress(Exception):
        rows = learner.native.restored(data.take(train)) if learner.native else data.take(train)
        return _by_given(learner, data, adapter.adopt(model, rows, labels))
    return None


def _refits(
    learner: EstimatorLearner,
    data: Dataset,
    own: Prediction | None,
    baseline: Prediction,
    is_seeded: bool,
) -> Refits:
    """Compare what the user's fitted model gives the test rows with refits of the recipe."""
    unseen = np.arange(data.train_rows, len(data.labels))
    first, plain = baseline.of_rows(unseen), replace(learner, sets_seeds=False)
    refits = [] if is_seeded else [first]
    for seed in range(COMPARED_FITS * is_seeded):
        model = plain.fit(data, [Member(seed)], lambda _: None)[0]
        refits.append(plain.predict(model, data.features).of_rows(unseen))
        # The recipe fixes its seeds, so more fits would be the same again.
        if seed and np.array_equal(refits[0].scores, refits[-1].scores):
            break
    return Refits(own, first, refits)
