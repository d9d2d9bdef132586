"""How well scores rank and fit two classes, whatever is decided from them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Scores


def auc(scores: Scores, is_second: NDArray[np.bool_]) -> float | None:
    """Return the chance that someone of the second class outscores someone of the first.

    >>> auc(np.array([0.1, 0.4, 0.4, 0.8]), np.array([False, False, True, True]))
    0.875
    """
    _, level = np.unique(scores, return_inverse=True)
    found = float(auc_of_counts(np.bincount(level, ~is_second), np.bincount(level, is_second)))
    return None if np.isnan(found) else found


def auc_of_counts(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.float64]:
    """The same from each class's count at each rising score, along axis 0. One class gives NaN."""
    wins = (second * (first.cumsum(axis=0) - first / 2)).sum(axis=0)
    with np.errstate(invalid="ignore"):
        return np.asarray(wins / (first.sum(axis=0) * second.sum(axis=0)))


def brier(scores: Scores, is_second: NDArray[np.bool_]) -> float:
    return float(np.mean((scores.astype(float) - is_second) ** 2))
