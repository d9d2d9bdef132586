"""Trial fits of a user's estimator, before the first of a hundred."""

import sys
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import joblib
import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from oneout.data.dataset import Dataset
from oneout.data.matrices import as_table, comparable
from oneout.errors import InputError, NoShortcutError
from oneout.fingerprints import fingerprint, table_fingerprint
from oneout.learners.cloning import clone, kind_of
from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.learners.files_read import files_read
from oneout.learners.fitted_model import against_deployed, against_fitted, numbered_as
from oneout.learners.frozen import (
    final_step,
    frozen_steps,
    refuse_frozen,
)
from oneout.learners.function_model import FunctionModel
from oneout.learners.labels import labels_for, named_labels
from oneout.learners.linear_recipe import built, linear_recipe
from oneout.learners.memory import remembered, unmoved
from oneout.learners.protocol import Preflight
from oneout.learners.scorecard import ScorecardClassifier, is_scorecard
from oneout.learners.user_code import code_loaded_since
from oneout.measures.agreement import Refits, rounding_of
from oneout.measures.decisions import Prediction
from oneout.measures.rules import TOP_CLASS, followed_rule
from oneout.members import Member, seed_globally


@dataclass(frozen=True)
class Given:
    """What comes with a user's recipe: the `estimator` itself, which may be fitted, and their word
    that its frozen steps never saw these rows. `chooses_labels` lets its parameters say which
    labels a file's classes get. The model that is `deployed` may be of any kind.
    """

    estimator: Any = None
    frozen_unseen: bool = False
    chooses_labels: bool = False
    deployed: Any = None


def preflight_estimator(
    learner: EstimatorLearner, data: Dataset, seed: int, given: Given | None = None
) -> Preflight:
    """Fit the baseline, and unless the shortcut knows the model, see what moves its scores.

    An estimator that cannot take the columns as they are gets them encoded.
    """
    loaded, baseline, given = set(sys.modules), Member(seed), given or Given()
    seed_globally(0)
    template = learner.template()
    description, frozen = _describe(template), frozen_steps(clone(template))
    refuse_frozen(frozen, given.frozen_unseen)
    if isinstance(template, FunctionModel):
        learner = replace(learner, make=partial(learner.make, is_amount=data.is_amount))
    else:
        _check_kind(template, data)
    if given.chooses_labels and data.classes:
        targets = numbered_as(given.estimator, data) or labels_for(template, data.classes)
        learner = replace(learner, targets=targets)
    start = time.perf_counter()
    with warnings.catch_warnings(record=True, action="always") as warned, files_read() as files:
        tried, model, notes = _with_any_labels(learner, data, baseline)
    first, seconds = tried.predict(model, data.features), time.perf_counter() - start
    raw = replace(tried, encodes=False)
    gap_rows = _gap_rows(raw, data, baseline) if tried.encodes != learner.encodes else ()
    told = (w for w in warned if not issubclass(w.category, DeprecationWarning | ResourceWarning))
    notes += list(dict.fromkeys(f"The model warns: {_first_line(w.message)}" for w in told))
    learner, is_seeded, is_random, no_shortcut = tried, False, False, None
    if isinstance(step := final_step(model.estimator), FunctionModel):
        learner = replace(learner, make=partial(learner.make, coding=step.coding_))
        frozen += [*files, *remembered(learner, data, baseline, first)]
    try:
        learner = _recognised(learner, data, model, warned)
    except NoShortcutError as error:
        no_shortcut = str(error)
        seconds, is_seeded, is_random = _repeated(learner, data, baseline, first)
        if not learner.takes_width:
            _check_alone(learner, data, model, first)
            frozen = sorted({*frozen, *unmoved(learner, data, baseline, model)})
            refuse_frozen(frozen, given.frozen_unseen)
    ready = replace(
        learner,
        # Two functions of one module, or a file that the model reads, show only in its scores.
        description=fingerprint(description, *map(table_fingerprint, first)),
        code=code_loaded_since(loaded, learner.code, tried.make),
        fit_seconds=seconds,
        fit_rows=data.train_rows,
    )
    size, has_probabilities = len(learner.dump(model)), hasattr(model.estimator, "predict_proba")
    decision = followed_rule(first, _declared_cut_offs(model)) if has_probabilities else TOP_CLASS
    refits: Refits | None
    if given.deployed is not None:
        refits = against_deployed(given.deployed, learner, data, model, first, is_seeded)
    else:
        fitted = template if given.estimator is None else given.estimator
        refits = against_fitted(fitted, learner, data, first, is_seeded)
    return Preflight(
        ready,
        size,
        is_random,
        has_probabilities,
        notes,
        frozen=frozen,
        decision=decision,
        gap_rows=gap_rows,
        fitted=refits,
        no_shortcut=no_shortcut,
    )


def _check_kind(estimator: Any, data: Dataset) -> None:
    name, kind = type(final_step(estimator)).__name__, kind_of(estimator)
    if kind == "classifier" and data.is_amount:
        raise InputError(f"The target is an amount, and {name} a classifier.")
    if kind == "regressor" and not data.is_amount:
        raise InputError(f"{name} is a regressor. If the target is a quantity, pass --amount.")


def _recognised(
    learner: EstimatorLearner, data: Dataset, model: Fitted, warned: list[warnings.WarningMessage]
) -> EstimatorLearner:
    """Return the learner with its `recipe`, by which it needs none of the user's code."""
    if learner.takes_pixels:
        raise NoShortcutError("")
    is_logistic = isinstance(final_step(model.estimator), LogisticRegression | ScorecardClassifier)
    if len(data.classes) > 2 and is_logistic:
        raise NoShortcutError("the proof covers two classes only")
    recipe = linear_recipe(model.estimator[-1] if learner.encodes else model.estimator)
    is_encoded = learner.encodes or is_scorecard(built(recipe))
    kinds = () if is_encoded else as_table(data.features[:1]).dtypes
    if any(str(kind).lower() in ("float16", "float32") for kind in kinds):
        raise NoShortcutError("it computes with 32-bit numbers. Cast the features to float64")
    if any(issubclass(each.category, ConvergenceWarning | LinAlgWarning) for each in warned):
        raise NoShortcutError("its solver did not converge")
    make = learner.make if learner.takes_width else partial(built, recipe)
    return replace(learner, make=make, recipe=recipe, native=None)


def _repeated(
    learner: EstimatorLearner, data: Dataset, baseline: Member, first: Prediction
) -> tuple[float, bool, bool]:
    """Return the time of a fit, whether the seed changes it, and whether that or the order does."""

    def predict(member: Member) -> Prediction:
        return learner.predict(learner.fit(data, [member], lambda _: None)[0], data.features)

    start = time.perf_counter()
    # The built-in logistic model draws nothing, which two more fits would only confirm.
    if learner.takes_width and isinstance(learner.template(), LogisticRegression):
        reordered = predict(replace(baseline, order=1))
        return time.perf_counter() - start, False, not _same(first.decisions, reordered.decisions)
    again = predict(baseline)
    seconds = time.perf_counter() - start
    if not _same(first.scores, again.scores) or not _same(first.decisions, again.decisions):
        raise InputError(
            "Two fits of the model on the same rows gave different scores, so its flips would not "
            "be due to the removals. It has randomness that no random_state controls, uses "
            "threads of its own, or keeps state between fits."
        )
    if not _same(first.scores, predict(baseline.with_other_seed(0)).scores):
        return seconds, True, True
    return seconds, False, not _same(first.decisions, predict(replace(baseline, order=1)).decisions)


def _check_alone(
    learner: EstimatorLearner, data: Dataset, model: Fitted, first: Prediction
) -> None:
    """Score some people again in other company. They keep their places, and so any noise."""
    same = np.arange(len(data.labels) // 3 + 1)
    again = learner.predict(model, data.take(np.resize(same, len(data.labels))))
    if np.abs(again.scores[same] - first.scores[same]).max() > rounding_of(first.scores):
        raise InputError(
            "The model's score for a person depends on who else is scored with them, so no "
            "decision of its could be called stable. A step computes ranks, means or the like "
            "from the rows that it is given: learn those in its fit."
        )


def _declared_cut_offs(model: Fitted) -> list[float]:
    step = final_step(model.estimator)
    values = (getattr(step, name, None) for name in ("best_threshold_", "threshold"))
    return [float(value) for value in values if isinstance(value, Real)]


def _gap_rows(raw: EstimatorLearner, data: Dataset, member: Member) -> tuple[int, ...]:
    """Return the training rows without whose gaps the model takes the columns as they are."""
    rows = tuple(np.flatnonzero(comparable(data.features).isna().any(axis=1)).tolist())
    if rows and rows[-1] < data.train_rows:
        with suppress(Exception):
            raw.fit(data, [replace(member, left_out=rows)], lambda _: None)
            return rows
    return ()


def _describe(estimator: Any) -> str:
    """Hash the parameters, which a factory may read from anywhere. Code counts by its source."""
    # Some estimators hide `predict` until they are fitted.
    if not {"get_params", "fit", "predict"} <= {*dir(estimator), *dir(type(estimator))}:
        raise InputError(f"The model must be a scikit-learn estimator, got {estimator!r:.80}.")
    parameters = clone(estimator).get_params()
    return str(joblib.hash([_plain(estimator), {k: _plain(v) for k, v in parameters.items()}]))


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "get_params") or hasattr(value, "__qualname__"):
        named = value if hasattr(value, "__qualname__") else type(value)
        return f"{named.__module__}.{named.__qualname__}"
    return value


def _with_any_labels(
    learner: EstimatorLearner, data: Dataset, member: Member
) -> tuple[EstimatorLearner, Fitted, list[str]]:
    """XGBoost and skorch take only the labels 0, 1, …."""
    try:
        return _first_fit(learner, data, member)
    except Exception as error:
        is_numbered = repr(learner.targets) == repr(tuple(range(len(learner.targets))))
        if is_numbered or isinstance(error, InputError) or named_labels(learner.template()):
            raise
        try:
            numbered, model, notes = _first_fit(replace(learner, numbers_labels=True), data, member)
        except Exception:
            raise error from None
        labels = ", ".join(f"{k} for {name}" for k, name in enumerate(data.classes))
        return numbered, model, [f"The model cannot take the labels, so it gets {labels}.", *notes]


def _first_fit(
    learner: EstimatorLearner, data: Dataset, member: Member
) -> tuple[EstimatorLearner, Fitted, list[str]]:
    try:
        return learner, learner.fit_one(data, member), []
    except Exception as error:
        if learner.encodes or isinstance(error, InputError):
            raise
        try:
            encoded, model, _ = _first_fit(replace(learner, encodes=True), data, member)
        except Exception:
            raise error from None
        note = (
            "The model cannot take the columns as they are, so it gets them standardised, one-hot "
            "encoded and with gaps filled. To prepare them otherwise, put it in a pipeline. "
            f"It said: {_first_line(error)}"
        )
        return encoded, model, [note]


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first, second, equal_nan=True)


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0][:200]
