"""Shares of people, over each part of the split, and their intervals."""

import math

import numpy as np
from numpy.typing import NDArray

Z_95 = 1.959963984540054


def parts(is_train: NDArray[np.bool_]) -> dict[str, NDArray[np.bool_]]:
    """Return who belongs to `all`, `train` and `test`."""
    return {"all": np.ones_like(is_train), "train": is_train, "test": ~is_train}


def shares(marked: NDArray[np.bool_], is_train: NDArray[np.bool_]) -> dict[str, float]:
    """Return the share of marked people in each part.

    >>> shares(np.array([True, False, True, True]), np.array([True, True, False, False]))
    {'all': 0.75, 'train': 0.5, 'test': 1.0}
    """
    return {part: float(marked[inside].mean()) for part, inside in parts(is_train).items()}


def intervals(marked: NDArray[np.bool_], is_train: NDArray[np.bool_]) -> dict[str, list[float]]:
    """Return a 95% interval for each of `shares`."""
    return {part: wilson(marked[inside]) for part, inside in parts(is_train).items()}


def wilson(marked: NDArray[np.bool_]) -> list[float]:
    """Return Wilson's 95% interval for the share of marked people.

    >>> np.round(wilson(np.arange(200) < 40), 2).tolist()
    [0.15, 0.26]
    """
    count, size = int(marked.sum()), len(marked)
    centre = count + Z_95**2 / 2
    spread = Z_95 * math.sqrt(count * (size - count) / size + Z_95**2 / 4)
    low, high = ((centre + sign * spread) / (size + Z_95**2) for sign in (-1, 1))
    return [0.0 if count == 0 else low, 1.0 if count == size else high]
