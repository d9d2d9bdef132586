"""Resampling people, each with all their rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2_000


def resampled_counts(
    cells: NDArray[np.intp], person: NDArray[Any], size: int
) -> NDArray[np.float64]:
    """Return [resample, cell]: how many rows fall in each of `size` cells. The seed is fixed."""
    _, owner = np.unique(person, return_inverse=True)
    return np.array([np.bincount(cells, times[owner], size) for times in draws(owner.max() + 1)])


def draws(people: int) -> Iterator[NDArray[np.intp]]:
    """Yield how often each resample has each person."""
    random = np.random.RandomState(0)
    for _ in range(RESAMPLES):
        yield np.bincount(random.randint(people, size=people), minlength=people)
