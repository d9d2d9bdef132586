"""Averaging an ensemble's probabilities or amounts, and what that allows one to claim."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.measures.decisions import Prediction, Scores, decide
from oneout.measures.rules import DecisionRule
from oneout.measures.votes import Vote

SLACK = 1e-6
"""It covers the rounding of probabilities to 32 bits."""


@dataclass(frozen=True)
class Mean:
    """With `is_disjoint`, no person is in two of the models, which gives a proof."""

    is_disjoint: bool = False

    alpha = None

    def last_rule(self, rule: DecisionRule) -> DecisionRule:
        return rule

    def panel(
        self, ask: Callable[[Any], Prediction], rule: DecisionRule, people: int, classes: int
    ) -> "Averaged":
        return Averaged(ask, rule, people, classes, self.is_disjoint)


def stored_ensemble(stored: dict[str, Any] | None) -> Vote | Mean | None:
    return (Mean if "is_disjoint" in stored else Vote)(**stored) if stored else None


class Averaged:
    """Decides from ballots, as `Count` takes them. It keeps the scores of the first ones."""

    def __init__(
        self,
        ask: Callable[[Any], Prediction],
        rule: DecisionRule,
        people: int,
        classes: int,
        is_disjoint: bool,
    ) -> None:
        self._ask, self._rule, self._shape = ask, rule, [people, classes or 1]
        self._is_disjoint, self._first = is_disjoint, dict[Any, Scores]()

    def decide(self, ballots: Sequence[Any]) -> Prediction:
        return self._rule.apply(mean_of(self._scores(ballots)))

    def radius(self, ballots: Sequence[Any]) -> NDArray[np.int64] | None:
        return mean_radius(self._scores(ballots), self._rule) if self._is_disjoint else None

    def _scores(self, ballots: Sequence[Any]) -> list[Scores]:
        cast = [ballot for ballot in ballots if ballot is not None]
        found = [self._first[each] if each in self._first else self._of(each) for each in cast]
        self._first = self._first or dict(zip(cast, found, strict=True))
        return found

    def _of(self, ballot: Any) -> Scores:
        if not isinstance(ballot, int | float):
            return self._ask(ballot).scores
        known = (
            [ballot]
            if self._shape[1] == 1
            else np.eye(self._shape[1], dtype=np.float32)[int(ballot)]
        )
        return np.broadcast_to(known, self._shape)


def mean_of(scores: Sequence[Scores]) -> Prediction:
    total = np.zeros(scores[0].shape)
    for each in scores:
        total += each
    mean = (total / len(scores)).astype(float if scores[0].shape[1] == 1 else np.float32)
    return Prediction(mean, decide(mean))


def mean_radius(scores: Sequence[Scores], rule: DecisionRule) -> NDArray[np.int64]:
    """Return how many of the models can change, in any way, with the decision still the same.

    At worst, those that most favour a person's class turn wholly to one rival. A model that goes
    altogether is like one that turns to the mean of the others.

    >>> mean_radius([np.array([[0.1, 0.9], [0.4, 0.6]])] * 5, DecisionRule())
    array([2, 0])
    """
    baseline, every = rule.apply(mean_of(scores)), np.array(scores, np.float64)
    count, (people, classes) = len(every), baseline.scores.shape
    radius, rows = np.full(people, count), np.arange(people)
    for rival, turned in enumerate(np.eye(classes)):
        own = np.full(people, 1 - rival) if classes == 2 else baseline.decisions
        order = np.argsort(every[:, :, rival] - every[:, rows, own], axis=0)
        total = every.sum(axis=0) + count * SLACK * (2 * turned - 1)
        for taken, models in enumerate(order):
            total += turned - every[models, rows]
            worst = (total / count).astype(np.float32)
            is_changed = rule.changed(baseline, rule.apply(Prediction(worst, decide(worst))))
            radius[is_changed] = np.minimum(radius[is_changed], taken)
    return radius
