"""Checks on the values of keys, each with a message that names the key."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any

from oneout.errors import InputError

SEEDS = 2**32


def not_negative(group: str, config: object, *keys: str) -> None:
    for key in keys:
        if not 0 <= (value := getattr(config, key)) < math.inf:
            raise InputError(f"{group}.{key} must be 0 or more, got {value}.")


def positive(group: str, config: object, *keys: str) -> None:
    for key in keys:
        if (value := getattr(config, key)) is not None and not 0 < value < math.inf:
            raise InputError(f"{group}.{key} must be a number above 0, got {value}.".lstrip("."))


def share(key: str, value: float) -> None:
    if not 0 <= value < 1:
        raise InputError(f"{key} must be from 0 to under 1, got {value}.")


def word(key: str, value: str) -> None:
    if not value.replace("-", "_").isidentifier():
        raise InputError(f"{key} must be one word, got {value!r}.")


def seed(key: str, value: int) -> None:
    if not 0 <= value < SEEDS:
        raise InputError(f"{key} must be from 0 to {SEEDS - 1}, got {value}.")


def one_of(key: str, value: str, options: Collection[str]) -> None:
    if value not in options:
        raise InputError(f"{key} must be {' or '.join(options)}, got {value}.")


def lists(
    group: str, config: object, rules: Mapping[str, tuple[str, Callable[[Any], bool]]]
) -> None:
    """`rules` has, for each key, what its list holds in words, and the test of one value."""
    for key, (rule, holds) in rules.items():
        if not (values := getattr(config, key)) or not all(map(holds, values)):
            raise InputError(f"{group}.{key} must list {rule}, got {values}.".lstrip("."))
