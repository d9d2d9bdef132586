"""From probabilities to decisions, and how good those are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Decisions = NDArray[np.int64]
"""Class numbers as [person]."""

NEARLY_EVERYONE = 0.95


def decide(scores: NDArray[np.floating[Any]]) -> Decisions:
    """Return each person's top class. A tie goes to the lower class.

    >>> decide(np.array([[0.2, 0.8], [0.5, 0.5]]))
    array([1, 0])
    """
    decisions: Decisions = scores.argmax(axis=-1)
    return decisions


def confidence(scores: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
    """Return |p − ½| for two classes, and the gap between the top two classes for more.

    >>> confidence(np.array([[0.25, 0.75]])), confidence(np.array([[0.125, 0.625, 0.25]]))
    (array([0.25]), array([0.375]))
    """
    ranked = np.sort(scores.astype(np.float64), axis=-1)
    if scores.shape[-1] == 2:
        return np.abs(ranked[:, 1] - 0.5)
    return ranked[:, -1] - ranked[:, -2]


def commonest_decision(decisions: Decisions) -> tuple[int, float]:
    """Return the class that most people get, and their share."""
    counts = np.bincount(decisions)
    return int(counts.argmax()), float(counts.max() / len(decisions))


def is_nearly_constant(decisions: Decisions, labels: Decisions) -> bool:
    """Whether nearly everyone gets one decision, beyond what rare labels explain.

    That is: 95% or more get one class, and at most half as many people get another class as
    truly have one. A model that finds most of a rare class is therefore not constant.

    >>> rare = np.array([0] * 98 + [1] * 2)
    >>> is_nearly_constant(rare, rare), is_nearly_constant(np.zeros(100, int), rare)
    (False, True)
    """
    usual, share = commonest_decision(decisions)
    others_decided, others_true = np.sum(decisions != usual), np.sum(labels != usual)
    return share >= NEARLY_EVERYONE and bool(2 * others_decided <= others_true)
