"""Handing sample weights to an estimator's `fit`."""

from typing import Any

from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from oneout.errors import InputError


def weight_arguments(estimator: Any, weights: NDArray[Any] | None) -> dict[str, Any]:
    """In a pipeline they go to the last step alone.

    >>> from sklearn.svm import SVC
    >>> weight_arguments(Pipeline([("last", SVC())]), [2])
    {'last__sample_weight': [2]}
    """
    if weights is None:
        return {}
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(
            f"The fit of {type(estimator).__name__} has no parameter sample_weight. To pass the "
            "weights in another way, give your own training function as --fit."
        )
    return {f"{prefix}sample_weight": weights}
