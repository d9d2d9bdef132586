"""Recognising a linear pipeline by its exact types and parameters, and writing it as JSON.

A recipe names nothing but the classes below, so building it runs nobody's code.
"""

import inspect
import math
from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from oneout.errors import NoShortcutError
from oneout.learners.frozen import final_step
from oneout.learners.scorecard import TOLERANCE, ScorecardClassifier, StepEncoder, scorecard

LOOSEST = 1e-8
TIGHT = f'LogisticRegression(solver="newton-cholesky", tol={TOLERANCE:g})'
CLASSES = (
    ColumnTransformer,
    LinearRegression,
    LogisticRegression,
    Pipeline,
    Ridge,
    SimpleImputer,
    StepEncoder,
    make_column_selector,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.OneHotEncoder,
    preprocessing.OrdinalEncoder,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)
TYPES = (bool, int, float, object, str, np.number, np.int64, np.float64)
"""Those that a parameter may have as its value."""
REQUIRED = {
    "clip": (False,),
    "fit_intercept": (True,),
    "l1_ratio": (0, None),
    "memory": (None,),
    "penalty": ("l2", "deprecated", None),
    "transformer_weights": (None,),
    "copy": (True,),
    "copy_X": (True,),
    "positive": (False,),
    "set_output": ("default", "pandas"),
}
"""The values of some parameters that the proof covers."""
IDLE = ("n_jobs", "random_state", "verbose")
OUTPUT = "set_output"

LinearRecipe = dict[str, object]


def linear_recipe(estimator: Any) -> LinearRecipe:
    """Describe an unfitted estimator, or say why the shortcut does not know it.

    >>> linear_recipe(LogisticRegression(solver="newton-cholesky", tol=1e-9))
    {'LogisticRegression': {'tol': 1e-09, 'solver': 'newton-cholesky'}}
    """
    if type(estimator) is ScorecardClassifier:
        estimator = scorecard(estimator.penalty)
    if isinstance(last := final_step(estimator), Ridge | LinearRegression):
        return _solved_directly(estimator, last)
    if not isinstance(last, LogisticRegression):
        is_wrapped = isinstance(last, FixedThresholdClassifier)
        has_logistic = is_wrapped and isinstance(final_step(last.estimator), LogisticRegression)
        advice = "its cut-off is in a wrapper. Audit the model inside it, with --threshold"
        raise NoShortcutError(advice if has_logistic else "")
    recipe: LinearRecipe = _written(estimator)
    if last.solver != "newton-cholesky" or last.tol > LOOSEST:
        raise NoShortcutError(
            f"its solver, {last.solver} with tol={last.tol:g}, may stop too far from the optimum. "
            f"For an exact audit in seconds, use {TIGHT}"
        )
    return recipe


def _solved_directly(estimator: Any, last: Any) -> LinearRecipe:
    """Both regressors turn to an iterative solver when they get a sparse matrix."""
    recipe: LinearRecipe = _written(estimator)
    if getattr(last, "solver", "auto") not in ("auto", "cholesky", "svd"):
        raise NoShortcutError(
            f"its solver, {last.solver}, may stop too far from the optimum. For an exact audit in "
            'seconds, use Ridge(solver="cholesky")'
        )
    if _may_be_sparse(estimator):
        raise NoShortcutError(
            "its one-hot columns may reach it as a sparse matrix, which it solves only roughly. "
            "For an exact audit in seconds, use OneHotEncoder(sparse_output=False)"
        )
    return recipe


def _may_be_sparse(step: Any) -> bool:
    match step:
        case Pipeline():
            return any(_may_be_sparse(each) for _, each in step.steps)
        case ColumnTransformer() if step.sparse_threshold:
            return any(map(_may_be_sparse, [step.remainder, *(t[1] for t in step.transformers)]))
    return bool(getattr(step, "sparse_output", False))


def built(stored: Any) -> Any:
    """Return the estimator of a recipe, or any value in one."""
    if not isinstance(stored, dict):
        return list(map(built, stored)) if isinstance(stored, list) else stored
    ((kind, value),) = stored.items()
    match kind:
        case "tuple":
            return tuple(built(value))
        case "slice":
            return slice(*built(value))
        case "dict":
            return dict(built(value))
        case "float":
            return float(value)
        case "type":
            return {repr(each): each for each in TYPES}[value]
    output = (parameters := _covered(kind, value, built)).pop(OUTPUT, None)
    step = {each.__name__: each for each in CLASSES}[kind](**parameters)
    return step.set_output(transform=output) if output else step


def _written(value: Any) -> Any:
    if type(value) in CLASSES:
        defaults = inspect.signature(type(value)).parameters
        given = {name: getattr(value, name) for name in defaults if name not in IDLE}
        chosen = {name: each for name, each in given.items() if each is not defaults[name].default}
        if output := getattr(value, "_sklearn_output_config", {}).get("transform"):
            chosen[OUTPUT] = output
        return {type(value).__name__: _covered(type(value).__name__, chosen, _written)}
    match value:
        case np.generic() | np.ndarray() | pd.Index():
            return _written(value.tolist())
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | int() | float() | str():
            return value
        case list() | range():
            return list(map(_written, value))
        case tuple():
            return {"tuple": _written(list(value))}
        case slice():
            return {"slice": _written([value.start, value.stop, value.step])}
        case dict():
            return {"dict": _written([list(pair) for pair in value.items()])}
        case type() if value in TYPES:
            return {"type": repr(value)}
    name = getattr(value, "__name__", type(value).__name__)
    raise NoShortcutError(f"the proof does not cover {name}")


def _covered(step: str, parameters: dict[str, Any], convert: Any) -> dict[str, Any]:
    for name, value in parameters.items():
        if name in REQUIRED and value not in REQUIRED[name]:
            raise NoShortcutError(f"the proof does not cover {step} with that {name}")
    return {name: convert(value) for name, value in parameters.items()}
