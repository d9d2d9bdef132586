"""Resampling people, each with all their rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2_000


def resampled_counts(
    cells: NDArray[np.intp], person: NDArray[Any], size: int
) -> NDArray[np.float64]:
    """Return [resample, cell]: how many rows fall in each of `size` cells. The seed is fixed."""
    _, owner = np.unique(person, return_inverse=True)
    random, people = np.random.RandomState(0), owner.max() + 1
    draws = (
        np.bincount(random.randint(people, size=people), minlength=people) for _ in range(RESAMPLES)
    )
    return np.array([np.bincount(cells, times[owner], size) for times in draws])
