"""Bands of a score, such as risk grades."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Decisions, Prediction, Scores
from oneout.measures.rules import DecisionRule, Threshold


@dataclass(frozen=True)
class Bands(DecisionRule):
    """A decision is the number of `edges` that the probability of `outcome` reaches.

    >>> bands, scores = Bands(1, [0.3, 0.7]), np.array([[0.8, 0.2], [0.3, 0.7]], np.float32)
    >>> bands.words(["bad", "good"])[bands.apply(Prediction(scores, np.zeros(2))).decisions]
    array(['under 0.3', '0.7 or more'], dtype=object)
    """

    outcome: int
    edges: Sequence[float]

    name = "bands"
    gives_classes = predicts_class = False

    @property
    def thresholds(self) -> list[Threshold]:
        return [Threshold(self.outcome, edge) for edge in self.edges]

    def apply(self, prediction: Prediction) -> Prediction:
        scores = prediction.scores[:, self.outcome]
        bands = np.searchsorted(np.array(self.edges, scores.dtype), scores, "right")
        return Prediction(prediction.scores, bands)

    def confidence(self, scores: Scores) -> NDArray[np.float64]:
        return np.asarray(np.min([each.confidence(scores) for each in self.thresholds], axis=0))

    def words(self, classes: Sequence[str]) -> NDArray[np.object_]:
        edges = [f"{edge:.10g}" for edge in self.edges]
        between = map(" to ".join, pairwise(edges))
        return np.array([f"under {edges[0]}", *between, f"{edges[-1]} or more", ""], object)

    def outcomes(self, prediction: Prediction) -> Decisions:
        return np.full(len(prediction.decisions), self.outcome)

    def is_nearly_constant(self, prediction: Prediction, labels: Decisions | None) -> bool:
        return super().is_nearly_constant(prediction, None)
