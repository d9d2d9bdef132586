"""scikit-learn's `clone`, also for CatBoost."""

from contextlib import suppress
from copy import copy, deepcopy
from typing import Any

from sklearn import base
from sklearn.pipeline import Pipeline


def clone(estimator: Any) -> Any:
    """Return an unfitted copy.

    CatBoost copies the lists among its parameters, such as `cat_features`, which scikit-learn takes
    for a constructor that changes them.
    """
    if any(kind.__module__.startswith("catboost.") for kind in type(estimator).__mro__):
        return type(estimator)(**deepcopy(estimator.get_params(deep=False)))
    if type(estimator) is not Pipeline or not estimator.steps:
        return base.clone(estimator)
    *first, (name, last) = estimator.steps
    others = copy(estimator)
    others.steps = first
    fresh = base.clone(others)
    fresh.steps.append((name, last if last in (None, "passthrough") else clone(last)))
    return fresh


def kind_of(estimator: Any) -> str | None:
    """Return "classifier" or "regressor", if the estimator says which it is."""
    from sklearn.utils import get_tags

    with suppress(AttributeError):
        return str(get_tags(estimator).estimator_type)
    return getattr(estimator, "_estimator_type", None)
