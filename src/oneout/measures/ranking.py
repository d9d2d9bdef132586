"""How well scores rank and fit two classes, whatever is decided from them."""

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Scores


def auc(scores: Scores, is_second: NDArray[np.bool_]) -> float | None:
    """Return the chance that someone of the second class outscores someone of the first.

    >>> auc(np.array([0.1, 0.4, 0.4, 0.8]), np.array([False, False, True, True]))
    0.875
    """
    _, level = np.unique(scores, return_inverse=True)
    first, second = np.bincount(level, ~is_second), np.bincount(level, is_second)
    pairs = first.sum() * second.sum()
    return float(second @ (first.cumsum() - first / 2) / pairs) if pairs else None


def brier(scores: Scores, is_second: NDArray[np.bool_]) -> float:
    return float(np.mean((scores.astype(float) - is_second) ** 2))
