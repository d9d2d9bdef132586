"""Trial fits of a user's estimator, before the first of a hundred."""

import sys
import time
import warnings
from dataclasses import replace

import joblib
import numpy as np
from sklearn.base import clone

from oneout.data.dataset import Dataset
from oneout.errors import InputError
from oneout.fingerprints import fingerprint, table_fingerprint
from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.learners.protocol import Pilot
from oneout.learners.user_code import code_loaded_since
from oneout.measures.decisions import Prediction
from oneout.members import Control, Member, seed_globally

CONTROLS = (Control.ORDER, Control.SEED)


def pilot_estimator(learner: EstimatorLearner, data: Dataset, seed: int) -> Pilot:
    """Fit the baseline twice, and once with each control, to see what moves its scores.

    An estimator that cannot take the columns as they are gets them encoded.
    """
    loaded, baseline = set(sys.modules), Member(seed)
    description = _describe(learner)
    with warnings.catch_warnings(record=True) as warned:
        learner, model, notes = _first_fit(learner, data, baseline)
    first = learner.predict(model, data.features)
    notes += list(dict.fromkeys(f"The model warns: {_first_line(w.message)}" for w in warned))

    def predict(member: Member) -> Prediction:
        return learner.predict(learner.fit(data, [member], lambda _: None)[0], data.features)

    start = time.perf_counter()
    again = predict(baseline)
    seconds = time.perf_counter() - start
    if not _same(first.scores, again.scores) or not _same(first.decisions, again.decisions):
        raise InputError(
            "Two fits of the model on the same rows gave different scores, so its flips would not "
            "be due to the removals. It has randomness that no random_state controls, uses "
            "threads of its own, or keeps state between fits."
        )
    is_random = not _same(first.scores, predict(baseline.disturbed(Control.SEED, 0)).scores) or (
        not _same(first.decisions, predict(baseline.disturbed(Control.ORDER, 0)).decisions)
    )
    ready = replace(
        learner,
        # Two functions of one module, or a file that the model reads, show only in its scores.
        description=fingerprint(description, *map(table_fingerprint, first)),
        code=learner.code or code_loaded_since(loaded, learner.make),
        fit_seconds=seconds,
        fit_rows=data.train_rows,
    )
    size, has_probabilities = len(learner.dump(model)), hasattr(model.estimator, "predict_proba")
    return Pilot(ready, size, CONTROLS, is_random, has_probabilities, notes)


def _describe(learner: EstimatorLearner) -> str:
    """Hash the parameters, which a factory may read from anywhere. Code counts by its source."""
    seed_globally(0)
    estimator = learner.make()
    if not all(hasattr(estimator, method) for method in ("get_params", "fit", "predict")):
        raise InputError(f"The model must be a scikit-learn classifier, got {estimator!r:.80}.")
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


def _first_fit(
    learner: EstimatorLearner, data: Dataset, member: Member
) -> tuple[EstimatorLearner, Fitted, list[str]]:
    try:
        return learner, learner.fit_one(data, member), []
    except Exception as error:
        if learner.encodes:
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
