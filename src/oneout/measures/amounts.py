"""Amounts, such as a price or a credit limit, which flip when they move by more than a margin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.errors import InputError
from oneout.measures.decisions import Decisions, Prediction, Scores, is_nearly_constant
from oneout.measures.rules import DecisionRule

SAME, LOWER, HIGHER = range(3)
USUAL_MARGIN = 0.1
"""In standard deviations of the training rows' amounts."""


@dataclass(frozen=True)
class Amount(DecisionRule):
    """The margin is `within`, or with `is_share` that share of the baseline's amount.

    The scores are the amounts, in one column. A decision only says which way one has moved.

    >>> first, second = map(as_amounts, ([100, -100, 100], [104, -106, 106]))
    >>> Amount(0.05, is_share=True).against(first, second)
    array([0, 1, 2])
    """

    within: float
    is_share: bool = False

    name = "amount"
    gives_classes = predicts_class = False

    def margins(self, scores: Scores) -> NDArray[np.float64]:
        sizes = np.abs(scores[:, 0]) if self.is_share else np.ones(len(scores))
        return np.asarray(self.within * sizes, np.float64)

    def against(self, baseline: Prediction, other: Prediction) -> Decisions:
        move = other.scores[:, 0] - baseline.scores[:, 0]
        is_moved = np.abs(move) > self.margins(baseline.scores)
        return np.where(is_moved, np.where(move < 0, LOWER, HIGHER), other.decisions)

    def confidence(self, scores: Scores) -> NDArray[np.float64]:
        """Everyone starts in the middle of their margin, so nobody is a closer call."""
        return np.full(len(scores), np.nan)

    def words(self, classes: Sequence[str]) -> NDArray[np.object_]:
        return np.array(["within the margin", "lower", "higher", ""], object)

    def shown(self, prediction: Prediction, classes: Sequence[str]) -> Any:
        return prediction.scores[:, 0]

    def rounded(self, scores: Scores) -> NDArray[np.float64]:
        return scores.astype(np.float64)

    def outcomes(self, prediction: Prediction) -> Decisions:
        return np.zeros(len(prediction.decisions), np.int64)

    def is_nearly_constant(self, prediction: Prediction, labels: NDArray[Any] | None) -> bool:
        """Whether nearly everyone's amount lies within the margin of the median one."""
        usual = as_amounts(np.full(len(prediction.scores), np.median(prediction.scores)))
        true = None if labels is None else self.changed(usual, as_amounts(labels)).astype(int)
        is_other = self.changed(usual, prediction)
        return bool(is_other.mean() < 0.5) and is_nearly_constant(is_other.astype(int), true)


def as_amounts(values: Any) -> Prediction:
    scores = np.array(values, np.float64).reshape(len(values), -1)
    if scores.shape[1] != 1:
        raise TypeError(f"it must predict one amount for each row, and gives {scores.shape[1]}")
    return Prediction(scores, np.full(len(scores), SAME))


def margin_rule(within: float | str | None, trained_on: NDArray[Any] | None) -> Amount:
    """Read a user's margin. The usual one follows from the amounts that the model trained on.

    >>> margin_rule("5%", None), margin_rule(None, np.array([0, 20]))
    (Amount(within=0.05, is_share=True), Amount(within=1.0, is_share=False))
    """
    if within is None:
        if trained_on is None or not len(trained_on):
            raise InputError("Give within, as there are no training amounts to take a margin from.")
        return Amount(USUAL_MARGIN * float(np.std(trained_on)))
    is_share = (text := str(within).strip()).endswith("%")
    try:
        size = float(text.removesuffix("%"))
    except ValueError:
        size = math.nan
    if not 0 <= size < math.inf:
        raise InputError(f"--within must be 0 or more, such as 500 or 5%; got {within}.")
    return Amount(size / 100 if is_share else size, is_share)


def errors(predicted: NDArray[Any], true: NDArray[Any]) -> dict[str, float]:
    """Return the root mean square error and the mean absolute error."""
    misses = np.abs(predicted - true)
    return {"rmse": float(np.sqrt(np.mean(misses**2))), "mae": float(misses.mean())}
