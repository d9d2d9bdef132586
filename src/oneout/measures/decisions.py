"""From probabilities to decisions, and how good those are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Decisions = NDArray[np.int64]
"""Class numbers as [person], or REFERRED."""

Scores = NDArray[np.float32]
"""Probabilities as [person, class]."""

NEARLY_EVERYONE = 0.95
REFERRED = -1
"""No decision: someone should make it instead. As an index, it is the place after the classes."""


class Prediction(NamedTuple):
    """One member's scores and decisions. A model's decision need not be its top class."""

    scores: Scores
    decisions: Decisions

    @property
    def outcomes(self) -> Decisions:
        """The class whose score is shown: the decision, or the top class of someone referred."""
        return np.where(self.decisions == REFERRED, decide(self.scores), self.decisions)


def decide(scores: NDArray[np.number[Any]]) -> Decisions:
    """Return each person's top class. A tie goes to the lower class.

    >>> decide(np.array([[0.2, 0.8], [0.5, 0.5]]))
    array([1, 0])
    """
    decisions: Decisions = scores.argmax(axis=-1)
    return decisions


def is_flip(first: Decisions, second: NDArray[np.integer[Any]]) -> NDArray[np.bool_]:
    """Mark the changes from one class to another. A move to or from a referral is none."""
    return np.asarray((first != second) & (first != REFERRED) & (second != REFERRED))


def decision_words(classes: Sequence[str]) -> NDArray[np.object_]:
    """Return the word for each decision. That for a referral is unlike any class's.

    >>> decision_words(["no", "yes"])[[1, REFERRED]], decision_words(["Referred"])[REFERRED]
    (array(['yes', 'referred'], dtype=object), '(referred)')
    """
    referred = "referred"
    while referred in map(str.casefold, classes):
        referred = f"({referred})"
    return np.array([*classes, referred], object)


def commonest_decision(decisions: Decisions) -> tuple[int, float]:
    """Return the decision that most people get, and their share."""
    counts = np.bincount(decisions - REFERRED)
    return int(counts.argmax()) + REFERRED, float(counts.max() / len(decisions))


def is_nearly_constant(decisions: Decisions, labels: Decisions | None) -> bool:
    """Whether nearly everyone gets one decision, beyond what rare labels explain.

    That is: 95% or more get one class, and at most half as many people get another class as
    truly have one. A model that finds most of a rare class is therefore not constant. With no
    labels, the share alone decides. Those who are referred are left out, unless they are 95%.

    >>> rare = np.array([0] * 98 + [1] * 2)
    >>> is_nearly_constant(rare, rare), is_nearly_constant(np.zeros(100, int), rare)
    (False, True)
    """
    decided = decisions != REFERRED
    if np.mean(~decided) >= NEARLY_EVERYONE:
        return True
    decisions, labels = decisions[decided], None if labels is None else labels[decided]
    usual, share = commonest_decision(decisions)
    explained = labels is not None and 2 * np.sum(decisions != usual) > np.sum(labels != usual)
    return share >= NEARLY_EVERYONE and not explained
