"""From probabilities to decisions, and how good those are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.errors import InputError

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


@dataclass(frozen=True)
class Threshold:
    """Gives `outcome`, one of two classes, to whoever has at least this probability of it."""

    outcome: int
    probability: float

    @classmethod
    def of(
        cls, probability: float | None, classes: Sequence[str], favourable: int | None
    ) -> "Threshold | None":
        """Return a user's threshold, which is on the favourable class, or else on the second."""
        if probability is None:
            return None
        if not 0 < probability < 1:
            raise InputError(f"The threshold must lie between 0 and 1, got {probability}.")
        if len(classes) != 2:
            raise InputError(f"A threshold needs two classes, and there are {len(classes)}.")
        return cls(1 if favourable is None else favourable, float(probability))

    def apply(self, prediction: Prediction) -> Prediction:
        """Decide anew.

        >>> scores = np.array([[0.3, 0.7], [0.4, 0.6]], np.float32)
        >>> Threshold(1, 0.7).apply(Prediction(scores, decide(scores))).decisions
        array([1, 0])
        """
        reaches = prediction.scores[:, self.outcome] >= prediction.scores.dtype.type(
            self.probability
        )
        return Prediction(prediction.scores, np.where(reaches, self.outcome, 1 - self.outcome))


def cut_off_of(prediction: Prediction, declared: Sequence[float] = ()) -> Threshold | None:
    """Return the threshold other than ½ that a model's own decisions follow, if there is one.

    It is the first of those `declared` that fits, or else the roundest number that does.

    >>> scores = np.array([[0.9, 0.1], [0.87, 0.13]], np.float32)
    >>> cut_off_of(Prediction(scores, np.array([0, 1])), [0.3, 0.12])
    Threshold(outcome=1, probability=0.12)
    """
    scores, decisions = prediction
    if scores.shape[1] != 2:
        return None
    low = float(scores[decisions == 0, 1].max(initial=0))
    high = float(scores[decisions == 1, 1].min(initial=1))
    rounded = [round((low + high) / 2, digits) for digits in range(1, 9)]
    for each in [*declared, 0.5, *(rounded if len(set(decisions.tolist())) > 1 else [])]:
        for outcome in (1, 0):
            # Which side takes a score that equals a declared cut-off is the model's own affair.
            place, slack = each if outcome else 1 - each, 1e-6 * (each in (*declared, 0.5))
            if low - slack < place <= high + slack and 0 < each < 1:
                return None if each == 0.5 else Threshold(outcome, each)
    return None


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


def confidence(scores: Scores, threshold: Threshold | None = None) -> NDArray[np.float64]:
    """Return |p − ½| or |p − threshold| for two classes, and the top two's gap for more.

    >>> confidence(np.array([[0.25, 0.75]])), confidence(np.array([[0.125, 0.625, 0.25]]))
    (array([0.25]), array([0.375]))
    """
    if threshold is not None:
        return np.abs(scores[:, threshold.outcome].astype(np.float64) - threshold.probability)
    ranked = np.sort(scores.astype(np.float64), axis=-1)
    if scores.shape[-1] == 2:
        return np.abs(ranked[:, 1] - 0.5)
    return ranked[:, -1] - ranked[:, -2]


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
