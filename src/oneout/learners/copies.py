"""Fresh copies of a scikit-learn estimator, set up so that their fits are reproducible."""

import inspect
from copy import copy
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from oneout.learners.cloning import clone
from oneout.members import Member

SEED_PARAMETERS = ("random_state", "seed")
"""The suffixes of the names of seed parameters."""
FOR_UNKNOWN: dict[type, dict[str, Any]] = {
    OneHotEncoder: {"handle_unknown": "ignore"},
    OrdinalEncoder: {"handle_unknown": "use_encoded_value", "unknown_value": -1},
}
# By default CatBoost takes every core, and each fit writes its logs to the working folder.
QUIET = {"thread_count": 1, "allow_writing_files": False}


def fresh_copy(template: Any, member: Member, sets_seeds: bool = True) -> Any:
    """Return an unfitted, single-threaded copy. A user's seed is kept unless `member.reseeded`."""
    estimator = clone(template)
    changes = {}
    for key, value in parameters_of(estimator).items():
        name = key.rpartition("__")[2]
        # A removal can take a category's last row. For known categories this changes nothing.
        if type(value) in FOR_UNKNOWN and value.handle_unknown == "error":
            value.set_params(**FOR_UNKNOWN[type(value)])
        # A cross-validation splitter has a seed, but no parameters to set it by.
        if hasattr(value, "get_n_splits") and hasattr(value, "random_state") and member.reseeded:
            value.random_state = member.seed
        if sets_seeds and _is_seed(name, value) and (value is None or member.reseeded):
            changes[key] = member.seed
        # Threads sum in any order, which changes the last bit from one run to the next.
        elif name == "n_jobs" and value not in (None, 1):
            changes[key] = 1
        elif name in QUIET:
            changes[key] = QUIET[name]
    return estimator.set_params(**changes)


def own_copy(features: Any) -> Any:
    """A step may change its input in place, which must reach no other model and no caller."""
    if isinstance(features, np.ndarray):
        return features.copy(order="K")
    return features.copy() if hasattr(type(features), "copy") else copy(features)


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Return `get_params()`, plus the unset parameters that CatBoost omits, such as its seed."""
    parameters: dict[str, Any] = estimator.get_params()
    steps = {f"{key}__": each for key, each in parameters.items() if hasattr(each, "get_params")}
    for prefix, step in {"": estimator, **steps}.items():
        if isinstance(step, type):
            continue
        shallow, accepted = step.get_params(deep=False), _accepted(type(step).__init__)
        unset = [name for name in QUIET if name in accepted]
        # CatBoost takes its seed under one of two names, and not under both.
        if not any(name.endswith(SEED_PARAMETERS) for name in shallow):
            unset += [name for name in accepted if name in ("random_seed", "random_state")][:1]
        parameters = dict.fromkeys(prefix + name for name in unset) | parameters
    return parameters


def _is_seed(name: str, value: object) -> bool:
    is_number = isinstance(value, Integral) and not isinstance(value, bool)
    is_named = name.rpartition("_")[2] == "seed" and (is_number or value is None)
    return name == "random_state" or is_named


@cache
def _accepted(constructor: Any) -> tuple[str, ...]:
    return tuple(inspect.signature(constructor).parameters)
