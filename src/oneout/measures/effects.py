"""The paper's other measures of a removal's effect."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Decisions, Scores


def loo_stability(
    baseline: Decisions, members: Iterable[tuple[Decisions, Sequence[int]]], labels: Decisions
) -> float | None:
    """Return the mean absolute change in the removed person's own 0-1 loss (Definition 1).

    >>> both_wrong, now_right = (np.array([2, 0]), [0]), (np.array([1, 1]), [1])
    >>> loo_stability(np.array([1, 0]), [both_wrong, now_right], labels=np.array([0, 1]))
    0.5
    """
    right = baseline == labels
    changes = [np.mean(((d == labels) != right)[list(own)]) for d, own in members if len(own)]
    return float(np.mean(changes)) if changes else None


def largest_change(
    baseline: Scores, members: Iterable[tuple[Scores, Sequence[int]]]
) -> NDArray[np.float32]:
    """Return each person's largest change in any class's probability, by someone else's removal."""
    largest = np.zeros_like(baseline)
    for scores, own in members:
        change = np.abs(scores - baseline)
        change[list(own)] = 0
        np.maximum(largest, change, out=largest)
    by_person: NDArray[np.float32] = largest.max(axis=1)
    return by_person
