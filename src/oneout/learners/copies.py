"""A fresh copy of a scikit-learn estimator that repeats itself."""

from typing import Any

from sklearn.base import clone
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from oneout.members import Member

SEED_PARAMETERS = ("random_state", "random_seed", "seed")
FOR_UNKNOWN: dict[type, dict[str, Any]] = {
    OneHotEncoder: {"handle_unknown": "ignore"},
    OrdinalEncoder: {"handle_unknown": "use_encoded_value", "unknown_value": -1},
}


def fresh_copy(template: Any, member: Member) -> Any:
    """Return an unfitted copy on one thread. A seed of its own stands, unless it is reseeded."""
    estimator = clone(template)
    changes = {}
    for key, value in estimator.get_params().items():
        name = key.rpartition("__")[2]
        # A removal can take a category's last row. For known categories this changes nothing.
        if type(value) in FOR_UNKNOWN and value.handle_unknown == "error":
            value.set_params(**FOR_UNKNOWN[type(value)])
        unset = name == "random_state" and value is None
        if unset or (name in SEED_PARAMETERS and value is not None and member.reseeded):
            changes[key] = member.seed
        # Threads sum in any order, which changes the last bit from one run to the next.
        elif name == "n_jobs" and value not in (None, 1):
            changes[key] = 1
    return estimator.set_params(**changes)
