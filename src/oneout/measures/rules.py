"""Decision rules: how scores become decisions, and what counts as a change or a close call."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import (
    REFERRED,
    Decisions,
    Prediction,
    Scores,
    decide,
    decision_words,
    is_nearly_constant,
)


@dataclass(frozen=True)
class DecisionRule:
    """The base of all rules. By itself it keeps the model's decision, usually its top class."""

    name: ClassVar[str] = "top class"
    gives_classes: ClassVar[bool] = True
    """Whether its decisions are numbers of classes."""
    predicts_class: ClassVar[bool] = True
    """Whether they are meant to equal the labels, so that accuracy judges them."""

    def among(
        self, ids: Sequence[str], is_train: NDArray[np.bool_] | None = None
    ) -> "DecisionRule":
        """Return the rule for these people, who by default are all new."""
        return self

    def apply(self, prediction: Prediction) -> Prediction:
        return prediction

    def against(self, baseline: Prediction, other: Prediction) -> Decisions:
        """Return another member's decisions, which under some rules depend on the baseline."""
        return other.decisions

    def changed(self, baseline: Prediction, other: Prediction) -> NDArray[np.bool_]:
        return np.asarray(baseline.decisions != self.against(baseline, other))

    def confidence(self, scores: Scores) -> NDArray[np.float64]:
        """Return |p − ½| for two classes, and the top two's gap for more.

        >>> [TOP_CLASS.confidence(np.array([p])) for p in ([0.25, 0.75], [0.125, 0.625, 0.25])]
        [array([0.25]), array([0.375])]
        """
        ranked = np.sort(scores.astype(np.float64), axis=-1)
        if scores.shape[-1] == 2:
            return np.abs(ranked[:, 1] - 0.5)
        return ranked[:, -1] - ranked[:, -2]

    def words(self, classes: Sequence[str]) -> NDArray[np.object_]:
        """Return the word for each decision, and last that for a referral."""
        return decision_words(classes)

    def shown(self, prediction: Prediction, classes: Sequence[str]) -> Any:
        """Return the column `decision` of a table."""
        return self.words(classes)[prediction.decisions]

    def rounded(self, scores: Scores) -> NDArray[np.float64]:
        """Return scores with the digits that a table shows."""
        return scores.astype(np.float64).round(6)

    def outcomes(self, prediction: Prediction) -> Decisions:
        """Return the class whose score is shown: the decision, or the top one after a referral."""
        scores, decisions = prediction
        return np.where(decisions == REFERRED, decide(scores), decisions)

    def as_classes(self, prediction: Prediction) -> Decisions:
        return prediction.decisions if self.gives_classes else decide(prediction.scores)

    def is_nearly_constant(self, prediction: Prediction, labels: Decisions | None) -> bool:
        return is_nearly_constant(prediction.decisions, labels)

    @property
    def for_other_model(self) -> "DecisionRule":
        """The rule that makes a reference model decide alike."""
        return self

    @property
    def stored(self) -> dict[str, object]:
        """What `stored_rule` reads."""
        return {"name": self.name} | {
            f.name: getattr(self, f.name) for f in fields(self) if f.compare
        }


TOP_CLASS = DecisionRule()


@dataclass(frozen=True)
class Threshold(DecisionRule):
    """Gives `outcome`, one of two classes, to whoever has at least this probability of it."""

    outcome: int
    probability: float

    name = "threshold"

    def apply(self, prediction: Prediction) -> Prediction:
        """Decide anew.

        >>> scores = np.array([[0.3, 0.7], [0.4, 0.6]], np.float32)
        >>> Threshold(1, 0.7).apply(Prediction(scores, np.array([1, 1]))).decisions
        array([1, 0])
        """
        scores = prediction.scores
        reaches = scores[:, self.outcome] >= scores.dtype.type(self.probability)
        return Prediction(scores, np.where(reaches, self.outcome, 1 - self.outcome))

    def confidence(self, scores: Scores) -> NDArray[np.float64]:
        return np.abs(scores[:, self.outcome].astype(np.float64) - self.probability)


@dataclass(frozen=True)
class CutOff(Threshold):
    """A threshold that the model applies itself."""

    name = "cut-off"

    def apply(self, prediction: Prediction) -> Prediction:
        return prediction

    @property
    def for_other_model(self) -> DecisionRule:
        return Threshold(self.outcome, self.probability)


def followed_rule(prediction: Prediction, declared: Sequence[float] = ()) -> DecisionRule:
    """Return the cut-off other than ½ that a model's decisions follow, or else TOP_CLASS.

    It is the first of those `declared` that fits, or else the roundest number that does.

    >>> scores = np.array([[0.9, 0.1], [0.87, 0.13]], np.float32)
    >>> followed_rule(Prediction(scores, np.array([0, 1])), [0.3, 0.12])
    CutOff(outcome=1, probability=0.12)
    """
    scores, decisions = prediction
    if scores.shape[1] != 2:
        return TOP_CLASS
    low = float(scores[decisions == 0, 1].max(initial=0))
    high = float(scores[decisions == 1, 1].min(initial=1))
    rounded = [round((low + high) / 2, digits) for digits in range(1, 9)]
    for each in [*declared, 0.5, *(rounded if len(set(decisions.tolist())) > 1 else [])]:
        for outcome in (1, 0):
            # Which side takes a score that equals a declared cut-off is the model's own affair.
            place, slack = each if outcome else 1 - each, 1e-6 * (each in (*declared, 0.5))
            if low - slack < place <= high + slack and 0 < each < 1:
                return TOP_CLASS if each == 0.5 else CutOff(outcome, each)
    return TOP_CLASS
