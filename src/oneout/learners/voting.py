"""What the scikit-learn ensembles and the audited ones agree on."""

from numbers import Integral

from oneout.errors import InputError
from oneout.measures.votes import fewest_models


def check_parts(n_parts: int, people: int, key: str = "n_parts") -> None:
    if not isinstance(n_parts, Integral) or not 1 <= n_parts <= people:
        raise InputError(
            f"{key} must be from 1 to the {people:,} people that there are to train on, "
            f"got {n_parts}."
        )


def check_models(n_models: int, alpha: float, prefix: str = "") -> None:
    if not 0 < alpha < 1:
        raise InputError(f"{prefix}alpha must lie between 0 and 1, got {alpha}.")
    if n_models < (fewest := fewest_models(alpha)):
        raise InputError(
            f"At {prefix}alpha={alpha:g}, {n_models} models would refer everyone, even if all "
            f"agreed. {prefix}n_models must be at least {fewest}."
        )
