"""From probabilities to decisions, and how good those are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Decisions = NDArray[np.int64]
"""Class numbers as [person], or REFERRED."""

Scores = NDArray[np.floating[Any]]
"""Probabilities as [person, class] in 32 bits, or amounts as [person, 1] in 64."""

NEARLY_EVERYONE = 0.95
REFERRED = -1
"""No decision: someone should make it instead. As an index, it is the place after the classes."""


class Prediction(NamedTuple):
    """One member's scores and decisions. A model's decision need not be its top class."""

    scores: Scores
    decisions: Decisions

    def of_rows(self, rows: Any) -> "Prediction":
        return Prediction(self.scores[rows], self.decisions[rows])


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
    known = np.zeros_like(decisions) if labels is None else labels
    table = np.zeros((count := max(decisions.max(), known.max()) + 2, count - 1), np.int64)
    np.add.at(table, (decisions, known), 1)
    return bool(are_nearly_constant(table[None], labels is not None)[0])


def are_nearly_constant(tables: NDArray[np.integer[Any]], has_labels: bool) -> NDArray[np.bool_]:
    """The same for counts of people as [model, decision, label], with the referred ones last."""
    by_decision, by_label = tables[:, :-1].sum(axis=2), tables[:, :-1].sum(axis=1)
    decided, usual = by_decision.sum(axis=1), (np.arange(len(tables)), by_decision.argmax(axis=1))
    is_explained = has_labels & (2 * (decided - by_decision[usual]) > decided - by_label[usual])
    is_usual = by_decision[usual] / np.maximum(decided, 1) >= NEARLY_EVERYONE
    refers = tables[:, -1].sum(axis=1) / tables.sum(axis=(1, 2)) >= NEARLY_EVERYONE
    return np.asarray(refers | (is_usual & ~is_explained))
